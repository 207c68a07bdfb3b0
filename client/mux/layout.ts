// A layout gives each tile in sight a rectangle of the terminal. `focusedSplit` is here, and the wall's in wall/grid.ts.
import type { Rect, Size } from '../../protocol/fields';
import { bodiesOf, type Direction } from '../../protocol/workspace/split-geometry';
import type { SplitTree } from '../../protocol/workspace/split-tree';

/** A tile's place. If there is room, the row above its body has the title, and the column to its left a rule. */
export interface Slot {
  index: number;
  body: Rect;
}

export interface Arrangement {
  slots: Slot[];
  /** Counted from 0. */
  page: number;
  pages: number;
  perPage: number;
  /** The last row is kept for a status line. */
  status: boolean;
  /** The split that the slots were laid out from. */
  split?: SplitTree;
  /** A popup, which lies over the slots and has the focus. */
  popup?: Slot;
}

export interface Placeable {
  readonly id: string;
  readonly host: unknown;
  readonly split: SplitTree | undefined;
  readonly zoomed: boolean;
}

/** Arranges the tiles so that the one at the index `focused` is in sight. */
export type Layout = (tiles: readonly Placeable[], focused: number, size: Size) => Arrangement;

/** Lays out a split. Returns no slots if the split does not fit this size. */
export function splitSlots(tiles: readonly Placeable[], host: unknown, split: SplitTree, size: Size): Slot[] {
  return [...(bodiesOf(split, size) ?? [])].flatMap(([id, body]) => {
    const index = tiles.findIndex((tile) => tile.host === host && tile.id === id);
    return index < 0 ? [] : { index, body };
  });
}

/** The focused tile's split. A tile has the whole terminal if it is alone or zoomed, or if its split does not fit. */
export const focusedSplit: Layout = (tiles, focused, size) => {
  const tile = tiles[focused];
  const split = tile?.split && !tile.zoomed && bodiesOf(tile.split, size) ? tile.split : undefined;
  const whole = tile ? [{ index: focused, body: { x: 0, y: 0, ...size } }] : [];
  const slots = split ? splitSlots(tiles, tile?.host, split, size) : whole;
  return { slots, page: 0, pages: 1, perPage: tiles.length, status: false, split };
};

/** A popup takes this share of the terminal's width and height, unless that leaves less than POPUP_MIN. */
const POPUP_SHARE = 0.8;
const POPUP_MIN: Size = { cols: 40, rows: 10 };

/** The inside of a popup, which has a border of one cell around it. */
export function popupBody(size: Size): Rect {
  const fitted = (side: keyof Size) =>
    Math.max(Math.min(Math.max(Math.round(size[side] * POPUP_SHARE), POPUP_MIN[side]), size[side] - 2), 1);
  const [cols, rows] = [fitted('cols'), fitted('rows')];
  return { x: (size.cols - cols) >> 1, y: (size.rows - rows) >> 1, cols, rows };
}

/** The slot whose body, title or rule has this cell. Nothing under a popup can be reached. */
export function slotAt({ slots, popup }: Arrangement, x: number, y: number): Slot | undefined {
  return (popup ? [popup] : slots).find(
    ({ body }) => x >= body.x - 1 && x < body.x + body.cols && y >= body.y - 1 && y < body.y + body.rows,
  );
}

/** The slots that touch this one on that side, from the top left. */
export function neighbours(slots: Slot[], { body: from }: Slot, direction: Direction): Slot[] {
  const isBefore = (a: Rect, b: Rect) =>
    direction === 'Left' || direction === 'Right'
      ? a.x + a.cols + 1 === b.x && a.y < b.y + b.rows && b.y < a.y + a.rows
      : a.y + a.rows + 1 === b.y && a.x < b.x + b.cols && b.x < a.x + a.cols;
  const backwards = direction === 'Left' || direction === 'Up';
  return slots.filter(({ body }) => (backwards ? isBefore(body, from) : isBefore(from, body)));
}
