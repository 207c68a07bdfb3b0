// The limits of the link between the hub and its page, each with its reason.
import type { Size } from '../../protocol/fields';

/** A message from the page. The largest is a list of tiles, or one piece of a paste. */
export const PAGE_MESSAGE_MAX = 64 * 1024;

/** Tiles that one page keeps live. Only those in view count, and a 4K display shows about 60. */
export const TILES_MAX = 128;

/** A tile shows its whole session up to this size, and a crop of a larger one, whose cells would be under a pixel. */
const TILE_SIZE_MAX: Size = { cols: 320, rows: 100 };

export function tileSize({ cols, rows }: Size): Size {
  return { cols: Math.min(cols, TILE_SIZE_MAX.cols), rows: Math.min(rows, TILE_SIZE_MAX.rows) };
}

/** The page pings this often, and the hub checks this often that the browser is still there. */
export const BEAT_MS = 2000;

/** Either end gives the link up after this many beats without a sign of life. */
export const SILENT_BEATS_MAX = 3;

/** The hub keeps the place of a page whose link is down for this long. After that, it is as a reload. */
export const AWAY_MS = 120_000;

/** Pages that the hub serves or keeps a place for. Each can hold a few megabytes of output. */
export const TABS_MAX = 64;
