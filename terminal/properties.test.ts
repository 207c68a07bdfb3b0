import fc from 'fast-check';
import { pack, unpack } from 'msgpackr';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { concat, toBytes, toText } from '../protocol/bytes';
import { seeded } from '../protocol/testing/seeded';
import { SavedModel } from './saved';
import { compact, createModel, describeHistory, describeModel, shown, snapshotOf } from './testing/models';
import { cuts, flood, junk, program, size, split } from './testing/programs';

function check(runs, ...parts) {
  fc.assert(fc.property(...parts), seeded(runs));
}

function scanned(chunks) {
  const model = createModel();
  const log = Buffer.concat(chunks.map((chunk) => model.write(chunk)));
  model.catchUp();
  return { log: log.toString('latin1'), seen: model.seen, title: model.title, reader: model.save().reader };
}

function upgraded(model, options) {
  return createModel({ ...options, saved: v.parse(SavedModel, unpack(Buffer.from(pack(model.save())))) });
}

/** Counts the bytes that a model's emulator takes: through xterm.js, and by the fast path around it. */
function countEmulated({ emulator }) {
  const counts = { parsed: 0, fastScrolled: 0 };
  const { grid, fastScroll } = emulator;
  const { write } = grid;
  grid.write = (bytes) => {
    counts.parsed += bytes.length;
    write.call(grid, bytes);
  };
  emulator.fastScroll = (...args) => {
    const length = fastScroll.apply(emulator, args);
    counts.fastScrolled += length;
    return length;
  };
  return counts;
}

/** A property about skipping proves nothing unless a fair share of its runs skipped something. */
function expectOften(happened) {
  expect(happened.filter(Boolean).length).toBeGreaterThan(happened.length / 10);
}

/** The two must also agree on which rows entered history in the last `back` bytes. */
function expectSame(lazy, eager, back) {
  expect(describeModel(lazy)).toEqual(describeModel(eager));
  expect(lazy.seen).toEqual(eager.seen);
  const [resumed, expected] = [lazy, eager].map((model) =>
    shown(snapshotOf(model, { after: model.offset - back }), model.size),
  );
  expect(describeHistory(resumed)).toEqual(describeHistory(expected));
}

test('what the scanner does is the same however its input is split', () => {
  check(100, fc.oneof(program.map(toBytes), junk), cuts, (output, lengths) => {
    const { reader: _, ...whole } = scanned([output]);
    expect(scanned(split(output, lengths))).toMatchObject(whole);
    expect(scanned(split(output, [1]))).toMatchObject(whole);
  });
});

test('the log has nothing left to take out, and each write of it ends between sequences', () => {
  check(150, junk, cuts, (output, lengths) => {
    const [model, client] = [createModel(), createModel()];
    for (const chunk of split(output, lengths)) {
      const log = model.write(chunk);
      expect(toText(log)).not.toMatch(/[\x80-\x9f]|\x1b\]0*52(;|\x07|\x1b)/);
      client.write(log);
      expect(client.save().reader.inside).toBe('text');
    }
    expect(client.seen).toMatchObject({ answers: [], clipboard: [], marks: [] });
  });
});

test('the lazy emulator ends in the same state as an eager one', () => {
  const outputs = fc.tuple(program, flood, fc.option(program, { freq: 2, nil: '' }), flood);
  const dropped = [];
  check(80, outputs, size, fc.nat(30), cuts, fc.nat(99), (parts, { cols, rows }, history, lengths, pause) => {
    const [lazy, eager] = [createModel({ cols, rows, history }), createModel({ cols, rows, history })];
    const counts = [lazy, eager].map(countEmulated);
    for (const [index, chunk] of split(parts.join(''), lengths).entries()) {
      lazy.write(chunk);
      if (index === pause) lazy.catchUp();
      eager.write(chunk);
      eager.catchUp();
    }
    expectSame(lazy, eager, 100);
    const [taken, all] = counts.map(({ parsed, fastScrolled }) => parsed + fastScrolled);
    dropped.push(taken < all);
  });
  expectOften(dropped);
});

