// Resizes a grid, keeping each cursor on its text, which xterm.js does not.
import type { Point, Size } from '../../protocol/fields';
import { TAB_WIDTH } from '../codes';
import type { Grid } from './grid';

/** A position as the first row of its line, and how many cells into that line it is. */
interface Anchor {
  row: object;
  cells: number;
}

export function reflow(grid: Grid, size: Size): void {
  const before = grid.terminal.cols;
  const { tabs } = grid.buffer();
  const cursor = grid.buffer('normal');
  const positions = grid.saved.normal ? [cursor, grid.saved.normal] : [cursor];
  const anchors = positions.map((position) => anchorOf(grid, position));
  const alternateY = grid.buffer('alternate').y;
  const stops = { ...tabs };

  // The last character may be cut off or move to another row, so REP has to forget it, as after any control.
  grid.write(Uint8Array.of(0));
  grid.terminal.resize(size.cols, size.rows);

  const { cols, rows } = grid.terminal;
  for (const [index, position] of positions.entries()) {
    const { x, y } = positionOf(grid, anchors[index] as Anchor) ?? position;
    position.x = x;
    position.y = Math.max(0, Math.min(y, rows - 1));
  }
  const saved = grid.saved.alternate;
  if (saved) saved.y = Math.max(0, Math.min(saved.y - alternateY + grid.buffer('alternate').y, rows - 1));
  for (let x = before; x < cols; x++) stops[x] = x % TAB_WIDTH === 0;
  grid.buffer().tabs = stops;
}

function anchorOf(grid: Grid, { x, y }: Point): Anchor {
  let first = y;
  while (first > -grid.buffer('normal').ybase && grid.row(first, 'normal').wrapped) first--;
  return { row: grid.row(first, 'normal').id, cells: (y - first) * grid.terminal.cols + x };
}

function positionOf(grid: Grid, { row, cells }: Anchor): Point | undefined {
  const { cols, rows } = grid.terminal;
  const top = -grid.buffer('normal').ybase;
  let y = rows - 1;
  while (y >= top && grid.row(y, 'normal').id !== row) y--;
  if (y < top) return undefined;
  let x = cells;
  for (; x >= cols && y + 1 < rows && grid.row(y + 1, 'normal').wrapped; y++) x -= cols;
  return { x: x > cols ? cols - 1 : x, y };
}
