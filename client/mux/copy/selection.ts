// What is selected in copy mode: the cells between an anchor and the cursor, by character, by line or as a block.
import type { SelectionUnit } from '../overlays/overlay';
import { type CellPosition, compare, type HistoryText, type Range } from './text';

export type Shape = 'characters' | 'lines' | 'block';

export interface Selection {
  anchor: CellPosition;
  shape: Shape;
}

export interface Selected {
  /** The selected part of one row. */
  inRow(row: number): Range | undefined;
  text(): string;
}

/** A block is bounded by columns and not by cell indexes, since a wide character is one cell in two columns. */
function block(text: HistoryText, rows: number[], columns: number[]): Selected {
  const [top, bottom] = [Math.min(...rows), Math.max(...rows)];
  const [left, right] = [Math.min(...columns), Math.max(...columns)];
  const inRow = (row: number) =>
    row < top || row > bottom ? undefined : { from: text.cellAt(row, left), to: text.cellAt(row, right) };
  const rowText = (_: unknown, index: number) => text.slice(inRow(top + index) as Range).trimEnd();
  return { inRow, text: () => Array.from({ length: bottom - top + 1 }, rowText).join('\n') };
}

/** What the mouse selects from the cell where it was pressed to the cell where it is, by whole units. */
export function dragged(text: HistoryText, from: CellPosition, to: CellPosition, unit: SelectionUnit) {
  const shape: Shape = unit === 'line' ? 'lines' : 'characters';
  if (unit !== 'word') return { anchor: from, cursor: to, shape };
  const [first, last] = [text.clickedWord(from), text.clickedWord(to)];
  return compare(from, to) <= 0
    ? { anchor: first.from, cursor: last.to, shape }
    : { anchor: first.to, cursor: last.from, shape };
}

/** What a release of the button copies. A double-click on blanks, as to focus a tile, must not replace the clipboard. */
export function copiedOnRelease(selection: Selected | undefined, unit: SelectionUnit): string | undefined {
  const text = selection?.text();
  return unit === 'cell' || text?.trim() ? text : undefined;
}

/** `cursorColumn` may be past the end of the cursor's row. */
export function selected(
  text: HistoryText,
  { anchor, shape }: Selection,
  cursor: CellPosition,
  cursorColumn: number,
): Selected {
  if (shape === 'block') return block(text, [anchor.row, cursor.row], [text.column(anchor), cursorColumn]);
  const [from, to] = compare(anchor, cursor) <= 0 ? [anchor, cursor] : [cursor, anchor];
  const range = shape === 'lines' ? text.wholeLines(from.row, to.row) : { from, to };
  return { inRow: () => range, text: () => text.slice(range) + (shape === 'lines' ? '\n' : '') };
}
