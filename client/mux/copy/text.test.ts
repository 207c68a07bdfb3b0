// A copy is the text that was printed, from the session's model through to what copy mode hands over.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { toBytes, toText } from '../../../protocol/bytes';
import { seeded } from '../../../protocol/testing/seeded';
import { unstyled } from '../../../terminal/paint/line';
import { finishSteps } from '../../../terminal/steps';
import { compact, createModel, shown, snapshotOf } from '../../../terminal/testing/models';
import { CopyMode } from './mode';

const SIZE = { cols: 20, rows: 4 };
const printed = (text, size = SIZE) => shown(toBytes(text), { ...size, history: 5000 });

function open(model) {
  const from = model.state.alternate ? undefined : 0;
  const seen = {};
  const mode = new CopyMode(40, { fetch() {}, close: (copied) => Object.assign(seen, { copied }) });
  mode.load({ ...finishSteps(model.readLines({ ansi: true, verbatim: true, from })), size: model.size });
  return { mode, seen };
}

function copied(model, keys = 'gVGy') {
  const { mode, seen } = open(model);
  for (const key of keys) mode.press(key === '\r' ? 'Enter' : key);
  return seen.copied;
}

test.for([
  ['tabs', 'all:\n\tcc\tmain.c\t'],
  ['a tab of one column', '1234567\tx'],
  ['tabs that meet the right margin', `${'x'.repeat(17)}\t\t\ty\n${'x'.repeat(20)}\tz`],
  ['tabs in a line that wraps', `${'x'.repeat(23)}\ta\tb`],
  ['trailing spaces', 'break  \n \n\u3000end\u00a0'],
  ['a space at a wrap', `${'x'.repeat(19)}  y`],
  ['a wide character that does not fit its row', `${'x'.repeat(19)}語`],
  ['combining marks at a wrap', `${'x'.repeat(19)}e\u0301\u0323e\u0301`],
])('a copy keeps %s, on the screen and in history', ([, text]) => {
  for (const whole of [text, `${text}\n1\n2\n3\n4`])
    expect(copied(printed(whole.replaceAll('\n', '\r\n')))).toBe(`${whole}\n`);
});

test.for([
  ['stops that a program has set', '\x1b[3g\x1b[5G\x1bH\ra\tb', 'a\tb'],
  ['a coloured background', '\x1b[44m\x1b[Ka\tb', 'a\tb'],
  ['text that it only passes over', 'abcdefghij\r\tX', 'abcdefghXj'],
  ['text that is printed into it', 'a\tb\x1b[4GX', 'a  X    b'],
  ['the padding of a full-screen program', '\x1b[?1049ha\tb      ', 'a\tb'],
])('a tab with %s', ([, output, text]) => {
  const model = printed(output);
  compact(model);
  expect(copied(model)).toBe(`${text}\n`);
});

test('a copy is what was printed, through resizes and upgrades', () => {
  const piece = fc.oneof(
    fc.stringMatching(/^[a-z]{1,9}$/),
    fc.constantFrom('\t', '\t', '\t', ' ', '語', '日本語', 'e\u0301', '\r\n', '\r\n', '\x1b[4;31m', '\x1b[m'),
    fc.constantFrom('\x1b[42m語語\x1b[m'),
  );
  const size = fc.record({ cols: fc.integer({ min: 6, max: 40 }), rows: fc.integer({ min: 2, max: 8 }) });
  const step = fc.tuple(fc.array(piece, { maxLength: 40, size: 'max' }), size);
  const property = fc.property(size, fc.array(step, { minLength: 1, maxLength: 3 }), (first, steps) => {
    let [model, all] = [printed('', first), ''];
    for (const [pieces, next] of steps) {
      const output = `${pieces.join('')}.\r\n`;
      all += output;
      model.print(output);
      model.resize(next);
      model = createModel({ ...next, history: 5000, saved: model.save() });
    }
    model.print('.');
    expect(copied(model)).toBe(`${all.replace(/\r|\x1b\[[\d;]*m/g, '')}.\n`);
  });
  fc.assert(property, seeded(100));
});

describe('a tab', () => {
  test('is one cell to move over, can be searched for, and is shown as blanks', () => {
    const model = printed('a\tb\tc');
    expect([copied(model, '0lvly'), copied(model, '0wy$'), copied(model, '0/b\\t\ry$')]).toEqual([
      '\tb',
      'b\tc',
      'b\tc',
    ]);
    expect(unstyled(open(model).mode.picture(SIZE).lines[0])).toBe('a       b       c');
  });

  test('reaches a terminal that attaches as a tab, and a picture of the screen as spaces', () => {
    const model = printed(`a\tb${'\r\n'.repeat(4)}c\td`);
    expect(toText(snapshotOf(model))).toMatch(/a\tb.*c\td/s);
    expect(model.rowsOf({ ansi: true }).filter(Boolean)).toEqual(['a       b', 'c       d']);
    expect(model.screen(SIZE).lines[3].trimEnd()).toBe('c       d');
  });
});

test.for([
  ['see src/main.c:12.', 6, 'src/main.c'],
  ['(https://a.example/x?y=1).', 3, 'https://a.example/x?y=1'],
  ['one "plum", two', 6, 'plum'],
  ['one "plum", two', 4, '"'],
  ['語 cafe\u0301.', 4, 'cafe\u0301'],
  ['one two', 3, undefined],
  ['one two', 12, undefined],
])('a double-click in %s at column %i selects %s', ([text, x, word]) => {
  const { mode, seen } = open(printed(text));
  for (const phase of ['press', 'release']) mode.drag({ phase, from: { x, y: 0 }, at: { x, y: 0 }, unit: 'word' });
  expect(seen.copied).toBe(word);
});
