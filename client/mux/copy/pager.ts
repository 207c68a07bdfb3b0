// A cursor and a window on a session's history, moved by the keys of vi.
import { toBracket, toParagraph } from './jumps';
import type { CellPosition, HistoryText } from './text';

type Motion = (pager: Pager, count: number | undefined) => void;

const times =
  (once: (pager: Pager) => void): Motion =>
  (pager, count = 1) => {
    for (let done = 0; done < count; done++) once(pager);
  };

const word = (by: 1 | -1, edge: 'start' | 'end', big: boolean) =>
  times((pager) => pager.moveTo(pager.text.word(pager.cursor, by, edge, big)));

const toCell = (cell: (pager: Pager, count: number) => number): Motion => {
  return (pager, count = 1) => pager.moveTo({ row: pager.cursor.row, cell: cell(pager, count) });
};

const scroll = (rows: (height: number) => number): Motion => {
  return (pager, count = 1) => pager.scroll(count * rows(pager.height));
};

const half = (height: number) => Math.ceil(height / 2);

const MOTIONS: [keys: string[], motion: Motion][] = [
  [['j', 'Down', 'C-n'], (pager, count = 1) => pager.toRow(pager.cursor.row + count)],
  [['k', 'Up', 'C-p'], (pager, count = 1) => pager.toRow(pager.cursor.row - count)],
  [['h', 'Left', 'Backspace'], toCell(({ cursor }, count) => Math.max(cursor.cell - count, 0))],
  [['l', 'Right'], toCell(({ cursor }, count) => cursor.cell + count)],
  [['0'], toCell(() => 0)],
  [['^'], toCell(({ text, cursor }) => text.firstCell(cursor.row))],
  [['$'], toCell(({ text, cursor }) => text.lastCell(cursor.row))],
  [['w'], word(1, 'start', false)],
  [['W'], word(1, 'start', true)],
  [['e'], word(1, 'end', false)],
  [['E'], word(1, 'end', true)],
  [['b'], word(-1, 'start', false)],
  [['B'], word(-1, 'start', true)],
  [['}'], times((pager) => pager.moveTo(toParagraph(pager.text, pager.cursor, 1)))],
  [['{'], times((pager) => pager.moveTo(toParagraph(pager.text, pager.cursor, -1)))],
  [['%'], (pager) => pager.jumpTo(toBracket(pager.text, pager.cursor))],
  [['z'], (pager) => pager.centre()],
  [['C-e', 'J', 'C-Down'], scroll(() => 1)],
  [['C-y', 'K', 'C-Up'], scroll(() => -1)],
  [['d', 'C-d'], scroll(half)],
  [['u', 'C-u'], scroll((height) => -half(height))],
  [['C-f', 'PageDown'], scroll((height) => height)],
  [['C-b', 'PageUp'], scroll((height) => -height)],
  [['g', '<', 'Home'], (pager, count = 1) => pager.moveTo({ row: count - 1, cell: 0 })],
  [['G', '>', 'End'], (pager, count = Infinity) => pager.moveTo({ row: count - 1, cell: 0 })],
  [['H'], (pager) => pager.toRow(pager.top)],
  [['M'], (pager) => pager.toRow(pager.top + half(pager.height) - 1)],
  [['L'], (pager) => pager.toRow(pager.top + pager.height - 1)],
];

const clamp = (value: number, least: number, most: number) => Math.max(least, Math.min(value, most));

export class Pager {
  cursor: CellPosition = { row: 0, cell: 0 };
  /** The first row in the window. */
  top = 0;
  /** The column that the cursor returns to after a shorter row. */
  wantedColumn = 0;

  /** The cursor's row starts at the bottom of the window. */
  constructor(
    readonly text: HistoryText,
    public height: number,
    cursor: CellPosition,
  ) {
    this.moveTo(cursor);
  }

  /** Returns false for a key that is no motion. */
  move(key: string, count?: number): boolean {
    const motion = MOTIONS.find(([keys]) => keys.includes(key))?.[1];
    motion?.(this, count);
    return motion !== undefined;
  }

  resize(height: number): void {
    this.height = height;
    this.toRow(this.cursor.row);
  }

  moveTo({ row, cell }: CellPosition): void {
    this.wantedColumn = this.text.column({ row: clamp(row, 0, this.text.lastRow), cell: Math.max(cell, 0) });
    this.toRow(row);
    this.wantedColumn = this.text.column(this.cursor);
  }

  /** As `moveTo`, but a place out of sight comes to the middle of the window. */
  jumpTo(place: CellPosition): void {
    if (place.row < this.top || place.row >= this.top + this.height) this.top = place.row - half(this.height) + 1;
    this.moveTo(place);
  }

  centre(): void {
    this.top = this.cursor.row - half(this.height) + 1;
    this.toRow(this.cursor.row);
  }

  toRow(wanted: number): void {
    const { text, height } = this;
    const row = clamp(wanted, 0, text.lastRow);
    this.cursor = { row, cell: Math.min(text.cellAt(row, this.wantedColumn).cell, text.lastCell(row)) };
    this.top = clamp(clamp(this.top, row - height + 1, row), 0, text.lastRow - height + 1);
  }

  /** Moves the window, and the cursor with it. */
  scroll(rows: number): void {
    this.top += rows;
    this.toRow(this.cursor.row + rows);
  }
}
