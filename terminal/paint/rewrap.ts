// Relates the rows of a painted frame, once the terminal has rewrapped it, to the rows of the session's model.
//
// The two differ: a painted row is never joined to the next, and a notice is wider than the text that it covers. Each
// layout is listed as the cells of the frame at which its rows begin, down to the row of the cursor.
import { plainText } from '../tokens';
import { textWidth } from '../width';
import type { Frame, Span } from './frame';

export interface RowMap {
  /** The lowest row for the terminal's cursor at which its screen has nothing that the model has in history. */
  toTerminal(modelRow: number): number;
  /** The highest row for the model's cursor at which its screen has all that the terminal's has. */
  toModel(terminalRow: number): number;
}

export const SAME_ROWS: RowMap = { toTerminal: (row) => row, toModel: (row) => row };

const widthOf = (spans: Span[] = []) => Math.max(0, ...spans.map(({ x, text }) => x + textWidth(plainText(text))));

function rowStarts({ size, rows, cursor }: Frame, cols: number, wrapped: number[] = []): number[] {
  const starts: number[] = [];
  for (let y = 0, next = 0; y <= cursor.y; y++) {
    const goesOn = wrapped.includes(y + 1);
    const width = y === cursor.y ? cursor.x + 1 : goesOn ? size.cols : Math.max(widthOf(rows[y]), 1);
    for (; next < y * size.cols + width; next += cols) starts.push(next);
    if (!goesOn) next = (y + 1) * size.cols;
  }
  return starts;
}

/** `find` gives the row of `to` that is to be the top one. Above the frame, both layouts have the same rows. */
function convert(row: number, from: number[], to: number[], find: (cell: number) => number): number {
  const top = from[from.length - 1 - row];
  return top === undefined ? row - from.length + to.length : to.length - 1 - find(top);
}

/** `bare` is the frame without its overlays, and `cols` is the terminal's new width. */
export function mapRows(frame: Frame, bare: Frame, cols: number): RowMap {
  const terminal = rowStarts(frame, cols);
  const model = rowStarts(bare, cols, bare.wrapped);
  const firstFrom = (cell: number) => Math.min(terminal.filter((start) => start < cell).length, terminal.length - 1);
  return {
    toTerminal: (row) => convert(row, model, terminal, firstFrom),
    toModel: (row) => convert(row, terminal, model, (cell) => model.findLastIndex((start) => start <= cell)),
  };
}
