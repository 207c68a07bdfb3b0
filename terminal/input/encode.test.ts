import { expect, test } from 'vitest';
import { keyText } from './encode';

test.for([
  ['a', 'a'],
  ['é', 'é'],
  ['-', '-'],
  ['^', '^'],
  ['enter', '\r'],
  ['C-c', '\x03'],
  ['^D', '\x04'],
  ['C-\\', '\x1c'],
  ['C-Space', '\0'],
  ['M-x', '\x1bx'],
  ['C-M-a', '\x1b\x01'],
  ['M--', '\x1b-'],
  ['S-Tab', '\x1b[Z'],
  ['Up', '\x1b[A'],
  ['C-S-Left', '\x1b[1;6D'],
  ['PPage', '\x1b[5~'],
  ['M-DC', '\x1b[3;3~'],
  ['KP7', '7'],
  ['KP-', '-'],
  ['KPEnter', '\r'],
  ['F1', '\x1bOP'],
  ['F12', '\x1b[24~'],
])('%s', ([name, text]) => {
  expect(keyText(name, false)).toBe(text);
});

test('application cursor keys change only the unmodified ones', () => {
  expect(['Up', 'S-Up'].map((name) => keyText(name, true))).toEqual(['\x1bOA', '\x1b[1;2A']);
});

test.for(['', 'Entre', 'C-', 'C-Enter', 'F13', 'constructor'])('%j is not a key', (name) => {
  expect(() => keyText(name, false)).toThrow('is not a key');
});
