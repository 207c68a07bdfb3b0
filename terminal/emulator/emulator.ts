// A session's screens and history. Each has a working form and a compact form, and either is built on demand:
//
//      screens    Grid (xterm.js, up to 20 MB)   <->   Drawing (the bytes that redraw it)
//      history    History (rows as bytes)        <->   PackedHistory (compressed)
//
// Changing the working form discards the compact one, and `compact` discards the working one.
import * as v from 'valibot';
import { toBytes } from '../../protocol/bytes';
import { ignoringErrors } from '../../protocol/failure';
import type { Size } from '../../protocol/fields';
import { MODE, type TerminalState } from '../state/state';
import { BLANK, Drawing, drawGrid } from './drawing';
import { fastScroll } from './fast-scroll';
import { Grid } from './grid';
import { History, NEWLINE, NO_HISTORY, PackedHistory, type Packer, withoutNewline } from './history';
import { reflow } from './reflow';

export const SavedEmulator = v.object({ drawing: Drawing, history: PackedHistory });
export type SavedEmulator = v.InferOutput<typeof SavedEmulator>;

/** History below this size takes less memory than packing it takes time. */
const WORTH_PACKING = 16 * 1024;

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
  private liveHistory: History | undefined;
  private packed: PackedHistory | undefined;
  /** The log offset at which the bytes being written end. */
  private stamp = 0;

  constructor(private readonly options: EmulatorOptions) {
    this.size = options.size;
    this.drawn = options.saved?.drawing ?? BLANK;
    this.packed = options.saved?.history ?? NO_HISTORY;
  }

  get hasGrid(): boolean {
    return this.liveGrid !== undefined;
  }

  /** Whether `compact` would free memory. */
  get expanded(): boolean {
    return this.hasGrid || (this.liveHistory?.bytes ?? 0) > WORTH_PACKING;
  }

  /** For reading. Changes go through `change`. */
  get grid(): Grid {
    this.liveGrid ??= this.buildGrid(this.drawing);
    return this.liveGrid;
  }

  get drawing(): Drawing {
    this.drawn ??= this.draw(this.grid);
    return this.drawn;
  }

  /** For reading. Packed history is unpacked for the caller alone, and stays packed here. */
  get history(): History {
    return this.liveHistory ?? new History(this.options.history, this.packed ?? NO_HISTORY, this.options.packer);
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
    return fastScroll(grid, this.changingHistory(), bytes, stamp);
  }

  /** Only the screen and as much history as could come back onto it are laid out again. */
  resize(size: Size, stamp: number): void {
    const untouched = this.drawing.active.length === 0;
    try {
      if (!untouched) this.drawn = this.redraw(size, stamp);
    } catch (error) {
      this.drawn = this.drawBlank(size);
      this.options.fault(error);
    }
    this.liveGrid = undefined;
    this.size = size;
  }

  releaseGrid(): void {
    this.drawn = this.drawing;
    this.liveGrid = undefined;
  }

  compact(): void {
    this.packed = this.save().history;
    this.releaseGrid();
    this.liveHistory = undefined;
  }

  save(): SavedEmulator {
    return { drawing: this.drawing, history: this.packed ?? this.history.pack(this.options.packer) };
  }

  clear(): void {
    this.liveGrid = this.liveHistory = undefined;
    this.drawn = BLANK;
    this.packed = NO_HISTORY;
  }

  private changingHistory(): History {
    this.liveHistory = this.history;
    this.packed = undefined;
    return this.liveHistory;
  }

  private draw(grid: Grid): Drawing {
    const { edge } = this.liveHistory ?? this.packed ?? NO_HISTORY;
    return drawGrid(grid, edge, this.options.state.alternate || MODE.alternate);
  }

  private buildGrid({ normal, active, joined }: Drawing): Grid {
    const grid: Grid = new Grid(this.size, {
      scrolledOut: (row, next) => this.changingHistory().push(row, next, cols, this.stamp),
      historyErased: () => this.changingHistory().clear(),
    });
    const { cols } = grid.terminal;
    grid.write(normal);
    grid.write(active);
    if (joined) grid.continueHistory();
    return grid;
  }

  /** Unlike `BLANK`, this has its rows, which scroll history out of the screen. */
  private drawBlank(size: Size): Drawing {
    return this.draw(new Grid(size, { scrollback: 0 }));
  }

  private redraw(size: Size, stamp: number): Drawing {
    const { normal, active, joined } = this.drawing;
    const history = this.changingHistory();
    const newest = history.takeNewest(size.rows);
    const grid = new Grid(this.size, { scrollback: this.options.history + this.size.rows });
    const stamps = new Map<object, number>();
    for (const [index, row] of newest.entries()) {
      grid.write(index === 0 ? withoutNewline(row.bytes) : row.bytes);
      stamps.set(grid.row(grid.buffer().y).id, row.stamp);
    }
    if (newest.length > 0 && !joined) grid.write(toBytes(NEWLINE));
    grid.write(normal);
    grid.write(active);
    for (let y = 0; y < this.size.rows; y++) stamps.set(grid.row(y, 'normal').id, stamp);

    reflow(grid, size);
    let latestStamp = newest[0]?.stamp ?? stamp;
    for (let y = -grid.buffer('normal').ybase; y < 0; y++) {
      const row = grid.row(y, 'normal');
      latestStamp = Math.max(latestStamp, stamps.get(row.id) ?? 0);
      history.push(row, grid.row(y + 1, 'normal'), grid.terminal.cols, latestStamp);
    }
    return this.draw(grid);
  }
}
