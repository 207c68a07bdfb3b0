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
const OTHER_SEQUENCE = /\x1b\[\d*(?:[XCKG]|"q)|\x1b\][^\x1b]*\x1b\\/g;

export interface LinesOptions {
  ansi: boolean;
  /** The number of the first row of history to read. Without it, none is read. */
  from?: number;
  /** The number after the last. With it, the screen is left out. */
  to?: number;
  /** The width at which history is wrapped, by default the screen's. */
  cols?: number;
  charactersMax?: number;
}

class Collector {
  readonly lines: string[] = [];
  readonly wrapped: number[] = [];
  characters = 0;

  add(text: string, continues: boolean): void {
    if (continues) this.wrapped.push(this.lines.length);
    else this.endLine();
    this.lines.push(text);
    this.characters += text.length;
  }

  endLine(): void {
    const last = this.lines.pop();
    if (last !== undefined) this.lines.push(trimBlanks(last));
  }
}

/**
 * Takes all that it needs of the emulator at once. The steps then convert history, a chunk each, while the emulator
 * goes on. They end with undefined past `charactersMax`.
 */
export function readLines(emulator: Emulator, options: LinesOptions): Generator<void, Lines | undefined> {
  const { history, size } = emulator;
  const { from = history.end, to, cols = Math.max(size.cols, 2), charactersMax = Infinity } = options;
  const styled = (text: string) => (options.ansi ? text : text.replace(STYLE, ''));
  const chunks = history.text(from, to);
  const screen = to === undefined ? readScreen(emulator.grid) : undefined;
  const joined = screen && chunks.length > 0 && joins(history.edge, emulator.grid.row(0));
  // Where the rows begin inside a line, their first continues one that the reader may fetch later.
  const beginsInside = from > history.first;

  return (function* () {
    const out = new Collector();
    // A chunk's last row may go on in the next chunk, and so is wrapped again with that.
    let unfinished: [text: string, continues: boolean] | undefined;
    for (const chunk of chunks) {
      const [rest = '', ...lines] = styled(toText(chunk.bytes()).replace(OTHER_SEQUENCE, '')).split(NEWLINE);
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

function readScreen(grid: Grid) {
  const { cols, rows: length } = grid.terminal;
  const { x, y } = grid.buffer();
  const rows = Array.from({ length }, (_, row) => ({ text: rowText(grid, row), wrapped: grid.row(row).wrapped }));
  return { rows, x: Math.min(x, cols - 1), y };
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
