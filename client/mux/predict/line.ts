// The row that has the cursor, and what a line editor is expected to make of it with each key.
import { toBytes } from '../../../protocol/bytes';
import type { Cell } from '../../../terminal/paint/line';
import { applySgr, colourIn, DEFAULT_PEN, hasAttribute, parseSgr } from '../../../terminal/pen';
import { tokenize } from '../../../terminal/tokens';
import { cellWidth } from '../../../terminal/width';

export interface CursorLine {
  y: number;
  /** The cells to the left of the cursor. */
  left: Cell[];
  /** The cells from the cursor on, as far as a guess may reach. */
  right: Cell[];
}

/** A character to insert, or one of the named keys. */
export type Edit = { text: string } | 'Backspace' | 'Left' | 'Right';

/** So many blanks end the text that is being edited. What lies beyond, such as a right prompt or a border, stays put. */
const GAP = 3;

const FAINT = 2;

const isBlank = (cell: Cell | undefined) => cell?.text === ' ';

export const textOf = (cells: Cell[]) => cells.map(({ text }) => text).join('');
export const widthOf = (cells: Cell[]) => cells.reduce((sum, { width }) => sum + width, 0);

/** Colours, and all that is to the right of the cursor, are a program's own business. */
export function agree(a: CursorLine, b: CursorLine): boolean {
  return a.y === b.y && textOf(a.left) === textOf(b.left);
}

/** Shells show what they suggest in grey. */
function isSuggestion(cell: Cell | undefined): boolean {
  const pen = { ...DEFAULT_PEN };
  for (const { text } of cell?.style ? tokenize(cell.style) : [])
    applySgr(pen, parseSgr(toBytes(text), 0, text.length));
  const colour = colourIn(pen.fg) ?? 0;
  if (hasAttribute(pen, FAINT)) return true;
  if (typeof colour === 'number') return colour === 8 || colour === 59 || (colour >= 235 && colour <= 248);
  return Math.max(...colour) - Math.min(...colour) <= 32 && Math.max(...colour) <= 170;
}

/** How many cells to the right of the cursor belong to the text. */
function textLength(right: Cell[]): number {
  const end = right.findIndex((_, at) => right.slice(at, at + GAP).every(isBlank));
  return end < 0 ? right.length : end;
}

function blanks(count: number, { style }: Cell): Cell[] {
  return Array.from({ length: count }, () => ({ text: ' ', width: 1, style }));
}

function insert({ y, left, right }: CursorLine, text: string, start: number): CursorLine | undefined {
  const width = cellWidth(text.codePointAt(0) as number);
  const at = isSuggestion(right[0]) ? 0 : textLength(right);
  const count = right[at]?.width === 1 ? width : 1;
  const taken = right.slice(at, at + count);
  const [first] = taken;
  // The cursor needs a cell after it too, or the line would wrap.
  if (!first || right.length <= at + count) return undefined;
  const style = (left.length > start ? left.at(-1) : isSuggestion(right[0]) ? undefined : right[0])?.style ?? '';
  const rest = [...right.slice(0, at), ...blanks(widthOf(taken) - width, first), ...right.slice(at + count)];
  return { y, left: [...left, { text, width, style }], right: rest };
}

/** Undefined where there is no telling. `start` is the number of cells before the typed text. */
export function applyEdit(line: CursorLine, edit: Edit, start: number): CursorLine | undefined {
  if (typeof edit !== 'string') return insert(line, edit.text, start);
  const { y, left, right } = line;
  const length = textLength(right);
  if (edit === 'Right') {
    const [next, ...rest] = right;
    return next && length > 0 && rest.length > 0 && !isSuggestion(next)
      ? { y, left: [...left, next], right: rest }
      : undefined;
  }
  const last = left.length > start ? left.at(-1) : undefined;
  const filler = right[length];
  if (!last || !filler) return undefined;
  if (edit === 'Left') return { y, left: left.slice(0, -1), right: [last, ...right] };
  const at = isSuggestion(right[0]) ? 0 : length;
  return {
    y,
    left: left.slice(0, -1),
    right: [...right.slice(0, at), ...blanks(last.width, filler), ...right.slice(at)],
  };
}
