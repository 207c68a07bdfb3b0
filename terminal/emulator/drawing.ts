// The bytes that rebuild a grid in a blank terminal. They make up most of a snapshot, and are a grid's compact form.
import * as v from 'valibot';
import { NO_BYTES } from '../../protocol/bytes';
import * as field from '../../protocol/fields';
import { ByteQueue } from '../byte-queue';
import { CSI, moveTo, privateMode, RESET_PEN, SAVE_CURSOR, TAB_WIDTH } from '../codes';
import { COLOUR, sgrOf } from '../pen';
import { ANSI_MODE, MODE, type ScreenName } from '../state/state';
import { cellWidth } from '../width';
import { ASCII, CHARSET_SLOTS, type Cursor } from './cursor';
import type { Grid } from './grid';
import { NEWLINE } from './history';
import {
  drawCells,
  drawRow,
  type Edge,
  isPlaced,
  isUnsureColumn,
  isWide,
  joins,
  linkChange,
  protectionChange,
  pushText,
  type Row,
  textEnd,
} from './row';

export const Drawing = v.object({
  /** Draws the normal screen from the start of the cursor's row, then enters the alternate screen if it is active. */
  normal: field.bytes,
  /** Draws the alternate screen, tab stops, scroll region and cursor. It must come last, to preserve a pending wrap. */
  active: field.bytes,
  /** Whether the top row continues the last row of history. */
  joined: v.boolean(),
});
export type Drawing = v.InferOutput<typeof Drawing>;

export const BLANK: Drawing = { normal: NO_BYTES, active: NO_BYTES, joined: false };

const SHIFTS = ['\x0f', '\x0e', '\x1bn', '\x1bo'];

/** `edge` is how history ends, and `alternateMode` is the mode by which the alternate screen was entered. */
export function drawGrid(grid: Grid, edge: Edge, alternateMode: number): Drawing {
  const normal = new ByteQueue();
  const active = new ByteQueue();
  drawScreen(normal, grid, 'normal');
  if (grid.screen === 'normal') {
    pushText(normal, withCursor(grid.saved.normal, SAVE_CURSOR));
  } else {
    pushText(normal, enterAlternate(grid, alternateMode));
    drawScreen(active, grid, 'alternate');
    pushText(active, withCursor(grid.saved.alternate, SAVE_CURSOR));
  }
  pushText(active, tabStops(grid) + scrollRegion(grid));
  drawCursor(active, grid);
  return { normal: normal.view().slice(), active: active.view().slice(), joined: joins(edge, grid.row(0, 'normal')) };
}

/** Every row is drawn, blank or not, so that history above it scrolls all the way out. */
function drawScreen(out: ByteQueue, grid: Grid, screen: ScreenName): void {
  const rows = grid.rows(screen);
  for (const [y, row] of rows.entries()) {
    const next = rows[y + 1];
    if (drawRow(out, row, grid.terminal.cols, next) === 'closed' && next) pushText(out, NEWLINE);
  }
}

function enterAlternate(grid: Grid, mode: number): string {
  const saved = grid.saved.normal;
  const enter = privateMode(mode, true);
  const { x, y } = grid.buffer('normal');
  // Mode 1049 clears the screen, in the pen's background colour. The others may show what was there before.
  if (mode !== MODE.alternate) return `${withCursor(saved, SAVE_CURSOR)}${moveTo(x, y)}${enter}${CSI}H${CSI}J`;
  return `${withCursor(saved, SAVE_CURSOR + enter) || enter}${CSI}H${saved && saved.pen.bg & COLOUR ? `${CSI}J` : ''}`;
}

/** Runs `sequences` with the cursor in the given state, and then puts all but its position back to the defaults. */
function withCursor(cursor: Cursor | undefined, sequences: string): string {
  if (!cursor) return '';
  const { x, y, pen, origin, charsets, shift } = cursor;
  return [
    origin ? privateMode(MODE.origin, true) : '',
    moveTo(x, y) + penAndCharsets(cursor) + sequences,
    RESET_PEN + protectionChange(pen.bg, 0),
    ...CHARSET_SLOTS.map((slot, index) => (charsets[index] === ASCII ? '' : `\x1b${slot}${ASCII}`)),
    shift ? SHIFTS[0] : '',
    origin ? privateMode(MODE.origin, false) : '',
  ].join('');
}

function penAndCharsets({ pen, charsets, shift }: Cursor): string {
  const designations = CHARSET_SLOTS.map((slot, index) =>
    charsets[index] === ASCII ? '' : `\x1b${slot}${charsets[index]}`,
  );
  return sgrOf(pen) + protectionChange(0, pen.bg) + designations.join('') + (shift ? SHIFTS[shift] : '');
}

function tabStops(grid: Grid): string {
  const { tabs } = grid.buffer();
  const columns = Array.from({ length: grid.terminal.cols - 1 }, (_, x) => x + 1);
  if (columns.every((x) => Boolean(tabs[x]) === (x % TAB_WIDTH === 0))) return '';
  return `${CSI}3g${columns.map((x) => (tabs[x] ? `${CSI}${x + 1}G\x1bH` : '')).join('')}`;
}

function scrollRegion(grid: Grid): string {
  const { scrollTop, scrollBottom } = grid.buffer();
  return scrollTop === 0 && scrollBottom === grid.terminal.rows - 1
    ? ''
    : `${CSI}${scrollTop + 1};${scrollBottom + 1}r`;
}

/** Whether the cursor follows a character of uncertain width. Only reprinting the text then places it correctly. */
function reachedByText(row: Row, x: number, cols: number): boolean {
  return x <= textEnd(row, cols) && !isWide(row, x - 1) && isUnsureColumn(row, x);
}

/** No sequence sets a pending wrap or the character that REP repeats, so the last character is printed again. */
function drawCursor(out: ByteQueue, grid: Grid): void {
  const { cursor, repeatable, terminal } = grid;
  const { wraparoundMode, reverseWraparoundMode, insertMode } = terminal.modes;
  const row = grid.row(cursor.y);
  const pending = cursor.x >= terminal.cols;
  const back = repeatable ? cellWidth(repeatable) : pending ? (isWide(row, cursor.x - 2) ? 2 : 1) : 0;
  const modes = [
    wraparoundMode ? '' : privateMode(MODE.wrap, false),
    reverseWraparoundMode ? privateMode(MODE.reverseWrap, true) : '',
    terminal.options.convertEol ? `${CSI}${ANSI_MODE.newline}h` : '',
    cursor.origin ? privateMode(MODE.origin, true) : '',
  ];
  const x = cursor.x - back;
  const placed = back ? isPlaced(row, x) : grid.placement.cursorPlaced;
  const from = !placed && reachedByText(row, x, terminal.cols) ? 0 : x;
  pushText(out, modes.join('') + moveTo(from, cursor.y - (cursor.origin ? grid.buffer().scrollTop : 0)));
  drawCells(out, row, from, x, 'exact');
  if (pending && !repeatable) drawCells(out, row, x, cursor.x, 'exact');
  pushText(out, penAndCharsets(cursor) + linkChange('', grid.link));
  if (insertMode) pushText(out, `${repeatable ? `${CSI}${back}P` : ''}${CSI}${ANSI_MODE.insert}h`);
  if (repeatable) pushText(out, String.fromCodePoint(repeatable));
}
