// History and the active screen as text, a row each.
import { toText } from '../../protocol/bytes';
import type { Point } from '../../protocol/fields';
import { ByteQueue } from '../byte-queue';
import { CSI, RESET_PEN } from '../codes';
import { MARGIN_TAB, withoutTabs, withTabParts } from '../paint/tabs';
import { textWidth } from '../width';
import type { Emulator } from './emulator';
import type { Grid } from './grid';
import { NEWLINE } from './history';
import { drawCells, isWide, joins, type Row, textEnd } from './row';

export interface Lines {
  /** Trailing blanks are trimmed, except from a row that the next continues, and except in `verbatim` text. */
  lines: string[];
  /** The indexes of rows that continue the one above. */
  wrapped: number[];
  cursor: Point;
}

const STYLE = /\x1b\[[\d;:]*m/g;
const OTHER_SEQUENCE = /\x1b\[\d*(?:[XCKG]|"q)|\x1b\][^\x1b]*\x1b\\/g;

export interface LinesOptions {
  ansi: boolean;
  /**
   * With `ansi`, gives the text as it was printed, for copying. Lines keep their tabs, as paint/tabs.ts spells them, and their
   * trailing spaces. The alternate screen's trailing spaces are still trimmed, since programs pad their rows there.
   */
  verbatim?: boolean;
  /** The number of the first row of history to read. Without it, none is read. */
  from?: number;
  /** The number of the row after the last to read. If it is given, the screen is left out. */
  to?: number;
  /** The width at which history is wrapped, by default the screen's. */
  cols?: number;
  charactersMax?: number;
}

class Collector {
  readonly lines: string[] = [];
  readonly wrapped: number[] = [];
  characters = 0;

  constructor(private readonly trims: boolean) {}

  add(text: string, continues: boolean): void {
    if (continues) this.wrapped.push(this.lines.length);
    else this.endLine();
    this.lines.push(text);
    this.characters += text.length;
  }

  endLine(): void {
    const last = this.trims ? this.lines.pop() : undefined;
    if (last !== undefined) this.lines.push(trimBlanks(last));
  }
}

/**
 * Captures the emulator's state at once. Each step then converts one chunk of history, and the emulator may run
 * meanwhile. The result is undefined if the text exceeds `charactersMax`.
 */
export function readLines(emulator: Emulator, options: LinesOptions): Generator<void, Lines | undefined> {
  const { history, size } = emulator;
  const { from = history.end, to, cols = Math.max(size.cols, 2), charactersMax = Infinity, verbatim } = options;
  const styled = (text: string) => (options.ansi ? text : text.replace(STYLE, ''));
  const tabbed = verbatim ? (text: string) => withMarginTabs(withTabParts(text)) : withoutTabs;
  const chunks = history.text(from, to);
  const screen = to === undefined ? readScreen(emulator.grid, verbatim) : undefined;
  const trims = !verbatim || (screen !== undefined && emulator.grid.screen === 'alternate');
  const joined = screen && chunks.length > 0 && joins(history.edge, emulator.grid.row(0));
  // If the range starts inside a line, its first row continues a row that the reader may fetch later.
  const beginsInside = from > history.first;

  return (function* () {
    const out = new Collector(trims);
    // A chunk's last row may go on in the next chunk, and so is wrapped again with that.
    let unfinished: [text: string, continues: boolean] | undefined;
    for (const chunk of chunks) {
      const [rest = '', ...lines] = styled(tabbed(toText(chunk.bytes()).replace(OTHER_SEQUENCE, ''))).split(NEWLINE);
      const [before = '', continues = beginsInside] = unfinished ?? [];
      const rows =
        unfinished || rest ? wrap(before + rest, cols).map((row, at) => [row, at > 0 || continues] as const) : [];
      for (const line of lines) for (const [at, row] of wrap(line, cols).entries()) rows.push([row, at > 0]);
      unfinished = rows.pop() as typeof unfinished;
      for (const row of rows) out.add(...row);
      if (out.characters > charactersMax) return undefined;
      yield;
    }
    if (unfinished) out.add(...unfinished);
    const top = out.lines.length;
    for (const [y, row] of screen?.rows.entries() ?? []) out.add(styled(row.text), y === 0 ? !!joined : row.wrapped);
    if (screen) out.endLine();
    return { lines: out.lines, wrapped: out.wrapped, cursor: { x: screen?.x ?? 0, y: top + (screen?.y ?? 0) } };
  })();
}

/** In a line, every SGR sequence sets the whole pen. So a tab at the margin becomes a tab character, of no width. */
function withMarginTabs(text: string): string {
  return text.replaceAll(MARGIN_TAB, '\t');
}

function readScreen(grid: Grid, verbatim = false) {
  const { cols } = grid.terminal;
  const { x, y } = grid.buffer();
  const rows = grid
    .rows()
    .map((row, at, all) => ({ text: rowText(row, cols, all[at + 1], verbatim), wrapped: row.wrapped }));
  return { rows, x: Math.min(x, cols - 1), y };
}

function rowText(row: Row, cols: number, next: Row | undefined, verbatim: boolean): string {
  const end = textEnd(row, cols);
  const padded = next?.wrapped && !(end === cols - 1 && isWide(next, 0));
  const out = new ByteQueue();
  drawCells(out, row, 0, padded ? cols : end, verbatim ? 'verbatim' : 'styled');
  return withMarginTabs(toText(out.view()));
}

/** Cuts a line into rows. Each SGR sequence in it sets the whole pen, so the last one is all that a new row needs. */
function wrap(line: string, cols: number): string[] {
  const text = line.replace(STYLE, '');
  const ascii = /^[ -~]*$/.test(text);
  if ((ascii ? text.length : textWidth(text)) <= cols) return [line];
  if (ascii && text === line) return line.match(new RegExp(`.{1,${cols}}`, 'g')) as string[];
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
