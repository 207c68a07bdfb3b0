import { describe, expect, test } from 'vitest';
import { toBytes } from '../../protocol/bytes';
import { COUNT_MAX, SEQUENCE_MAX, STRING_MAX, TITLE_MAX } from '../limits';
import { createModel } from '../testing/models';
import { split } from '../testing/programs';

/** Writes a byte at a time. */
function trickle(output) {
  const model = createModel();
  const log = Buffer.concat(split(output, [1]).map((chunk) => model.write(chunk)));
  return { log: log.toString(), ...model.seen };
}

test('ordinary output passes unchanged, without a copy', () => {
  const chunk = toBytes(
    'é✝ \x1b[1;38:2::1:2:3m\x1b[2;3H\x1b[?1049h\x1b(0\x1b]8;;a\x1b\\\x1b]133;A\x07\x1b[>1u\x07\r\n',
  );
  const log = createModel().write(chunk);
  expect(log).toEqual(chunk);
  expect(log.buffer).toBe(chunk.buffer);
});

test('half a sequence or character waits for the rest', () => {
  const model = createModel();
  expect(model.print('a\x1b[38;5')).toBe('a');
  expect(model.print(Uint8Array.of(...toBytes(';1m'), 0xe2, 0x98))).toBe('\x1b[38;5;1m');
  expect(model.print(Uint8Array.of(0x83))).toBe('☃');
  expect(model.offset).toBe(13);
});

test('title, paste mode, bells and marks are known without the emulator', () => {
  const model = createModel();
  const log = model.print(
    `ab\x1b]7770;B;1\x07\x07\x1b[?2004h\x1b]0;one\u202e\x07\x1b[22t\x1b]2;${'x'.repeat(999)}\x07`,
  );
  expect(log).not.toContain('7770');
  expect(model.seen).toMatchObject({ marks: [['B;1', 2]], bells: 1 });
  expect(model).toMatchObject({ pasteMode: true, title: 'x'.repeat(TITLE_MAX), expanded: false });
  model.print('\x1b[23t\x1bc');
  expect(model).toMatchObject({ pasteMode: false, title: 'one' });
});

describe('the clipboard', () => {
  const SPELLINGS = {
    plain: '\x1b]52;c;DATA\x07',
    'with ST': '\x1b]52;c;DATA\x1b\\',
    'with leading zeros': '\x1b]0052;c;DATA\x07',
    'in C1 form': '\u009d52;c;DATA\u009c',
    'with controls inside': '\x1b\x00]5\n2\x7f;c;\rDATA\x07',
    'cut short by a sequence': '\x1b]52;c;DATA\x1b\x18',
    'inside another string': '\x1b_x\u009d52;c;DATA\x07',
    'wrapped for tmux': '\x1bPtmux;\x1b\x1b]52;c;DATA\x07',
  };

  test.each(Object.entries(SPELLINGS))('is written but not read, spelled %s', (_, spelling) => {
    const [write, read] = ['aGk=', '?'].map((data) => trickle(`<${spelling.replace('DATA', data)}>`));
    expect(write.clipboard).toEqual([expect.stringMatching(/^\x1b\]52;c;aGk=(\x07|\x1b\\)$/)]);
    expect(read).toMatchObject({ clipboard: [], answers: [] });
    for (const { log } of [write, read]) expect(log).toMatch(/^<[\x00\x18]?>$/);
  });

  test.each([
    '\x1b]+52;c;?\x07',
    '\x1b]4294967348;c;?\x07',
    '\x1b]5\ufeff2;c;?\x07',
    `\x1b]${'0'.repeat(9000)}52;c;?\x07`,
    '\x1b]5522;type=read;Lg==\x1b\\',
  ])('is not read in a form that only some terminals take (%#)', (read) => {
    expect(trickle(read)).toMatchObject({ log: '', clipboard: [] });
  });

  test('is not read through what is left when a sequence is taken out', () => {
    expect(trickle('\x1b\x1b[6n]52;c;?\x07').log).toBe(']52;c;?\x07');
    expect(trickle(Uint8Array.of(0xc2, 0x05, 0x9d, ...toBytes('52;c;?\x07'))).log).toBe('52;c;?\x07');
  });
});

test('text that was encoded twice does not open a string', () => {
  expect(trickle('â\u0080\u009d and on').log).toBe('â and on');
});

test('controls inside a sequence come out ahead of it', () => {
  expect(trickle('\x1b[1\r\n;2H').log).toBe('\r\n\x1b[1;2H');
});

test.each([
  ['sixel', '\x1bPq', '\x1b\\'],
  ['iTerm2', '\x1b]1337;File=inline=1:', '\x07'],
  ['kitty', '\x1b_Ga=T,m=1;QUJD\x1b\\\x1b_Gm=0;', '\x1b\\'],
])('a large %s image passes whole, and the emulator never sees it', (_, start, end) => {
  const output = Buffer.from(`a${start}${'QUJD'.repeat(1_000_000)}${end}b`);
  const model = createModel();
  expect(Buffer.concat(split(output, [4096]).map((chunk) => model.write(chunk))).equals(output)).toBe(true);
  expect(model.backlog.length).toBe(2);
  expect(model.rowsOf()[0]).toBe('ab');
});

test.each([
  ['\x1b]0;', '\x07'],
  ['\x1b_', '\n'],
])('an endless string (%j) is dropped, up to its end or the next line', (start, end) => {
  const model = createModel();
  const chunk = toBytes('a'.repeat(65_536));
  model.print(start);
  for (let written = 0; written <= STRING_MAX; written += chunk.length) expect(model.write(chunk)).toHaveLength(0);
  expect(model.save().reader.string.length).toBeLessThan(10);
  expect(model.print(`${end}back`).trim()).toBe('back');
});

test('an endless sequence is dropped', () => {
  expect(trickle(`a\x1b[${'1;'.repeat(SEQUENCE_MAX)}mb`).log).toBe('ab');
});

test.each([...'bLMSTIZ@PX'])('a huge count in CSI %s is clamped', (final) => {
  const model = createModel();
  expect(model.print(`x\x1b[2000000000${final}`)).toBe(`x\x1b[${COUNT_MAX}${final}`);
  model.print('\x1b[Hok');
  expect(model.rowsOf({ history: false })[0]).toMatch(/^ok/);
});

test.each([
  ['text \x1b[31mred\x1b[K\r\n', 0],
  ['a\x1b[?25lb', 7],
  ['a\x1b]2;t\x07b', 7],
  ['a\x0eb', 2],
])('after %j, the log is text only from %i on', (output, offset) => {
  const model = createModel();
  model.print(output);
  expect(model.textFrom).toBe(offset);
});

test('large chunks that end inside sequences make the same log as a whole one', () => {
  const output = 'a \x1b[38;5;100mlong\x1b[m line, é\r\n'.repeat(2000);
  const model = createModel();
  const chunks = split(output, [4099, 9001, 7, 5003]);
  expect(chunks.map((chunk) => model.print(chunk)).join('')).toBe(output);
});
