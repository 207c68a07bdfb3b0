// History and the active screen as text, a row each.
import { toText } from '../../protocol/bytes';
import type { Point } from '../../protocol/fields';
import { ByteQueue } from '../byte-queue';
import { CSI, RESET_PEN } from '../codes';
import { textWidth } from '../width';
import type { Emulator } from './emulator';
import type { Grid } from './grid';
import { NEWLINE } from './history';
import { drawCells, isWide, joins, textEnd } from './row';

export interface Lines {
  /** Trailing blanks are trimmed, except from a row that the next continues, where they are part of the text. */
  lines: string[];
  /** The indexes of rows that continue the one above. */
  wrapped: number[];
  cursor: Point;
}

const STYLE = /\x1b\[[\d;:]*m/g;
const OTHER_SEQUENCE = /\x1b\[\d*(?:[XCK]|"q)|\x1b\]8;[^\x1b]*\x1b\\/g;

export function readLines(emulator: Emulator, options: { history: boolean; ansi: boolean }): Lines {
  const { grid } = emulator;
  const { cols, rows } = grid.terminal;
  const styled = (text: string) => (options.ansi ? text : text.replace(STYLE, ''));
  const history = options.history && grid.screen === 'normal' ? emulator.history : undefined;
  const drawn = history?.draw();
  const lines: string[] = [];
  const wrapped: number[] = [];
  const add = (text: string, continues: boolean) => {
    if (continues) wrapped.push(lines.length);
    lines.push(text);
  };
  for (const line of drawn ? styled(toText(drawn).replace(OTHER_SEQUENCE, '')).split(NEWLINE) : []) {
    for (const [index, row] of wrap(line, cols).entries()) add(row, index > 0);
  }
  const top = lines.length;
  add(styled(rowText(grid, 0)), top > 0 && joins(history?.edge ?? 'closed', grid.row(0)));
  for (let y = 1; y < rows; y++) add(styled(rowText(grid, y)), grid.row(y).wrapped);
  const continuing = new Set(wrapped);
  const { x, y } = grid.buffer();
  return {
    lines: lines.map((line, index) => (continuing.has(index + 1) ? line : trimBlanks(line))),
    wrapped,
    cursor: { x: Math.min(x, cols - 1), y: top + y },
  };
}

function rowText(grid: Grid, y: number): string {
  const { cols, rows } = grid.terminal;
  const row = grid.row(y);
  const next = y + 1 < rows ? grid.row(y + 1) : undefined;
  const end = textEnd(row, cols);
  const padded = next?.wrapped && !(end === cols - 1 && isWide(next, 0));
  const out = new ByteQueue();
  drawCells(out, row, 0, padded ? cols : end, 'styled');
  return toText(out.view());
}

/** Cuts a line into rows. Each SGR sequence in it sets the whole pen, so the last one is all that a new row needs. */
function wrap(line: string, cols: number): string[] {
  const text = line.replace(STYLE, '');
  if ((/^[ -~]*$/.test(text) ? text.length : textWidth(text)) <= cols) return [line];
  const rows: string[] = [];
  let row = '';
  let width = 0;
  let pen = RESET_PEN;
  let rowPen = RESET_PEN;
  for (const [token] of line.matchAll(/\x1b\[[\d;:]*m|./gsu)) {
    if (token.startsWith(CSI)) {
      pen = token;
      continue;
    }
    const cells = textWidth(token);
    if (width + cells > cols) {
      rows.push(rowPen === RESET_PEN ? row : row + RESET_PEN);
      [row, width, rowPen] = ['', 0, RESET_PEN];
    }
    row += pen === rowPen ? token : pen + token;
    rowPen = pen;
    width += cells;
  }
  return [...rows, rowPen === RESET_PEN ? row : row + RESET_PEN];
}

function trimBlanks(row: string): string {
  let end = row.length;
  for (;;) {
    while (row[end - 1] === ' ') end--;
    const lastStyle = row.lastIndexOf(CSI, end - 1);
    if (end === 0 || lastStyle < 0) return row.slice(0, end);
    if (row.indexOf('m', lastStyle) < end - 1) {
      return row.slice(0, end) + (row.startsWith(RESET_PEN, lastStyle) ? '' : RESET_PEN);
    }
    end = lastStyle;
  }
}
