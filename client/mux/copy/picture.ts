// Draws copy mode: a window on the history with its matches and selection, above a status line.
import type { Size } from '../../../protocol/fields';
import type { Screen } from '../../../protocol/screen';
import { CSI } from '../../../terminal/codes';
import { lineOf, pad } from '../../../terminal/paint/line';
import { withoutTabs } from '../../../terminal/paint/tabs';
import { textWidth } from '../../../terminal/width';
import type { LineEditor } from '../line-editor';
import { focusBar, plainBar } from '../styles';
import type { Pager } from './pager';
import type { Selected } from './selection';
import { paintedText } from './tabs';
import { type HistoryText, holds } from './text';

const SELECTED = `${CSI}7m`;
const MATCHED = `${CSI}30;43m`;

export interface CopyView {
  pager: Pager | undefined;
  prompt: LineEditor | undefined;
  selection: Selected | undefined;
  pattern: RegExp | undefined;
  hint: string;
  /** The number of rows above the pager's that have not been loaded yet. */
  older: number;
}

/** Draws one row from column `left` on, with its matches and selection. */
export function drawHistoryRow(
  text: HistoryText,
  row: number,
  left: number,
  { selection, pattern }: Pick<CopyView, 'selection' | 'pattern'>,
): string {
  const matches = pattern ? text.matches(pattern, row).filter(({ from, to }) => from.row <= row && row <= to.row) : [];
  const chosen = selection?.inRow(row);
  let column = 0;
  const cells = text.cells(row).flatMap((each, index) => {
    const cell = { ...each, text: paintedText(each), style: withoutTabs(each.style) };
    const [place, start] = [{ row, cell: index }, column];
    column += cell.width;
    // A wide character or a tab that the left edge cuts leaves blanks.
    if (start < left) return column > left ? { text: ' '.repeat(column - left), width: column - left, style: '' } : [];
    if (chosen && holds(chosen, place)) return { ...cell, style: SELECTED };
    return matches.some((match) => holds(match, place)) ? { ...cell, style: MATCHED } : cell;
  });
  return lineOf(cells);
}

export function drawCopyMode(view: CopyView, { cols, rows }: Size): Pick<Screen, 'lines' | 'cursor'> {
  const { pager, prompt, hint, older } = view;
  const lines = Array.from({ length: rows }, () => '');
  let cursor = { x: 0, y: 0, visible: false, shape: 0 };
  if (pager) {
    const column = pager.text.column(pager.cursor);
    // A session that is wider than its tile is shown from wherever keeps the cursor in view.
    const left = column < cols ? 0 : column - Math.floor(cols / 2);
    for (let y = 0; y < pager.height; y++) lines[y] = drawHistoryRow(pager.text, pager.top + y, left, view);
    cursor = { ...cursor, x: column - left, y: pager.cursor.row - pager.top, visible: true };
  }
  const position = pager ? ` ${older + pager.cursor.row + 1}/${older + pager.text.lastRow + 1}` : '';
  if (prompt) {
    lines[rows - 1] = plainBar(pad(prompt.shown, cols));
    cursor = { ...cursor, x: Math.min(textWidth(prompt.shown), cols - 1), y: rows - 1 };
  } else if (rows > 1) lines[rows - 1] = focusBar(pad(` copy${position}  ${hint}`, cols));
  return { lines, cursor };
}
