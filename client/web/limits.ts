// The limits of the links between the hub and its page, each with its reason.
import type { Size } from '../../protocol/fields';

/** A WebSocket message from the page, which cuts what it writes to this size. */
export const PAGE_MESSAGE_MAX = 64 * 1024;

/** Tiles that one page keeps live. Only those in view count, and a 4K display shows about 60. */
export const TILES_MAX = 128;

/** Attachments of one page to one host: its tiles, its open session, and a few whose input is still on its way. */
export const PAGE_ATTACHMENTS_MAX = TILES_MAX + 32;

/** A tile shows its whole session up to this size, and a crop of a larger one, whose cells would be under a pixel. */
export const TILE_SIZE_MAX: Size = { cols: 320, rows: 100 };

export function tileSize({ cols, rows }: Size): Size {
  return { cols: Math.min(cols, TILE_SIZE_MAX.cols), rows: Math.min(rows, TILE_SIZE_MAX.rows) };
}

/** With more output than this waiting, at the hub or at its terminal, the page is behind and a keystroke skips ahead. */
export const BEHIND_BYTES = 64 * 1024;

/** Pages that the hub serves. Each can have a few megabytes of output waiting. */
export const PAGES_MAX = 64;
