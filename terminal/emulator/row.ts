// A row of cells, and the bytes that draw it. Those start and end with the default pen and no open link.
import { toBytes, toText } from '../../protocol/bytes';
import { ByteQueue } from '../byte-queue';
import { CLOSE_LINK, CSI, LINK, OSC, RESET_PEN, SPACE, ST, TAB } from '../codes';
import { isTabPart, MARGIN_TAB, tabPart, toTabStop } from '../paint/tabs';
import { COLOUR, PROTECTED, sgrOf } from '../pen';
import { hasUnsureWidth, isUnsureCharacter } from '../width';
import { drawMark, NO_MARKS, type PromptMark } from './prompt-marks';

/** Numbers in a cell: its content, then the pen's `fg` and `bg`. */
export const CELL = 3;

// A cell's content. An erased cell has a width of 1 and no text; the right half of a wide character has neither.
const CODE_POINT = 0x1fffff;
const COMBINED = 0x200000;
const TEXT = CODE_POINT | COMBINED;
export const WIDTH_SHIFT = 22;
const ERASED_CELL = 1 << WIDTH_SHIFT;
const SPACE_CELL = ERASED_CELL | SPACE;

/** In a cell's `bg`: the row's `extras` has an entry for this cell. */
export const HAS_EXTRAS = 1 << 28;

/** In a cell's `bg`: the program reached this cell by an absolute move; see placement.ts. */
export const PLACED = 1 << 31;

export interface Extras {
  underline: number;
  link: string;
}

export interface Row {
  /** The same for as long as the row exists, wherever it moves. */
  id: object;
  cells: Uint32Array;
  combined: Record<number, string | undefined>;
  extras: Record<number, Extras | undefined>;
  /** Whether it continues the row above. */
  wrapped: boolean;
  marks: readonly PromptMark[];
}

/**
 * How a drawn row ends. `closed`: it does not wrap. `full`: it wraps at the last column. `gap`: it wraps one column
 * early, because a wide character did not fit.
 */
export type Edge = 'closed' | 'full' | 'gap';

const NO_EXTRAS: Extras = { underline: 0, link: '' };

export function isWide({ cells }: Row, x: number): boolean {
  return (cells[x * CELL] ?? 0) >> WIDTH_SHIFT === 2 && cells[(x + 1) * CELL] === 0;
}

/** Whether `row`, drawn straight after a row with this edge, wraps by itself to where it belongs. */
export function joins(edge: Edge, row: Row): boolean {
  return row.wrapped && (edge === 'full' || (edge === 'gap' && isWide(row, 0)));
}

/** Whether it has no text, no colour and no mark. */
export function isBlank(row: Row): boolean {
  const { cells } = row;
  if (row.marks.length > 0) return false;
  for (let x = 0; x * CELL < cells.length; x++)
    if ((cells[x * CELL] as number) & TEXT || background(row, x)) return false;
  return true;
}

function isUnsureCell({ cells, combined }: Row, x: number): boolean {
  const content = cells[x * CELL] as number;
  return content & COMBINED ? hasUnsureWidth(combined[x] ?? '') : isUnsureCharacter(content & CODE_POINT);
}

/** Whether a character before column `x` has a width that varies between terminals. */
export function isUnsureColumn(row: Row, x: number): boolean {
  for (let at = 0; at < x; at++) if (isUnsureCell(row, at)) return true;
  return false;
}

export function isPlaced({ cells }: Row, x: number): boolean {
  return ((cells[x * CELL + 2] as number) & PLACED) !== 0;
}

/** The column after the last cell that has text. */
export function textEnd(row: Row, cols: number): number {
  const { cells } = row;
  let end = cols;
  while (end > 0 && ((cells[(end - 1) * CELL] as number) & TEXT) === 0) end--;
  return end > 0 && end < cols && isWide(row, end - 1) ? end + 1 : end;
}

/** Draws a row from its first column, so that a terminal wraps it as the emulator did. */
export function drawRow(out: ByteQueue, row: Row, cols: number, next?: Row): Edge {
  const end = textEnd(row, cols);
  if (next?.wrapped) {
    const gap = end === cols - 1 && isWide(next, 0) && background(row, end) === background(next, 0);
    drawCells(out, row, 0, gap ? end : cols, 'tabbed', row.marks);
    return gap ? 'gap' : 'full';
  }
  const drawn = row.wrapped ? Math.max(end, 1) : end;
  drawCells(out, row, 0, drawn, 'tabbed', row.marks);
  drawErased(out, row, drawn, cols);
  return 'closed';
}

