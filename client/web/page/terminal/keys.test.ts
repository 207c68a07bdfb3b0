import { expect, test } from 'vitest';
import { arrowKey, isReport, withControl } from './keys';

test('Ctrl changes letters, some signs and the arrows, and nothing else', () => {
  const keys = ['c', 'C', ' ', '\\', arrowKey('left', true), '1', 'é', 'word'];
  expect(keys.map(withControl)).toEqual(['\x03', '\x03', '\0', '\x1c', '\x1b[1;5D', '1', 'é', 'word']);
});

test('focus and motion are reports, and keys, clicks and the wheel are not', () => {
  const reports = ['\x1b[I', '\x1b[O', '\x1b[<35;1;1M', '\x1b[MC!!'];
  const typed = ['a', '\x1b', '\x1b[A', '\x1b[<0;1;1M', '\x1b[<64;1;1M', '\x1b[M !!'];
  expect([...reports, ...typed].filter(isReport)).toEqual(reports);
});
