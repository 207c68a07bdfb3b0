// A layout gives each tile in sight a rectangle of the terminal. `oneTile` is here, and the wall's grid in wall/grid.ts.
import type { Size } from '../../protocol/fields';

/** Cells of the terminal, from 0. */
export interface Rect extends Size {
  x: number;
  y: number;
}

/** A tile's place. Where there is room, its title is the row above its body, and a rule is the column to its left. */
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
}

/** Arranges `count` tiles so that the one at the index `focused` is in sight. */
export type Layout = (count: number, focused: number, size: Size) => Arrangement;

export type Direction = 'Up' | 'Down' | 'Left' | 'Right';

/** The focused tile has the whole terminal. */
export const oneTile: Layout = (count, focused, size) => {
  const slots = count > 0 ? [{ index: focused, body: { x: 0, y: 0, ...size } }] : [];
  return { slots, page: 0, pages: 1, perPage: count, status: false };
};

/** The slot whose body, title or rule has this cell. */
export function slotAt({ slots }: Arrangement, x: number, y: number): Slot | undefined {
  return slots.find(
    ({ body }) => x >= body.x - 1 && x < body.x + body.cols && y >= body.y - 1 && y < body.y + body.rows,
  );
}

export function neighbour(arrangement: Arrangement, { body }: Slot, direction: Direction): Slot | undefined {
  const x = { Left: body.x - 2, Right: body.x + body.cols, Up: body.x, Down: body.x }[direction];
  const y = { Up: body.y - 2, Down: body.y + body.rows, Left: body.y, Right: body.y }[direction];
  return slotAt(arrangement, x, y);
}
