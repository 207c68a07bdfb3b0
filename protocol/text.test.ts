import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from './testing/seeded';
import { checkSessionName, shellQuote, stripControls } from './text';

test('stripped text is one line, with nothing that a terminal would obey', () => {
  expect(stripControls('a\r\n\tb\x1b[2J\x9b\x07\x7f\u202e\u2028é日本')).toBe('a b[2Jé日本');
});

test.each(['sh', 'bash'])('%s reads a quoted word back as it was', (shell) => {
  const awkward = fc.constantFrom(...'\'"\\$`!*?~#&;|<>(){}[]= \n\té-a');
  const words = fc.sample(fc.string({ unit: awkward }), seeded(500));
  const printed = execFileSync(shell, ['-c', `printf '%s\\0' ${words.map(shellQuote).join(' ')}`]);
  expect(printed.toString().split('\0').slice(0, -1)).toEqual(words);
});

test.each(['0', 'a.b_c-D', 'работа', '日本語', 'हिन्दी', 'x'.repeat(64), '𠮷'.repeat(64)])('%s is a name', (name) => {
  expect(checkSessionName(name)).toBe(name);
});

test.each(['', 'a b', 'a/b', 'a#b', 'a\n', '\x1b', '🙂', 'x'.repeat(65)])('%j is no name', (name) => {
  expect(() => checkSessionName(name)).toThrow('is not a session name');
});

test('a name matches however its accents were typed', () => {
  expect(checkSessionName('cafe\u0301')).toBe('caf\u00e9');
});
