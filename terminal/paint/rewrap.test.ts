import { expect, test } from 'vitest';
import { UNPAINTED, wholeRow } from './frame';
import { mapRows } from './rewrap';

const frameOf = (lines, wrapped = []) => ({
  ...UNPAINTED,
  size: { cols: 10, rows: lines.length },
  rows: lines.map((line) => wholeRow(line, 10)),
  cursor: { ...UNPAINTED.cursor, x: 2, y: lines.length - 1 },
  wrapped,
});

test('a notice that takes more rows than the line under it shifts the rows above', () => {
  const rows = mapRows(frameOf(['a', 'a notice..', 'c', '$']), frameOf(['a', 'b', 'c', '$']), 4);
  expect([1, 2, 3, 9].map(rows.toTerminal)).toEqual([1, 4, 5, 11]);
  expect([1, 2, 4, 5, 11].map(rows.toModel)).toEqual([1, 2, 2, 3, 9]);
});

test('only the model joins a wrapped line, even one that wraps at a blank', () => {
  const frame = frameOf(['012345678 ', 'ab', '$'], [1]);
  const rows = mapRows(frame, frame, 20);
  expect([rows.toTerminal(1), rows.toModel(2)]).toEqual([2, 1]);
});

test('where the two wrap a line at different cells, text is repeated and not lost', () => {
  const frame = frameOf(['0123456789', 'abcd', '$'], [1]);
  const rows = mapRows(frame, frame, 7);
  // The terminal has 0123456, 789 and abcd, and the model has 0123456 and 789abcd.
  expect([1, 2, 3].map(rows.toModel)).toEqual([1, 1, 2]);
});
