// What is selected in copy mode: the cells between an anchor and the cursor, by character, by line or as a block.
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

/** A block goes by columns, since a wide character is one cell in two of them. */
function block(text: HistoryText, corners: [CellPosition, CellPosition], columns: number[]): Selected {
  const [top, bottom] = [Math.min(...corners.map(({ row }) => row)), Math.max(...corners.map(({ row }) => row))];
  const [left, right] = [Math.min(...columns), Math.max(...columns)];
  const inRow = (row: number) =>
    row < top || row > bottom ? undefined : { from: text.cellAt(row, left), to: text.cellAt(row, right) };
  const rowText = (_: unknown, index: number) => text.slice(inRow(top + index) as Range);
  return { inRow, text: () => Array.from({ length: bottom - top + 1 }, rowText).join('\n') };
}

/** `cursorColumn` may be past the end of the cursor's row. */
export function selected(
  text: HistoryText,
  { anchor, shape }: Selection,
  cursor: CellPosition,
  cursorColumn: number,
): Selected {
  if (shape === 'block') return block(text, [anchor, cursor], [text.column(anchor), cursorColumn]);
  const [from, to] = compare(anchor, cursor) <= 0 ? [anchor, cursor] : [cursor, anchor];
  const range = shape === 'lines' ? text.wholeLines(from.row, to.row) : { from, to };
  return { inRow: () => range, text: () => text.slice(range) + (shape === 'lines' ? '\n' : '') };
}
