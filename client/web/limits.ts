// The limits of the links between the hub and its page, each with its reason.
import type { Size } from '../../protocol/fields';

/** A WebSocket message from the page, which cuts what it writes to this size. */
export const PAGE_MESSAGE_MAX = 64 * 1024;

/** Tiles that one page keeps live. Only those in view count, and a 4K display shows about 60. */
export const TILES_MAX = 128;

/** Attachments of one page to one host: its tiles, its open session, and a few whose input is still on its way. */
export const PAGE_ATTACHMENTS_MAX = TILES_MAX + 32;

/** A tile shows no more of a session than this, however large the window is. */
export const TILE_SIZE_MAX: Size = { cols: 320, rows: 100 };

/** A host's ended sessions that the page is told of, newest first. It is all that a daemon keeps of those that exited. */
export const ENDED_LISTED_MAX = 200;

/** Sessions that raised attention and left nothing on disk, which a page is told of so that it can announce them. */
export const GONE_LISTED_MAX = 16;

/** With more output than this waiting, at the hub or at its terminal, the page is behind and a keystroke skips ahead. */
export const BEHIND_BYTES = 64 * 1024;

/** Pages that the hub serves. Each can have a few megabytes of output waiting. */
export const PAGES_MAX = 64;

/** After this long without the hub, the page says that it may have stopped. Most lost links are back by then. */
export const HUB_SILENT_MS = 10_000;

/** How long a ticket is good for. The page uses it at once, but a browser may first ask whether to allow a download. */
export const TICKET_MS = 60_000;
