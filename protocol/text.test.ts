import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkSessionName } from './names';
import { seeded } from './testing/seeded';
import { shellQuote, stripControls } from './text';

test('stripped text is one line, with nothing that a terminal would obey', () => {
  expect(stripControls('a\r\n\tb\x1b[2J\x9b\x07\x7f\u202e\u2028é日本')).toBe('a b[2Jé日本');
});

test.each(['sh', 'bash'])('%s reads a quoted word back as it was', (shell) => {
  const awkward = fc.constantFrom(...'\'"\\$`!*?~#&;|<>(){}[]= \n\té-a');
  const words = fc.sample(fc.string({ unit: awkward }), seeded(500));
  const printed = execFileSync(shell, ['-c', `printf '%s\\0' ${words.map(shellQuote).join(' ')}`]);
  expect(printed.toString().split('\0').slice(0, -1)).toEqual(words);
});

test('a name matches however its accents were typed', () => {
  expect(checkSessionName('cafe\u0301')).toBe('caf\u00e9');
});
