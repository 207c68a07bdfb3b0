import { afterEach, describe, expect, test, vi } from 'vitest';
import { toText } from '../protocol/bytes';
import { CHUNK_BYTES } from './emulator/chunk';
import { Grid } from './emulator/grid';
import { CELL_TEXT_MAX, HISTORY_ROW_BYTES } from './limits';
import { compact, createModel, describeModel, linesOf, snapshotOf } from './testing/models';
import { cellWidth, textWidth } from './width';

afterEach(() => vi.restoreAllMocks());

function printed(output, options) {
  const model = createModel(options);
  model.print(output);
  return model;
}

describe('laziness', () => {
  test.each([
    ['plain', 'a line\r\n'],
    ['coloured', '\x1b[1;31ma\x1b(B\x1b[m \x1b[32m\x1b[Kline\r\n'],
  ])('a flood of %s text is not emulated, and does not pile up', (_, line) => {
    const model = printed('\x1b[H\x1b[2J$ ');
    for (let chunk = 0; chunk < 2000; chunk++) model.print(line.repeat(50));
    expect(model).toMatchObject({ backlog: { high: false }, expanded: false });
    expect(model.backlog.length).toBeLessThan(300 * line.length);
    expect(model.rowsOf()).toEqual([...Array(104).fill('a line'), '']);
  });

  test('text under a scroll region is not skipped', () => {
    const model = printed('\x1b[3;5r');
    model.print('kept\r\n');
    for (let chunk = 0; chunk < 10; chunk++) model.print('more\r\n'.repeat(50));
    expect(model.rowsOf()[0]).toBe('kept');
  });

  test('the backlog of redrawing becomes high, then full, and is worked off in slices', () => {
    const model = createModel({ cols: 200, rows: 50 });
    const frames = '\x1b[2J\x1b[Hframe'.repeat(10);
    while (!model.backlog.high) model.print(frames);
    expect(model.backlog.full).toBe(false);
    while (!model.backlog.full) model.print(frames);
    expect(model.work()).toBe(true);
    while (model.work());
    expect(model).toMatchObject({ backlog: { length: 0, high: false, full: false } });
  });

  test('a prompt, a resize and a snapshot leave no emulator behind', () => {
    const model = createModel();
    model.resize({ cols: 30, rows: 6 });
    expect(snapshotOf(model)).toHaveLength(0);
    model.print('$ ');
    expect(toText(snapshotOf(model))).toContain('$ ');
    expect(model.expanded).toBe(false);
  });

  test('a compacted model gives its snapshot, and takes output, without building an emulator', () => {
    const model = printed('a line of history\r\n'.repeat(2000), { history: 2000 });
    const before = toText(snapshotOf(model));
    expect(model.expanded).toBe(true);
    compact(model);
    expect(toText(snapshotOf(model))).toBe(before);
    model.print('more');
    expect(model.expanded).toBe(false);
  });
});

describe('where xterm.js alone would go wrong', () => {
  test('an exception costs only the output that caused it', () => {
    const model = printed('before ');
    model.catchUp();
    vi.spyOn(Grid.prototype, 'write').mockImplementationOnce(() => {
      throw new Error('broken');
    });
    model.print('lost ');
    model.print('after');
    expect(model.rowsOf()[0]).toBe('before after');
    expect(model.seen.faults).toEqual([new Error('broken')]);
  });

  test('an exception in a resize loses neither history nor the text of the screen', () => {
    const rows = Array.from({ length: 30 }, (_, at) => `row ${at}`);
    const model = printed(rows.join('\r\n'));
    model.catchUp();
    vi.spyOn(Grid.prototype, 'write').mockImplementationOnce(() => {
      throw new Error('broken');
    });
    model.resize({ cols: 10, rows: 4 });
    expect(model.rowsOf().filter(Boolean)).toEqual(rows);
    expect(model.seen.faults).toEqual([new Error('broken')]);
  });

  test('a resize lays out no more of a very long line than of a short one', () => {
    const written = (length) => {
      const model = printed('x'.repeat(length), { history: 100_000 });
      model.catchUp();
      const write = vi.spyOn(Grid.prototype, 'write').mockClear();
      model.resize({ cols: 19, rows: 5 });
      return write.mock.calls.reduce((sum, [bytes]) => sum + bytes.length, 0);
    };
    expect(written(1_000_000)).toBe(written(1000));
  });

  test('combining marks join their cell across sequences, up to a limit, and are not repeated', () => {
    const [row] = printed(`e\x1b[1m${'\u0301'.repeat(999)}\x1b[9999bx`).rowsOf();
    expect(row).toBe(`e${'\u0301'.repeat(CELL_TEXT_MAX - 1)}x`);
  });

  test('a resize waits for the output before it', () => {
    const model = printed('\x1b[99Cx\r\n');
    model.resize({ cols: 40, rows: 5 });
    expect(model.rowsOf()[0]).toBe(`${' '.repeat(19)}x`);
  });

  test('a terminal of one cell works', () => {
    const model = printed('ab語c', { cols: 1, rows: 1 });
    expect(model.rowsOf()).toEqual(['ab', '語', 'c']);
    expect(model.screen({ cols: 1, rows: 1 })).toMatchObject({ lines: [' '], size: { cols: 1, rows: 1 } });
  });

  test('history is bounded in bytes as well as rows', () => {
    const model = printed(`\x1b]8;;${'u'.repeat(8000)}\x07${'link\r\n'.repeat(200)}`);
    // History is dropped a block at a time, and has a block that is still being filled.
    expect(snapshotOf(model).length).toBeLessThan(130 * HISTORY_ROW_BYTES + 2 * CHUNK_BYTES);
  });

  test('a saved cursor keeps its row on the screen while text scrolls', () => {
    const model = printed(`\x1b[3;3H\x1b7${'\n'.repeat(9)}\x1b8`);
    expect(linesOf(model, { history: false, ansi: false }).cursor).toEqual({ x: 2, y: 2 });
  });

  test('the scroll region and tab stops carry over to the alternate screen', () => {
    const model = printed('\x1b[3g\x1b[4G\x1bH\x1b[2;4r\x1b[?1049h');
    expect(describeModel(model)).toMatchObject({ scrollRegion: [1, 3], tabs: ['3'] });
  });
});

