import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../protocol/testing/seeded';
import { createModel } from './testing/models';
import { program } from './testing/programs';
import { plainText, tokenize } from './tokens';

test('text, styles and other sequences are told apart', () => {
  expect(
    tokenize('é\x1b[1;31m\x1b[4mb\r\n\x1b[2J\x1b]0;title\x07\x1b(Bc').map(({ kind, text }) => [kind, text]),
  ).toEqual([
    ['text', 'é'],
    ['style', '\x1b[1;31m'],
    ['style', '\x1b[4m'],
    ['text', 'b\r\n'],
    ['sequence', '\x1b[2J'],
    ['sequence', '\x1b]0;title\x07'],
    ['sequence', '\x1b(B'],
    ['text', 'c'],
  ]);
});

test('plain text keeps control characters, and loses sequences unless they are asked for', () => {
  const printed = '\x1b[1ma\x07\tb\r\n\x1bkname\x1b\\c\r\x1b[';
  expect(plainText(printed)).toBe('a\x07\tb\nc\r');
  expect(plainText(printed, { ansi: true })).toBe(printed.replace('\r\n', '\n'));
});

test("the tokens of a session's log add up to that log", () => {
  const property = fc.property(program, (output) => {
    const log = createModel().print(output);
    expect(tokenize(log).reduce((joined, { text }) => joined + text, '')).toBe(log);
  });
  fc.assert(property, seeded(100));
});
