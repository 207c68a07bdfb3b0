import { expect, test } from 'vitest';
import { parseKeySpelling } from './key-spelling';

test.for([
  ['|', '|'],
  ['-', '-'],
  ['M--', 'M--'],
  ['^', '^'],
  ['^H', 'C-h'],
  ['ctrl+alt+H', 'C-M-h'],
  ['M-S-h', 'M-H'],
  ['shift-tab', 'BTab'],
  ['Space', ' '],
  ['pgup', 'PageUp'],
  ['f12', 'F12'],
  ['e\u0301', 'é'],
  ['Lefft', undefined],
  ['S-1', undefined],
  ['X-h', undefined],
  ['', undefined],
])('%j is the key %j', ([spelling, name]) => {
  expect(parseKeySpelling(spelling)).toBe(name);
});
