// Resizes a grid, keeping each cursor and prompt mark on its text, which xterm.js does not.
import { toBytes } from '../../protocol/bytes';
import type { Point, Size } from '../../protocol/fields';
import { raiseCursor, TAB_WIDTH } from '../codes';
import type { Grid } from './grid';
import { NO_MARKS, withMark } from './prompt-marks';
import { colourGap } from './row';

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
  const marks = takeMarks(grid);
  const alternateY = grid.buffer('alternate').y;
  const stops = { ...tabs };

  // The last character may be cut off or move to another row, so REP has to forget it, as after any control.
  grid.write(Uint8Array.of(0));
  grid.terminal.resize(size.cols, size.rows);

  const { cols, rows } = grid.terminal;
  // A gap of another colour would be drawn as a space, and become part of the text.
  for (let y = -grid.buffer('normal').ybase; y < rows - 1; y++)
    colourGap(grid.row(y, 'normal'), cols, grid.row(y + 1, 'normal'));
  for (const [index, position] of positions.entries()) {
    const { x, y } = positionOf(grid, anchors[index] as Anchor) ?? position;
    position.x = x;
    position.y = Math.max(0, Math.min(y, rows - 1));
  }
  for (const { anchor, text } of marks) {
    const at = positionOf(grid, anchor);
    if (!at) continue;
    // A mark at a wrap stays at the end of the row above.
    const { x, y } = at.x === 0 && anchor.cells > 0 ? { x: cols, y: at.y - 1 } : at;
    grid.setMarks(y, withMark(grid.row(y, 'normal').marks, { x, text }));
  }
  const saved = grid.saved.alternate;
  if (saved) saved.y = Math.max(0, Math.min(saved.y - alternateY + grid.buffer('alternate').y, rows - 1));
  for (let x = before; x < cols; x++) stops[x] = x % TAB_WIDTH === 0;
  grid.buffer().tabs = stops;
}

/** Scrolls out up to this many of the rows above the cursor. */
export function scrollUp(grid: Grid, wanted: number): void {
  const { x, y } = grid.buffer();
  const rows = Math.min(wanted, y);
  grid.write(toBytes(raiseCursor(y - rows, grid.terminal.rows)));
  grid.buffer().x = x;
  const saved = grid.saved.normal;
  if (saved) saved.y = Math.max(saved.y - rows, 0);
}

function takeMarks(grid: Grid): { anchor: Anchor; text: string }[] {
  const taken = [];
  for (let y = -grid.buffer('normal').ybase; y < grid.terminal.rows; y++) {
    const { marks } = grid.row(y, 'normal');
    for (const { x, text } of marks) taken.push({ anchor: anchorOf(grid, { x, y }), text });
    if (marks.length > 0) grid.setMarks(y, NO_MARKS);
  }
  return taken;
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
