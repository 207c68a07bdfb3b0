// Tracks how much of a session's history one client's terminal has in its scrollback, so that a snapshot sends only
// the rest.
//
// Each row of history carries a stamp that says when it left the screen, and stamps never decrease:
// - a row that output scrolled out has the log offset of that output, a whole number;
// - a resize pushes rows out with no output at all, so those get a fraction above the offset of that moment.
//
//     output       resize      resize      output
//     ... 500      500 1/256   500 2/256   530 ...
//
// A terminal's position is then one stamp: it has every row up to there. The client reports only an offset (`since`).
// Which resizes at that offset its terminal has followed is known only here. No other file computes with stamps.
import * as v from 'valibot';
import { count } from '../protocol/fields';
import type { View } from '../protocol/messages';

const RESIZE_STEP = 1 / 256;

/** The highest stamp before the next byte of output. */
const lastStampAt = (offset: number) => offset + 1 - RESIZE_STEP;

/** The stamp for a resize at this log offset. `previous` is that of the resize before it. */
export function resizeStamp(previous: number, offset: number): number {
  return Math.min(Math.max(previous, offset) + RESIZE_STEP, lastStampAt(offset));
}

export const SavedScrollback = v.object({
  /** The stamp of the last resize that the terminal followed. Without it, the terminal has followed them all. */
  resizeMark: v.optional(v.number()),
  /** The most rows that the terminal has had since that resize. */
  rows: v.optional(count),
  /** The terminal's position, if a resize has moved rows into or out of its scrollback while it was not streaming. */
  pulledTo: v.optional(v.number()),
});
export type SavedScrollback = v.InferOutput<typeof SavedScrollback>;

/** A session's screen at one moment, as far as it matters here. */
export interface ScreenVersion {
  resizeStamp: number;
  size: { rows: number };
}

/** A session's history, as far as it matters here. */
interface Stamps {
  readonly end: number;
  rowAfter(stamp: number): number;
  stampBefore(stamp: number, rows: number): number | undefined;
}

export class Scrollback {
  /** The terminal is being resized, and had all of the history until then. So its screen had the session's rows. */
  wasComplete = false;
  /**
   * The latest position at which the terminal has two lines where the session has one, because a snapshot broke it in
   * two. The two would rewrap it differently, so a resize must not bring it back onto the screen.
   */
  seam = -1;
  private state: SavedScrollback;

  constructor({ resizeMark, rows, pulledTo }: SavedScrollback = {}) {
    this.state = { resizeMark, rows, pulledTo };
  }

  /** The stamp of the newest row that the terminal has. `since` is the log offset that it has been shown. */
  position(since: number | undefined): number {
    const { resizeMark = Infinity, pulledTo } = this.state;
    if (since === undefined) return -1;
    return pulledTo ?? Math.min(Math.max(since, resizeMark), lastStampAt(since));
  }

  /** The terminal shows this screen, and has all the history above it. */
  synced({ resizeStamp, size }: ScreenVersion): void {
    this.state = { resizeMark: resizeStamp, rows: size.rows, pulledTo: undefined };
  }

  /** The terminal is not streaming, but the last resize has moved the same rows in it as in the emulator. */
  followed({ resizeStamp, size }: ScreenVersion): void {
    this.state = { resizeMark: resizeStamp, rows: size.rows, pulledTo: resizeStamp };
    // Painted rows have no soft wraps.
    this.seam = resizeStamp;
  }

  /**
   * The terminal has this view's size now. If it grew, it may have pulled rows from its scrollback onto its screen,
   * where the next snapshot will erase them. So the position moves back, until `synced` or `followed` knows better.
   */
  resized({ rows, since, normalScreen }: View, history: () => Stamps): void {
    if (since === undefined || normalScreen === 'parked') return;
    const position = this.position(since);
    this.wasComplete = normalScreen === 'resized' && history().rowAfter(position) === history().end;
    const grown = rows - (this.state.rows ?? rows);
    if (grown <= 0) return;
    const oldestPulled = history().stampBefore(position, grown);
    const pulledTo = oldestPulled === undefined ? position : oldestPulled - RESIZE_STEP / 2;
    this.state = { ...this.state, rows, pulledTo };
  }

  save(): SavedScrollback {
    return this.state;
  }
}