describe('a resize', () => {
  const plain = { history: true, ansi: false };

  test('wraps history and screen again, and keeps the cursor on its text', () => {
    const [old, prompt] = ['0123456789'.repeat(3), '$ a command being typed'];
    const model = printed(`${old}\r\n${'.\r\n'.repeat(20)}${prompt}\x1b[5n\x1b[2D`);
    model.resize({ cols: 10, rows: 3 });
    expect(linesOf(model, plain)).toEqual({
      lines: [...old.match(/.{10}/g), ...Array(20).fill('.'), '$ a comman', 'd being ty', 'ped'],
      wrapped: [1, 2, 24, 25],
      cursor: { x: 1, y: 25 },
    });
    model.resize({ cols: 40, rows: 8 });
    expect(linesOf(model, plain)).toEqual({
      lines: [old, ...Array(20).fill('.'), prompt],
      wrapped: [],
      cursor: { x: 21, y: 21 },
    });
  });

  test('a resize of one blank row brings history back onto the screen', () => {
    const model = printed('a\r\n', { rows: 1 });
    model.resize({ cols: 20, rows: 3 });
    expect(model.rowsOf({ history: false })).toEqual(['a', '', '']);
  });

  test('cuts the alternate screen at its new edge', () => {
    const model = printed('\x1b[?1049h0123456789');
    model.resize({ cols: 5, rows: 2 });
    model.resize({ cols: 9, rows: 2 });
    expect(model.rowsOf()).toEqual(['01234', '']);
  });

  test('under a full-screen program keeps the place to which the shell comes back', () => {
    const model = printed(`${'w'.repeat(35)}\r\n1\r\n2\r\n3\r\n$ vi\r\n\x1b[?1049heditor`);
    model.resize({ cols: 40, rows: 9 });
    model.print('\x1b[?1049l$ next');
    expect(model.rowsOf().join('|')).toBe(`${'w'.repeat(35)}|1|2|3|$ vi|$ next|||`);
  });
});

test('lines carry their own styles across a soft wrap', () => {
  const model = printed(`\x1b[31m${'red '.repeat(6)}\x1b[m  ${'\r\n'.repeat(6)}`);
  expect(model.rowsOf({ ansi: true }).slice(0, 2)).toEqual([
    `\x1b[0;31m${'red '.repeat(5)}\x1b[m`,
    '\x1b[0;31mred\x1b[m',
  ]);
});

test('a crop follows the cursor, pads, and blanks a wide character at its edge', () => {
  const model = printed('ab語cd語\r\n\x1b]8;;u\x07\x1b[1mlink\x1b[m\x1b[H');
  model.catchUp();
  expect(model.screen({ cols: 3, rows: 2 }).lines).toEqual(['ab ', '\x1b[0;1mlin\x1b[m']);
  expect(model.screen({ cols: 22, rows: 6 }).lines[5]).toBe(' '.repeat(22));
  model.print('\x1b[1;7H\x1b[?25l');
  model.catchUp();
  expect(model.screen({ cols: 5, rows: 1 })).toMatchObject({ origin: { x: 0, y: 0 }, cursor: { visible: false } });
  model.print('\x1b[?25h');
  expect(model.screen({ cols: 5, rows: 1 })).toMatchObject({
    lines: [' cd語'],
    origin: { x: 3, y: 0 },
    cursor: { x: 3, y: 0, visible: true },
  });
});

test('widths agree with the emulator', () => {
  const text = 'a語🚀e\u0301';
  expect([textWidth(text), cellWidth(0x301)]).toEqual([6, 0]);
  expect(linesOf(printed(text), { history: false, ansi: false }).cursor.x).toBe(6);
});

test('emoji that are newer than Unicode 11 are wide, as in terminals', () => {
  expect([...'🥱🥲🫠🩷🛝🟰'].map(textWidth)).toEqual([2, 2, 2, 2, 2, 2]);
  expect(printed(`${'🫠'.repeat(10)}next`).rowsOf()[1]).toBe('next');
});

test('nothing keeps a view of the bytes that were written', () => {
  const model = createModel();
  const copies = [];
  model.scanner.events.clipboard = (sequence) => copies.push(sequence);
  const buffer = Buffer.alloc(100);
  for (const chunk of ['one\x1b]1337;Copy=:aGk=\x07\x1b[3', '1mtwo\x1b]2;ti', 'tle\x07\x1b[6n']) {
    model.write(buffer.subarray(0, buffer.write(chunk)));
    buffer.fill('#');
  }
  expect(copies.map(toText)).toEqual(['\x1b]1337;Copy=:aGk=\x07']);
  expect(model.rowsOf({ ansi: true })).toEqual(printed('one\x1b[31mtwo').rowsOf({ ansi: true }));
  expect(model.title).toBe('title');
});
