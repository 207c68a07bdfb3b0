import { expect, test } from 'vitest';
import { encodeKey, withControl } from './encode';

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
  ['Del', '\x1b[3~'],
  ['Home', '\x1b[H'],
  ['bspace', '\x7f'],
  ['KP7', '7'],
  ['KP-', '-'],
  ['KPEnter', '\r'],
  ['F1', '\x1bOP'],
  ['F12', '\x1b[24~'],
])('%s', ([name, text]) => {
  expect(encodeKey(name, false)).toBe(text);
});

test('application cursor keys change only the unmodified ones', () => {
  expect(['Up', 'S-Up'].map((name) => encodeKey(name, true))).toEqual(['\x1bOA', '\x1b[1;2A']);
});

test.for(['', 'Entre', 'C-', 'C-Enter', 'F13', 'constructor'])('%j is not a key', (name) => {
  expect(encodeKey(name, false)).toBeUndefined();
});

test('Ctrl changes letters, some signs and the arrows, and nothing else', () => {
  const keys = ['c', 'C', ' ', '\\', '\x1bOD', '1', 'é', 'word', '\x1b', '\t'];
  expect(keys.map(withControl)).toEqual(['\x03', '\x03', '\0', '\x1c', '\x1b[1;5D', '1', 'é', 'word', '\x1b', '\t']);
});
