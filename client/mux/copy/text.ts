// A session's history as copy mode moves through it: rows of cells, of which some continue the row above.

import { ignoringErrors } from '../../../protocol/failure';
import { type Cell, cellsOf, unstyled } from '../../../terminal/paint/line';
import { tabPartIn } from '../../../terminal/paint/tabs';
import { joinTabs } from './tabs';

/** A row of the history, and the index of a cell in it. */
export interface CellPosition {
  row: number;
  cell: number;
}

/** From one cell to another, both included. */
export interface Range {
  from: CellPosition;
  to: CellPosition;
}

export const compare = (a: CellPosition, b: CellPosition) => a.row - b.row || a.cell - b.cell;

/** What a double-click selects: a URL, or a word that may be a path or an address, without the punctuation after it. */
const CLICKED_WORD =
  /[a-z][a-z+]{0,15}:\/\/[^\s<>"'`()[\]]*[^\s<>"'`()[\].,:;!?]|(?:\.{0,2}[\p{L}\p{M}\p{N}_~@+/-])+/gu;

export const holds = ({ from, to }: Range, place: CellPosition) => compare(from, place) <= 0 && compare(place, to) <= 0;

/** 0 for a blank, 1 for a word character, and 2 for punctuation. */
function classOf(cell: Cell | undefined): number {
  if (!cell || /^[ \t]*$/.test(cell.text)) return 0;
  return /[\p{L}\p{N}_]/u.test(cell.text) ? 1 : 2;
}

/** Matches the typed text literally or as a regular expression. Case is ignored unless the text has a capital. */
export function searchPattern(typed: string): RegExp {
  const literal = typed.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const flags = typed === typed.toLowerCase() ? 'gi' : 'g';
  return (
    ignoringErrors(() => new RegExp(`${literal}|${new RegExp(typed).source}`, flags)) ?? new RegExp(literal, flags)
  );
}

export class HistoryText {
  private continues: Set<number>;
  /** A cache, since motions ask for the same row again and again. */
  private recent: { row: number; cells: Cell[] } | undefined;
  /** A cache, since one wrapped line can fill the window, and each of its rows asks for the line's matches. */
  private searched: { pattern: RegExp; row: number; matches: Range[] } | undefined;

  constructor(
    private lines: string[],
    wrapped: number[],
  ) {
    this.continues = new Set(wrapped);
  }

  /** Adds older rows at the top, which shifts every row number. */
  prepend(lines: string[], wrapped: number[]): void {
    this.continues = new Set([...wrapped, ...Array.from(this.continues, (row) => row + lines.length)]);
    this.lines = lines.concat(this.lines);
    this.recent = this.searched = undefined;
  }

  get lastRow(): number {
    return Math.max(this.lines.length - 1, 0);
  }

  cells(row: number): Cell[] {
    if (this.recent?.row !== row) this.recent = { row, cells: this.readCells(row) };
    return this.recent.cells;
  }

  private readCells(row: number): Cell[] {
    const columns = (each: number) => cellsOf(this.lines[each] ?? '');
    if (!tabPartIn(this.lines[row] ?? '')) return columns(row);
    return joinTabs(columns(row), {
      before: () => (this.continues.has(row) ? columns(row - 1).at(-1) : undefined),
      after: () => (this.continues.has(row + 1) ? columns(row + 1)[0] : undefined),
    });
  }

  /** Empty past the end of its row. */
  at({ row, cell }: CellPosition): string {
    return this.cells(row)[cell]?.text ?? '';
  }

  /** Past the end of a row, each cell is one column. */
  column({ row, cell }: CellPosition): number {
    const before = this.cells(row).slice(0, cell);
    return before.reduce((sum, { width }) => sum + width, cell - before.length);
  }

  cellAt(row: number, column: number): CellPosition {
    const cells = this.cells(row);
    let [cell, left] = [0, column];
    for (; cell < cells.length && left >= (cells[cell] as Cell).width; cell++) left -= (cells[cell] as Cell).width;
    return { row, cell: cell < cells.length ? cell : cell + left };
  }

  /** The word at this cell, or else the next word in the row, with its start. */
  wordAt({ row, cell }: CellPosition): { word: string; start: CellPosition } | undefined {
    const cells = this.cells(row);
    let from = cells.findIndex((each, index) => index >= cell && classOf(each) === 1);
    if (from < 0) return undefined;
    let to = from;
    while (classOf(cells[from - 1]) === 1) from--;
    while (classOf(cells[to + 1]) === 1) to++;
    return { word: this.slice({ from: { row, cell: from }, to: { row, cell: to } }), start: { row, cell: from } };
  }

  /** What a double-click on this cell selects. It may span the rows of a line that wrapped. */
  clickedWord(place: CellPosition): Range {
    return this.matches(CLICKED_WORD, place.row).find((word) => holds(word, place)) ?? { from: place, to: place };
  }

  /** The last cell that is not blank, or 0. */
  lastCell(row: number): number {
    return Math.max(this.cells(row).findLastIndex(classOf), 0);
  }

  firstCell(row: number): number {
    return Math.max(this.cells(row).findIndex(classOf), 0);
  }

  /** The whole of the lines that these rows are part of. */
  wholeLines(first: number, last: number): Range {
    let [from, to] = [first, last];
    while (from > 0 && this.continues.has(from)) from--;
    while (to < this.lastRow && this.continues.has(to + 1)) to++;
    return { from: { row: from, cell: 0 }, to: { row: to, cell: Infinity } };
  }

  /** A line that wrapped comes out as one line. */
  slice({ from, to }: Range): string {
    let text = '';
    for (let row = from.row; row <= to.row; row++) {
      const cells = this.cells(row).slice(row === from.row ? from.cell : 0, row === to.row ? to.cell + 1 : undefined);
      const part = cells.map((cell) => cell.text).join('');
      text += row < to.row && !this.continues.has(row + 1) ? `${part}\n` : part;
    }
    return text;
  }

  /** The next start or end of a word in that direction. `big` words are separated only by blanks. */
  word(start: CellPosition, by: 1 | -1, edge: 'start' | 'end', big: boolean): CellPosition {
    const kind = (place: CellPosition | undefined) =>
      Math.min(classOf(place && this.cells(place.row)[place.cell]), big ? 1 : 2);
    let last = start;
    for (let place = this.step(start, by); place; place = this.step(place, by)) {
      if (kind(place) === 0) continue;
      if (kind(this.step(place, edge === 'start' ? -1 : 1)) !== kind(place)) return place;
      last = place;
    }
    return last;
  }

  /** The matches in the line that this row is part of. */
  matches(pattern: RegExp, row: number): Range[] {
    const { from, to } = this.wholeLines(row, row);
    if (this.searched?.pattern !== pattern || this.searched.row !== from.row) {
      const rows = Array.from({ length: to.row - from.row + 1 }, (_, index) => from.row + index);
      this.searched = { pattern, row: from.row, matches: this.search(pattern, rows) };
    }
    return this.searched.matches;
  }

  private search(pattern: RegExp, rows: number[]): Range[] {
    const line = rows.map((each) => this.lines[each] ?? '').join('');
    const hasTabs = tabPartIn(line) || line.includes('\t');
    if (!hasTabs && unstyled(line).trimEnd().search(pattern) < 0) return [];
    const places: CellPosition[] = [];
    let text = '';
    for (const each of rows) {
      this.cells(each).forEach((cell, index) => {
        text += cell.text;
        while (places.length < text.length) places.push({ row: each, cell: index });
      });
    }
    return [...text.trimEnd().matchAll(pattern)].flatMap(({ 0: found, index }) =>
      found ? { from: places[index] as CellPosition, to: places[index + found.length - 1] as CellPosition } : [],
    );
  }

  /** The nearest match after or before `start`. The search wraps around at either end. */
  find(pattern: RegExp, start: CellPosition, by: 1 | -1): CellPosition | undefined {
    const count = this.lastRow + 1;
    for (let distance = 0; distance <= count; ) {
      const row = (start.row + by * distance + count) % count;
      const starts = this.matches(pattern, row).map(({ from }) => from);
      const ahead = distance > 0 ? starts : starts.filter((place) => by * compare(place, start) > 0);
      if (ahead.length > 0) return ahead.at(by > 0 ? 0 : -1);
      const { from, to } = this.wholeLines(row, row);
      distance += 1 + (by > 0 ? to.row - row : row - from.row);
    }
    return undefined;
  }

  /** The adjacent cell. Each line ends in one blank cell, which separates its last word from the next line's first. */
  step({ row, cell }: CellPosition, by: 1 | -1): CellPosition | undefined {
    const end = (each: number) =>
      this.continues.has(each + 1) ? this.cells(each).length - 1 : this.lastCell(each) + 1;
    if (by < 0 && cell > 0) return { row, cell: cell - 1 };
    if (by < 0) return row > 0 ? { row: row - 1, cell: end(row - 1) } : undefined;
    if (cell < end(row)) return { row, cell: cell + 1 };
    return row < this.lastRow ? { row: row + 1, cell: 0 } : undefined;
  }
}
