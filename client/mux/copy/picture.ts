// Draws copy mode: a window on the history with its matches and selection, above a status line.
import type { Size } from '../../../protocol/fields';
import type { Screen } from '../../../protocol/screen';
import { CSI, RESET_PEN } from '../../../terminal/codes';
import { pad } from '../../../terminal/paint/line';
import { textWidth } from '../../../terminal/width';
import type { LineEditor } from '../line-editor';
import { focusBar, plainBar } from '../styles';
import type { Pager } from './pager';
import type { Selected } from './selection';
import { type CellPosition, compare, type HistoryText, type Range } from './text';

const SELECTED = `${CSI}7m`;
const MATCHED = `${CSI}30;43m`;

export interface CopyView {
  pager: Pager | undefined;
  prompt: LineEditor | undefined;
  selection: Selected | undefined;
  pattern: RegExp | undefined;
  hint: string;
  /** Rows that are still to come, above the pager's. */
  older: number;
}

const holds = ({ from, to }: Range, place: CellPosition) => compare(from, place) <= 0 && compare(place, to) <= 0;

/** A row from column `left` on. */
export function drawRow(
  text: HistoryText,
  row: number,
  left: number,
  view: Pick<CopyView, 'selection' | 'pattern'>,
): string {
  const { selection, pattern } = view;
  const matches = pattern ? text.matches(pattern, row).filter(({ from, to }) => from.row <= row && row <= to.row) : [];
  const chosen = selection?.inRow(row);
  let line = '';
  let pen = '';
  let column = 0;
  text.cells(row).forEach((cell, index) => {
    const place = { row, cell: index };
    let { style } = cell;
    if (chosen && holds(chosen, place)) style = SELECTED;
    else if (matches.some((match) => holds(match, place))) style = MATCHED;
    if (column >= left) {
      line += (style === pen ? '' : RESET_PEN + style) + cell.text;
      pen = style;
    } else if (column + cell.width > left) line += ' ';
    column += cell.width;
  });
  return line;
}

export function drawCopyMode(view: CopyView, { cols, rows }: Size): Pick<Screen, 'lines' | 'cursor'> {
  const { pager, prompt, hint, older } = view;
  const lines = Array.from({ length: rows }, () => '');
  let cursor = { x: 0, y: 0, visible: false, shape: 0 };
  if (pager) {
    const column = pager.text.column(pager.cursor);
    // A session that is wider than its tile is shown from wherever keeps the cursor in view.
    const left = column < cols ? 0 : column - Math.floor(cols / 2);
    for (let y = 0; y < pager.height; y++) lines[y] = drawRow(pager.text, pager.top + y, left, view);
    cursor = { ...cursor, x: column - left, y: pager.cursor.row - pager.top, visible: true };
  }
  const position = pager ? ` ${older + pager.cursor.row + 1}/${older + pager.text.lastRow + 1}` : '';
  if (prompt) {
    lines[rows - 1] = plainBar(pad(prompt.shown, cols));
    cursor = { ...cursor, x: Math.min(textWidth(prompt.shown), cols - 1), y: rows - 1 };
  } else if (rows > 1) lines[rows - 1] = focusBar(pad(` copy${position}  ${hint}`, cols));
  return { lines, cursor };
}
