// Changes a window's layout in whole cells, with tmux's rounding, so that a script gets the sizes that it computed.
//
// A split has only weights. Each function here turns it into a tree of cells at the window's size, changes that, and
// returns a split whose weights are the cells' lengths with their borders. `layoutCells` then gives those same cells.
import type { Rect, Size } from '../../../protocol/fields';
import { layoutCells } from '../../../protocol/tmux/layout';
import { type Axis, leaf, leavesOf, rewrite, type SplitTree } from '../../../protocol/workspace/split-tree';

export interface Layout {
  tree: SplitTree;
  size: Size;
}

/** A pane has an id, and any other cell has an axis and children. */
interface Cell extends Size {
  id?: string;
  axis?: Axis;
  children: Cell[];
}

export const PRESETS = ['even-horizontal', 'even-vertical', 'main-horizontal', 'main-vertical', 'tiled'] as const;
export type Preset = (typeof PRESETS)[number];

export const LENGTH = { columns: 'cols', rows: 'rows' } as const;
const ACROSS = { columns: 'rows', rows: 'columns' } as const;

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);
const paneCell = (id: string, { cols, rows }: Size): Cell => ({ id, cols, rows, children: [] });

function branch(axis: Axis, children: Cell[]): Cell {
  const [first] = children as [Cell];
  if (children.length === 1) return first;
  const length = sum(children.map((child) => child[LENGTH[axis]] + 1)) - 1;
  return { cols: first.cols, rows: first.rows, [LENGTH[axis]]: length, axis, children };
}

function cellsWith(tree: SplitTree, sizeOf: (id: string) => Size): Cell {
  if ('id' in tree) return paneCell(tree.id, sizeOf(tree.id));
  return branch(
    tree.axis,
    tree.children.map((child) => cellsWith(child, sizeOf)),
  );
}

function toCells({ tree, size }: Layout): Cell {
  const rects = layoutCells(tree, size);
  return cellsWith(tree, (id) => rects.get(id) as Rect);
}

function toLayout(root: Cell): Layout {
  const treeOf = ({ id = '', axis, children }: Cell): SplitTree => {
    if (!axis) return leaf(id);
    return {
      axis,
      weight: 1,
      children: children.map((child) => ({ ...treeOf(child), weight: child[LENGTH[axis]] + 1 })),
    };
  };
  return { tree: rewrite(treeOf(root), leaf) as SplitTree, size: { cols: root.cols, rows: root.rows } };
}

/** The cells from the pane's own up to the root. */
function ancestry(cell: Cell, id: string): Cell[] {
  if (cell.id === id) return [cell];
  const below = cell.children.flatMap((child) => ancestry(child, id));
  return below.length > 0 ? [...below, cell] : [];
}

/** By how much a cell can shrink. */
function spare(cell: Cell, axis: Axis): number {
  if (!cell.axis) return Math.max(cell[LENGTH[axis]] - 1, 0);
  const each = cell.children.map((child) => spare(child, axis));
  return cell.axis === axis ? sum(each) : Math.min(...each);
}

/** Children along the axis take turns, one cell at a time. It shrinks no further than it can. */
function grow(cell: Cell, axis: Axis, wanted: number): void {
  const by = Math.max(wanted, -spare(cell, axis));
  cell[LENGTH[axis]] += by;
  if (cell.axis !== axis) for (const child of cell.children) grow(child, axis, by);
  for (let left = cell.axis === axis ? by : 0, turn = 0; left !== 0; turn++) {
    const child = cell.children[turn % cell.children.length] as Cell;
    if (by < 0 && spare(child, axis) === 0) continue;
    grow(child, axis, Math.sign(by));
    left -= Math.sign(by);
  }
}

/** Shrinks a cell and its children in proportion. The length must leave room for every pane. */
function scale(cell: Cell, axis: Axis, length: number): void {
  const key = LENGTH[axis];
  const least = cell.children.map((child) => child[key] - spare(child, axis));
  let left = length;
  for (const [at, child] of cell.children.entries()) {
    const most = left - sum(least.slice(at + 1).map((each) => each + 1));
    const share = at === least.length - 1 ? left : Math.floor((child[key] * length) / cell[key]);
    scale(child, axis, cell.axis === axis ? Math.max(Math.min(share, most), least[at] ?? 1) : length);
    left -= child[key] + 1;
  }
  cell[key] = length;
}

function spread({ axis, children, ...size }: Cell): boolean {
  if (!axis) return false;
  const total = size[LENGTH[axis]] + 1;
  const each = Math.floor(total / children.length);
  const changes = children.map(
    (child, at) => (at === children.length - 1 ? total - each * at : each) - 1 - child[LENGTH[axis]],
  );
  if (children.some((child, at) => -(changes[at] ?? 0) > spare(child, axis))) return false;
  for (const [at, child] of children.entries()) grow(child, axis, changes[at] ?? 0);
  return changes.some(Boolean);
}

/** The size of a window whose panes have these sizes. */
export function measure(tree: SplitTree, sizeOf: (id: string) => Size): Size {
  return toLayout(cellsWith(tree, sizeOf)).size;
}

export interface Split {
  axis: Axis;
  /** Of the new pane. The default is half. */
  length?: number;
  before: boolean;
  /** The whole window is split, and not the one pane. */
  full: boolean;
}

