import { expect, test } from 'vitest';
import { fit, pad, wrap } from './line';

test('a line keeps its text and colours, and nothing else', () => {
  const line = 'a\x1b[1;38:5:9mb\x1b[2J\x1b]52;c;aGk=\x07\x1bP+q\x1b\\\x1b[>4;2m\r\n\x9b\u202e\x1b(0c\x1b';
  expect(fit(line, 80)).toBe('a\x1b[1;38:5:9mbc');
});

test('a line is cut by cells, never through a wide character', () => {
  expect(fit('abcdef', 3)).toBe('abc');
  expect(fit('日本語\x1b[mx', 5)).toBe('日本');
  expect(fit('\u0301e\u0301xy', 2)).toBe('e\u0301x');
});

test('blanks at the end stay only where they have a colour', () => {
  expect(fit('\x1b[41ma \x1b[m   ', 9)).toBe('\x1b[41ma \x1b[m');
  expect(fit('\x1b[41ma     ', 3)).toBe('\x1b[41ma  ');
});

test('padding and wrapping count cells', () => {
  expect(pad('日本語', 5)).toBe('日本 ');
  expect(wrap('one two three-and-more', 8)).toEqual(['one two', 'three-an', 'd-more']);
  expect(wrap('日本', 1).join('')).toBe('日本');
});