/** Colours the cells after the text by erasing, since spaces there would be copied and reflowed as text. */
function drawErased(out: ByteQueue, row: Row, from: number, cols: number): void {
  // A wrap that scrolls fills the new row with the colour of the character that wrapped.
  const filled = row.wrapped && background(row, 0) !== 0;
  let sequences = '';
  for (let x = from; x < cols; ) {
    const bg = background(row, x);
    const start = x;
    while (x < cols && background(row, x) === bg) x++;
    if (x === cols && bg === 0 && !filled) break;
    sequences += sgrOf({ fg: 0, bg, underline: 0 }) + (x < cols ? `${CSI}${x - start}X${CSI}${x - start}C` : `${CSI}K`);
  }
  if (sequences) pushText(out, sequences + RESET_PEN);
}

/** Gives the gap before a wide character that has wrapped the colour of that character, as printing it would. */
export function colourGap(row: Row, cols: number, next: Row): void {
  if (next.wrapped && isWide(next, 0) && textEnd(row, cols) === cols - 1)
    row.cells[(cols - 1) * CELL + 2] = background(next, 0);
}

function background({ cells }: Row, x: number): number {
  return (cells[x * CELL + 2] as number) & COLOUR;
}

/** Makes the cells from `from` up to `to` a tab, unless one of them shows something. */
export function putTab(cells: Uint32Array, from: number, to: number): void {
  for (let x = from; x < to; x++) if (!showsNothing(cells, x)) return;
  for (let x = from; x < to; x++) {
    cells[x * CELL] = SPACE_CELL;
    cells[x * CELL + 1] = tabPart(x - from, to - from);
    cells[x * CELL + 2] = (cells[x * CELL + 2] as number) & (COLOUR | PLACED);
  }
}

/** A plain space counts, since drawing a row turns its erased cells into spaces. */
export function showsNothing(cells: Uint32Array, x: number): boolean {
  const [content, fg] = [cells[x * CELL], cells[x * CELL + 1] as number];
  if (content === ERASED_CELL) return true;
  return (
    content === SPACE_CELL && (fg === 0 || isTabPart(fg)) && !((cells[x * CELL + 2] as number) & ~(COLOUR | PLACED))
  );
}

/** The width of the tab that begins at `x`, if a real tab would draw it the same. Otherwise 0. */
function realTabWidth({ cells, wrapped }: Row, x: number): number {
  const width = toTabStop(x);
  if (wrapped || (x + width) * CELL >= cells.length) return 0;
  for (let at = x; at < x + width; at++) {
    const plain = cells[at * CELL] === SPACE_CELL && ((cells[at * CELL + 2] as number) & ~PLACED) === 0;
    if (!plain || cells[at * CELL + 1] !== tabPart(at - x, width)) return 0;
  }
  return width;
}

/**
 * What is drawn besides text and SGR sequences, which are all of `styled`. `linked` adds links. `verbatim` adds the parts
 * of tabs; see paint/tabs.ts. `exact` adds both, with protection and the columns of placed text. `tabbed` is `exact` with real
 * tabs, for a blank row and the default tab stops.
 */
type Detail = 'styled' | 'linked' | 'verbatim' | 'exact' | 'tabbed';