/** Undefined where there is no room. */
export function withPane(layout: Layout, at: string, added: string, { axis, length, before, full }: Split) {
  const root = toCells(layout);
  const cell = full ? root : (ancestry(root, at)[0] as Cell);
  const key = LENGTH[axis];
  const whole = cell[key];
  const wanted = length === undefined ? Math.floor((whole + 1) / 2) - 1 : before ? whole - length - 1 : length;
  const second = Math.min(Math.max(wanted, 1), whole - 2);
  const kept = before ? second : whole - 1 - second;
  if (whole < 3 || kept < whole - spare(cell, axis)) return undefined;
  const old = { ...cell };
  scale(old, axis, kept);
  const fresh = paneCell(added, { ...cell, [key]: whole - 1 - kept });
  Object.assign(cell, branch(axis, before ? [fresh, old] : [old, fresh]));
  return toLayout(root);
}

/** The window must have another pane. */
export function withoutPane(layout: Layout, id: string): Layout {
  const root = toCells(layout);
  const [cell, { axis, children }] = ancestry(root, id) as [Cell, Required<Cell>];
  const at = children.indexOf(cell);
  grow(children[at - 1] ?? (children[1] as Cell), axis, cell[LENGTH[axis]] + 1);
  children.splice(at, 1);
  return toLayout(root);
}

/** Moves the border after the pane, or the one before it if it is last. `to` gives the pane a length instead. */
export function withResizedPane(layout: Layout, id: string, axis: Axis, how: { by: number } | { to: number }): Layout {
  const root = toCells(layout);
  const line = ancestry(root, id);
  const depth = line.findIndex((cell) => cell.axis === axis);
  if (depth < 0) return layout;
  const [cell, { children }] = line.slice(depth - 1) as [Cell, Cell];
  const isLast = cell === children.at(-1);
  const at = children.indexOf(cell) - Number(isLast);
  const by = 'by' in how ? how.by : (how.to - cell[LENGTH[axis]]) * (isLast ? -1 : 1);
  const [earlier, later] = [children.slice(0, at + 1).reverse(), children.slice(at + 1)];
  const [taker, givers] = by > 0 ? [earlier[0], [...later, ...earlier.slice(1)]] : [later[0], earlier];
  let needed = Math.abs(by);
  for (const giver of givers) {
    const amount = Math.min(needed, spare(giver, axis));
    grow(giver, axis, -amount);
    grow(taker as Cell, axis, amount);
    needed -= amount;
  }
  return toLayout(root);
}

/** The window stays large enough for its panes. */
export function withSize(layout: Layout, size: Size): Layout {
  const root = toCells(layout);
  grow(root, 'columns', size.cols - root.cols);
  grow(root, 'rows', size.rows - root.rows);
  return toLayout(root);
}

/** Evens out the nearest row or column around the pane that is uneven. */
export function spreadAround(layout: Layout, id: string): Layout {
  const root = toCells(layout);
  ancestry(root, id).some(spread);
  return toLayout(root);
}

/** Each gets the same length, and the last also what is left over. */
function evenly<Item>(
  axis: Axis,
  size: Size,
  items: Item[],
  make: (item: Item, size: Size) => Cell,
  parts = items.length,
): Cell {
  const total = size[LENGTH[axis]] + 1;
  const each = Math.max(Math.floor(total / parts), 2);
  const lengthAt = (at: number) => (at === items.length - 1 ? Math.max(total - each * at, each) : each) - 1;
  return branch(
    axis,
    items.map((item, at) => make(item, { ...size, [LENGTH[axis]]: lengthAt(at) })),
  );
}

/** `lengths` gives the options for the main pane and the others, out of this many cells. 0 stands for no wish. */
export function withPreset(
  { tree, size }: Layout,
  preset: Preset,
  lengths: (axis: Axis, available: number) => { main: number; other: number },
): Layout {
  const ids = leavesOf(tree);
  const roomFor = (axis: Axis, count: number, within = size) => ({
    ...within,
    [LENGTH[axis]]: Math.max(within[LENGTH[axis]], 2 * count - 1),
  });
  if (ids.length === 1) return { tree, size };
  if (preset === 'tiled') {
    const rows = Math.ceil(Math.sqrt(ids.length));
    const columns = rows * (rows - 1) >= ids.length ? rows - 1 : rows;
    const lines = Array.from({ length: Math.ceil(ids.length / columns) }, (_, at) =>
      ids.slice(at * columns, (at + 1) * columns),
    );
    const line = (members: string[], within: Size) => evenly('columns', within, members, paneCell, columns);
    return toLayout(evenly('rows', roomFor('rows', rows, roomFor('columns', columns)), lines, line, rows));
  }
  const across: Axis = preset.endsWith('horizontal') ? 'columns' : 'rows';
  if (preset.startsWith('even')) return toLayout(evenly(across, roomFor(across, ids.length), ids, paneCell));
  const [axis, [first = '', ...others]] = [ACROSS[across], ids];
  const available = Math.max(size[LENGTH[axis]] - 1, 2);
  const wish = lengths(axis, available);
  const main = Math.min(Math.max(wish.main, wish.other ? available - wish.other : 1), available - 1);
  const part = (length: number) => ({ ...roomFor(across, others.length), [LENGTH[axis]]: length });
  return toLayout(
    branch(axis, [paneCell(first, part(main)), evenly(across, part(available - main), others, paneCell)]),
  );
}
