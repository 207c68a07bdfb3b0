// Where each tile goes on the wall.
import type { Size } from '../../../protocol/fields';
import type { Arrangement, Layout } from '../layout';

/** The smallest useful tile: a short command, and a few lines under the title. */
const TILE_MIN: Size = { cols: 24, rows: 6 };

/** The ideal ratio of columns to rows: that of an 80 by 24 terminal. */
const BEST_SHAPE = 80 / 24;

/** Cuts a length into parts that differ by one at most, each with one cell of border before it. */
function divide(length: number, parts: number): [start: number, length: number][] {
  const edge = (index: number) => Math.ceil((index * length) / parts);
  return Array.from({ length: parts }, (_, index) => [edge(index) + 1, edge(index + 1) - edge(index) - 1]);
}

/** The number of columns that gives the largest terminal-shaped view in each tile. */
function bestColumns(count: number, area: Size, most: Size): number {
  const score = (cols: number) => Math.min(area.cols / cols / BEST_SHAPE, area.rows / Math.ceil(count / cols));
  let best = Math.ceil(count / most.rows);
  for (let cols = best + 1; cols <= Math.min(count, most.cols); cols++) if (score(cols) > score(best)) best = cols;
  return best;
}

export const wall: Layout = (tiles, focused, size) => grid(tiles.length, focused, size);

/** The page that holds the focused tile. A last row with fewer tiles has wider ones. */
export function grid(count: number, focused: number, size: Size): Arrangement {
  const status = size.rows > TILE_MIN.rows;
  // The first column has no border, so the area begins one cell to the left of the terminal.
  const area = { cols: size.cols + 1, rows: size.rows - Number(status) };
  const most = {
    cols: Math.max(1, Math.floor(area.cols / (TILE_MIN.cols + 1))),
    rows: Math.max(1, Math.floor(area.rows / TILE_MIN.rows)),
  };
  const perPage = most.cols * most.rows;
  const page = Math.floor(focused / perPage);
  const first = page * perPage;
  const here = Math.min(perPage, count - first);
  const columns = bestColumns(here, area, most);
  const slots = divide(area.rows, Math.ceil(here / columns)).flatMap(([y, rows], row) =>
    divide(area.cols, Math.min(columns, here - row * columns)).map(([x, cols], column) => ({
      index: first + row * columns + column,
      body: { x: x - 1, y, cols, rows },
    })),
  );
  return { slots, page, pages: Math.ceil(count / perPage), perPage, status };
}