/** Draws exactly the columns from `from` up to `to`. Erased cells and halves of wide characters become spaces. */
export function drawCells(out: ByteQueue, row: Row, from: number, to: number, detail: Detail, marks = NO_MARKS): void {
  const { cells } = row;
  const exact = detail === 'exact' || detail === 'tabbed';
  const linked = exact || detail === 'linked';
  const keepsTabs = exact || detail === 'verbatim';
  let fg = 0;
  let bg = 0;
  let extras = NO_EXTRAS;
  out.reserve(to - from);
  let marked = 0;
  let unsure = false;
  let everUnsure = false;
  for (let x = from; x < to; x++) {
    // Before the first character of a wrapped row, the cursor is still on the row above.
    while (marked < marks.length && (marks[marked] as PromptMark).x <= x && (x > 0 || !row.wrapped)) {
      pushText(out, drawMark(marks[marked++] as PromptMark));
      out.reserve(to - x);
    }
    if (unsure && isPlaced(row, x)) {
      unsure = false;
      pushText(out, `${CSI}${x + 1}G`);
      out.reserve(to - x);
    }
    const content = cells[x * CELL] as number;
    const wide = content >> WIDTH_SHIFT === 2;
    const blank = (content & TEXT) === 0 || (wide && (x + 1 === to || !isWide(row, x)));
    let cellFg = blank ? 0 : (cells[x * CELL + 1] as number);
    let tabWidth = 0;
    if (isTabPart(cellFg)) {
      if (detail === 'tabbed' && !everUnsure) tabWidth = realTabWidth(row, x);
      if (tabWidth > 0 || !keepsTabs) cellFg = 0;
    }
    const cellBg = (cells[x * CELL + 2] as number) & (blank ? COLOUR : ~PLACED);
    const cellExtras = cellBg & HAS_EXTRAS ? (row.extras[x] ?? NO_EXTRAS) : NO_EXTRAS;
    if (cellFg !== fg || cellBg !== bg || cellExtras !== extras) {
      const restyled =
        cellFg !== fg || (cellBg ^ bg) & ~(HAS_EXTRAS | PROTECTED) || cellExtras.underline !== extras.underline;
      if (restyled) pushText(out, sgrOf({ fg: cellFg, bg: cellBg, underline: cellExtras.underline }));
      if (exact) pushText(out, protectionChange(bg, cellBg));
      if (linked) pushText(out, linkChange(extras.link, cellExtras.link));
      fg = cellFg;
      bg = cellBg;
      extras = cellExtras;
      out.reserve(to - x);
    }
    if (tabWidth > 0) {
      out.buffer[out.end++] = TAB;
      x += tabWidth - 1;
    } else if (blank || (content & TEXT) < 0x80) {
      out.buffer[out.end++] = blank ? SPACE : content & TEXT;
    } else {
      if (content & COMBINED) out.push(toBytes((row.combined[x] ?? ' ').replaceAll('\t', keepsTabs ? MARGIN_TAB : '')));
      else pushCodePoint(out, content & CODE_POINT);
      // Skip this for a continuation row, which is at other columns in a terminal of another width.
      unsure ||= exact && !row.wrapped && isUnsureCell(row, x);
      everUnsure ||= unsure;
      if (wide) x++;
      out.reserve(to - x);
    }
  }
  if (fg || bg & ~(HAS_EXTRAS | PROTECTED) || extras.underline) pushText(out, RESET_PEN);
  if (exact) pushText(out, protectionChange(bg, 0));
  if (linked) pushText(out, linkChange(extras.link, ''));
  while (marked < marks.length) pushText(out, drawMark(marks[marked++] as PromptMark));
}

/** Redraws the columns from `from` up to `to`, and erases those that were erased. The cursor moves along. */
export function restoreCells(row: Row, from: number, to: number): string {
  const isErased = (x: number) => ((row.cells[x * CELL] as number) & TEXT) === 0 && !isWide(row, x - 1);
  const out = new ByteQueue();
  for (let x = from; x < to; ) {
    const [start, erased, bg] = [x, isErased(x), background(row, x)];
    while (x < to && isErased(x) === erased && (!erased || background(row, x) === bg)) x++;
    if (!erased) drawCells(out, row, start, x, 'exact');
    else pushText(out, `${sgrOf({ fg: 0, bg, underline: 0 })}${CSI}${x - start}X${CSI}${x - start}C${RESET_PEN}`);
  }
  return toText(out.view());
}

/** Roughly how many bytes the row's links add when it is drawn. */
export function linkBytes({ cells, extras }: Row): number {
  let [total, open] = [0, ''];
  for (let x = 0; x * CELL < cells.length; x++) {
    const link = (cells[x * CELL + 2] as number) & HAS_EXTRAS ? (extras[x]?.link ?? '') : '';
    if (link !== open) total += link.length;
    open = link;
  }
  return total;
}

export function protectionChange(fromBg: number, toBg: number): string {
  return (fromBg ^ toBg) & PROTECTED ? `${CSI}${toBg & PROTECTED ? 1 : 0}"q` : '';
}

export function linkChange(from: string, to: string): string {
  return from === to ? '' : to ? `${OSC}${LINK};${to}${ST}` : CLOSE_LINK;
}

/** Faster than an encoder on the few characters of a sequence. */
export function pushText(out: ByteQueue, text: string): void {
  out.reserve(text.length);
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code >= 0x80) {
      out.push(toBytes(text.slice(at)));
      return;
    }
    out.buffer[out.end++] = code;
  }
}

function pushCodePoint(out: ByteQueue, codePoint: number): void {
  const following = codePoint < 0x800 ? 1 : codePoint < 0x10000 ? 2 : 3;
  out.reserve(1 + following);
  out.buffer[out.end++] = (0xff80 >> following) | (codePoint >> (6 * following));
  for (let left = following - 1; left >= 0; left--) out.buffer[out.end++] = 0x80 | ((codePoint >> (6 * left)) & 0x3f);
}