test('lines that skip the emulator end up as they would have through it', () => {
  const line = fc.stringMatching(/^([a-c ]{1,4}|\x1b\[(0|0|1|31|44|49|4:3|38;5;9)m){0,4}[a\té]?\r\n$/);
  const lines = fc.array(line, { minLength: 30, maxLength: 40 });
  const setUp = fc.constantFrom(
    '',
    '\x1b(0',
    '\x1b]8;;u\x07',
    '\x1b[1"q',
    '\x1b[?1049h',
    '\x1b[9Hold text\r',
    '\x1b[44m',
  );
  const skipped = [];
  check(100, setUp, lines, size, cuts, fc.nat(400), (before, text, dimensions, lengths, back) => {
    const [lazy, eager] = [shown(toBytes(before), dimensions), shown(toBytes(before), dimensions)];
    const lazyCounts = countEmulated(lazy);
    eager.emulator.fastScroll = () => 0;
    for (const chunk of split(text.join(''), lengths)) {
      lazy.write(chunk);
      eager.write(chunk);
      eager.catchUp();
    }
    expectSame(lazy, eager, back);
    skipped.push(lazyCounts.fastScrolled > 0);
  });
  expectOften(skipped);
});

test('a snapshot at any byte, and then the rest, equals the uninterrupted run', () => {
  check(200, program, size, fc.nat(), (text, dimensions, cut) => {
    const output = toBytes(text);
    const at = cut % (output.length + 1);
    const session = shown(output.subarray(0, at), dimensions);
    const client = shown(snapshotOf(session), dimensions);
    expect(describeModel(client)).toEqual(describeModel(session));
    client.write(session.write(output.subarray(at)));
    expect(describeModel(client)).toEqual(describeModel(shown(output, dimensions)));
  });
});

test('compacting, saving and restoring change nothing', () => {
  check(40, program, size, cuts, (text, dimensions, lengths) => {
    let model = createModel(dimensions);
    const log = [];
    for (const [index, chunk] of split(text, lengths).entries()) {
      log.push(model.write(chunk));
      if (index % 2) compact(model);
      else model = upgraded(model, dimensions);
      expect(model.emulator.hasGrid).toBe(false);
    }
    const plain = createModel(dimensions);
    expect(toText(concat(log))).toBe(plain.print(text));
    expect(model.offset).toBe(plain.offset);
    expect(describeModel(model)).toEqual(describeModel(plain));
  });
});

test('a snapshot since an offset has exactly the rows that the client lacks', () => {
  const output = fc.tuple(program, flood).map((parts) => parts.join('').replaceAll('\x1b[3J', ''));
  const pause = fc.constantFrom('none', 'rest', 'upgrade');
  check(50, output, size, cuts, fc.nat(), pause, (text, dimensions, lengths, pick, how) => {
    const options = { ...dimensions, history: 5000 };
    let session = createModel(options);
    const writes = split(text, lengths).map((chunk) => session.write(chunk));
    const log = concat(writes);
    if (how === 'rest') compact(session);
    if (how === 'upgrade') session = upgraded(session, options);

    const writeEnd = concat(writes.slice(0, pick % writes.length)).length;
    const lineEnd = log.indexOf(0x0a, writeEnd) + 1;
    for (const since of [writeEnd, lineEnd]) {
      const had = describeHistory(shown(log.subarray(0, since), options));
      const sent = describeHistory(shown(snapshotOf(session, { after: since }), options));
      expect([...had, ...sent]).toEqual(describeHistory(session));
    }
  });
});

test('junk and resizes never fault the emulator, and a reset makes it usable again', () => {
  const step = fc.oneof(junk, program.map(toBytes), size);
  check(100, fc.array(step, { maxLength: 8 }), size, size, (steps, dimensions, crop) => {
    const model = createModel({ ...dimensions, history: 10 });
    for (const next of steps) {
      if (next instanceof Uint8Array) model.write(next);
      else model.resize(next);
      model.work();
      const painted = shown(
        toBytes(
          model
            .screen(crop)
            .lines.map((line) => `${line}|`)
            .join('\r\n'),
        ),
        {
          cols: crop.cols + 1,
          rows: crop.rows,
        },
      );
      expect(painted.rowsOf().map((row) => row.at(-1))).toEqual(Array(crop.rows).fill('|'));
      expect(painted.emulator.grid.cursor.x).toBe(crop.cols + 1);
    }
    const client = shown(snapshotOf(model), { ...model.size, history: 10 });
    expect(describeModel(client).cells).toEqual(describeModel(model).cells);
    model.print('\x18\x1bcok');
    expect(model.rowsOf({ history: false })[0]).toBe('ok');
    expect(model.seen.faults).toEqual([]);
  });
});
