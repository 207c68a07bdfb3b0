// The sequences around a snapshot. They are apart from writer.ts so that `mux` can draw its first one before it loads that.
import { concat, toBytes } from '../../protocol/bytes';
import type { Size } from '../../protocol/fields';
import { CSI, privateMode } from '../codes';

/** Mode 2026, which has a terminal show all that is between them at once. */
export const BEGIN_UPDATE = privateMode(2026, true);
export const END_UPDATE = privateMode(2026, false);

export const SAVE_TITLE = `${CSI}22;0t`;

/** Erasing the display, or erasing down from its first cell, would make tmux push the screen into its history. */
export const BLANK = `${CSI}2H${CSI}J${CSI}H${CSI}2K`;

/** Wherever the cursor is, this many line feeds scroll off exactly the rows above it. */
export function feedsToScrollOff({ rows }: Size): string {
  return '\n'.repeat(rows - 1);
}

/** What a new `TerminalWriter` writes for a snapshot that is not from the middle of a program's frame. */
export function firstSnapshot(bytes: Uint8Array, size: Size): Uint8Array {
  return concat([toBytes(BEGIN_UPDATE + SAVE_TITLE + feedsToScrollOff(size) + BLANK), bytes, toBytes(END_UPDATE)]);
}
