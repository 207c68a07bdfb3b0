// A session's screens and history. The screens have a working form and a compact form, and either is built on demand:
//
//     Grid (xterm.js, up to 20 MB)   <->   Drawing (the bytes that redraw it)
//
// Changing the grid discards the drawing, and `compact` discards the grid.

import * as v from 'valibot';
import { toBytes, toText } from '../../protocol/bytes';
import { ignoringErrors } from '../../protocol/failure';
import type { Size } from '../../protocol/fields';
import { TAB } from '../codes';
import { withTabParts } from '../paint/tabs';
import { MODE, type TerminalState } from '../state/state';
import type { Packer } from './chunk';
import { BLANK, Drawing, drawGrid } from './drawing';
import { fastScroll } from './fast-scroll';
import { Grid } from './grid';
import { History, NEWLINE, PackedHistory, withoutNewline } from './history';
import { PulledRows, SavedPulledRows } from './pulled-rows';
import { reflow } from './reflow';
import { isBlank } from './row';

export const SavedEmulator = v.object({
  drawing: Drawing,
  history: PackedHistory,
  pulled: v.optional(SavedPulledRows),
});
export type SavedEmulator = v.InferOutput<typeof SavedEmulator>;

export interface EmulatorOptions {
  size: Size;
  /** Rows of history. */
  history: number;
  packer: Packer;
  state: TerminalState;
  saved?: SavedEmulator;
  fault(error: unknown): void;
}

export class Emulator {
  size: Size;
  private liveGrid: Grid | undefined;
  private drawn: Drawing | undefined;
  history!: History;
  pulled!: PulledRows;
  /** The log offset at which the bytes being written end. */
  private stamp = 0;

  constructor(private readonly options: EmulatorOptions) {
    this.size = options.size;
    this.load(options.saved);
  }

  /** Replaces the screens and the history by saved ones of the present size, or by empty ones. */
  load(saved?: SavedEmulator): void {
    this.liveGrid = undefined;
    this.drawn = saved?.drawing ?? BLANK;
    this.history = new History(this.options.history, this.options.packer, saved?.history);
    this.pulled = new PulledRows(saved?.pulled);
  }

  get hasGrid(): boolean {
    return this.liveGrid !== undefined;
  }

  /** Whether `compact` would free memory. */
  get expanded(): boolean {
    return this.hasGrid || this.history.expanded;
  }

  /** For reading only. Changes must go through `change`. */
  get grid(): Grid {
    this.liveGrid ??= this.buildGrid(this.drawing);
    return this.liveGrid;
  }

  get drawing(): Drawing {
    this.drawn ??= this.draw(this.grid);
    return this.drawn;
  }

  /** Rows that `action` scrolls out get this stamp; see scrollback.ts. */
  change(stamp: number, action: (grid: Grid) => void): void {
    const { grid } = this;
    this.stamp = stamp;
    this.drawn = undefined;
    try {
      action(grid);
    } catch (error) {
      // xterm.js does not recover from an exception, so a new grid starts from what can still be read of this one.
      this.drawn = ignoringErrors(() => this.draw(grid)) ?? this.drawBlank(this.size);
      this.liveGrid = undefined;
      this.options.fault(error);
    }
  }

  /** See fast-scroll.ts. */
  fastScroll(bytes: Uint8Array, stamp: number): number {
    const { grid } = this;
    this.drawn = undefined;
    return fastScroll(grid, this.history, bytes, stamp);
  }

  /** Only the screen, and as much history as could come back onto it, are laid out again. */
  resize(size: Size, stamp: number, keep: number): void {
    const untouched = this.drawing.active.length === 0;
    if (!untouched) this.drawn = this.resized(size, stamp, keep);
    this.liveGrid = undefined;
    this.size = size;
  }

  releaseGrid(): void {
    this.drawn = this.drawing;
    this.liveGrid = undefined;
  }

  /** Frees memory by one step. Call it until `expanded` is false. */
  compact(): void {
    if (this.hasGrid) this.releaseGrid();
    else this.history.compact();
  }

  private draw(grid: Grid): Drawing {
    return drawGrid(grid, this.history.edge, this.options.state.alternate || MODE.alternate);
  }

  private buildGrid({ normal, active, joined }: Drawing): Grid {
    const grid: Grid = new Grid(this.size, {
      scrolledOut: (row, next) => this.history.push(row, next, cols, this.stamp),
      historyErased: () => {
        this.history.clear();
        this.pulled = new PulledRows();
        this.history.erasedAt = this.stamp;
      },
    });
    const { cols } = grid.terminal;
    grid.write(normal);
    grid.write(active);
    if (joined) grid.continueHistory();
    return grid;
  }

  /** Unlike `BLANK`, this draws every row, and so scrolls history off the screen. */
  private drawBlank(size: Size): Drawing {
    return this.draw(new Grid(size, { scrollback: 0 }));
  }

  /** If xterm.js fails, the old screen goes into history and the new one is blank, so that no text is lost. */
  private resized(size: Size, stamp: number, keep: number): Drawing {
    const { history } = this;
    const { edge, uneven } = history;
    const newest = history.takeNewest(size, keep);
    try {
      return this.redraw(size, stamp, newest);
    } catch (error) {
      this.options.fault(error);
      history.putBack(newest.rows, edge);
      history.uneven = uneven;
      ignoringErrors(() => this.pushScreen(stamp));
      return this.drawBlank(size);
    }
  }

  private pushScreen(stamp: number): void {
    const { grid } = this;
    const rows = grid.rows('normal');
    for (const [y, row] of rows.slice(0, rows.findLastIndex((each) => !isBlank(each)) + 1).entries()) {
      this.history.pushReflowed(row, rows[y + 1] ?? { ...row, wrapped: false }, grid.terminal.cols, stamp);
    }
  }

  private redraw(size: Size, stamp: number, { rows: newest, cut }: ReturnType<History['takeNewest']>): Drawing {
    const { history } = this;
    const { normal, active, joined } = this.drawing;
    const grid = new Grid(this.size, { scrollback: 2 * this.options.history + this.size.rows });
    const stamps = new Map<object, number>();
    for (const [index, row] of newest.entries()) {
      // The row may be from a wider screen. A real tab would change its width where that row wraps.
      const bytes = row.bytes.includes(TAB) ? toBytes(withTabParts(toText(row.bytes))) : row.bytes;
      grid.write(index === 0 ? withoutNewline(bytes) : bytes);
      stamps.set(grid.row(grid.buffer().y).id, row.stamp);
    }
    if (newest.length > 0 && !joined) grid.write(toBytes(NEWLINE));
    grid.write(normal);
    grid.write(active);
    for (let y = 0; y < this.size.rows; y++) stamps.set(grid.row(y, 'normal').id, stamp);

    reflow(grid, size);
    const continues = newest.length > 0 ? cut : joined;
    if (continues) grid.continueHistory();
    history.uneven ||= continues && size.cols !== this.size.cols;
    const firstLaidOut = history.end;
    let latestStamp = newest[0]?.stamp ?? stamp;
    for (let y = -grid.buffer('normal').ybase; y < 0; y++) {
      const row = grid.row(y, 'normal');
      latestStamp = Math.max(latestStamp, stamps.get(row.id) ?? 0);
      history.pushReflowed(row, grid.row(y + 1, 'normal'), grid.terminal.cols, latestStamp);
    }
    this.pulled.note(newest, history.rowsBetween(firstLaidOut, history.end), stamp);
    return this.draw(grid);
  }
}
