// Where each tile of a split goes on a terminal, and how its borders are moved.
//
// A tile's cell is its body, its title above that, and a rule to its left. The leftmost tiles have no rule, so the area
// that is shared out begins one column to the left of the terminal.
import { type Rect, type Size, sameSize } from '../fields';
import { type Axis, type Branch, leavesOf, type SplitTree, totalWeight } from './split-tree';

export type Direction = 'Up' | 'Down' | 'Left' | 'Right';

/** The least body in which a prompt can be read. */
export const BODY_MIN: Size = { cols: 10, rows: 2 };

const START = { columns: 'x', rows: 'y' } as const;
const LENGTH = { columns: 'cols', rows: 'rows' } as const;

/** The border before a child of a branch, which is found by a tile that begins that child. */
export interface Border {
  axis: Axis;
  tile: string;
}

function leastLength(tree: SplitTree, axis: Axis): number {
  if ('id' in tree) return BODY_MIN[LENGTH[axis]] + 1;
  const lengths = tree.children.map((child) => leastLength(child, axis));
  return tree.axis === axis ? sum(lengths) : Math.max(...lengths);
}

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);
const clamp = (value: number, least: number, most: number) => Math.max(least, Math.min(value, most));
const areaOf = ({ cols, rows }: Size): Rect => ({ x: -1, y: 0, cols: cols + 1, rows });

/** The smallest terminal that shows all of it. */
export function leastSize(tree: SplitTree): Size {
  return { cols: leastLength(tree, 'columns') - 1, rows: leastLength(tree, 'rows') };
}

export function fits(tree: SplitTree, size: Size): boolean {
  const least = leastSize(tree);
  return least.cols <= size.cols && least.rows <= size.rows;
}

/** Each child's part of the area: by its weight, as far as that leaves every child its least length. */
function divide({ axis, children }: Branch, area: Rect): Rect[] {
  const length = area[LENGTH[axis]];
  const least = children.map((child) => leastLength(child, axis));
  let start = 0;
  return children.map((_, at) => {
    const wanted = Math.round((length * totalWeight(children.slice(0, at + 1))) / totalWeight(children));
    const end = clamp(wanted, start + (least[at] ?? 0), length - sum(least.slice(at + 1)));
    const part = { ...area, [START[axis]]: area[START[axis]] + start, [LENGTH[axis]]: end - start };
    start = end;
    return part;
  });
}

function cellsOf(tree: SplitTree, area: Rect): [id: string, cell: Rect][] {
  if ('id' in tree) return [[tree.id, area]];
  return divide(tree, area).flatMap((part, at) => cellsOf(tree.children[at] as SplitTree, part));
}

/** Each keystroke and each frame asks for these several times. */
const placed = new WeakMap<SplitTree, { size: Size; bodies: Map<string, Rect> | undefined }>();

/** Each tile's body. Undefined on a terminal that the tree does not fit. */
export function bodiesOf(tree: SplitTree, size: Size): ReadonlyMap<string, Rect> | undefined {
  const known = placed.get(tree);
  if (known && sameSize(known.size, size)) return known.bodies;
  const bodyOf = ({ x, y, cols, rows }: Rect) => ({ x: x + 1, y: y + 1, cols: cols - 1, rows: rows - 1 });
  const cells = fits(tree, size) ? cellsOf(tree, areaOf(size)) : undefined;
  const bodies = cells && new Map(cells.map(([id, cell]) => [id, bodyOf(cell)]));
  placed.set(tree, { size, bodies });
  return bodies;
}

/** Puts a border at this column or row, or as near as the tiles on both sides of it allow. No other border of its branch moves. */
export function withBorderAt(tree: SplitTree, size: Size, { axis, tile }: Border, position: number): SplitTree {
  const cell = new Map(cellsOf(tree, areaOf(size))).get(tile);
  const move = (node: SplitTree, area: Rect): SplitTree => {
    if ('id' in node) return node;
    const parts = divide(node, area);
    const at = node.children.findIndex((child) => leavesOf(child).includes(tile));
    const [before, after, part] = [node.children[at - 1], node.children[at], parts[at]];
    if (!after || !part) return node;
    if (!before || node.axis !== axis || part[START[axis]] !== cell?.[START[axis]]) {
      return { ...node, children: node.children.map((child) => (child === after ? move(after, part) : child)) };
    }
    const lengths = parts.map((each) => each[LENGTH[axis]]);
    const spare = (child: SplitTree, index: number) => (lengths[index] ?? 0) - leastLength(child, axis);
    const by = clamp(position - part[START[axis]], -spare(before, at - 1), spare(after, at));
    const weightOf = (index: number) => (lengths[index] ?? 0) + (index === at - 1 ? by : index === at ? -by : 0);
    return { ...node, children: node.children.map((child, index) => ({ ...child, weight: weightOf(index) })) };
  };
  return move(tree, areaOf(size));
}

/** The border between tiles that has this cell of the terminal. */
export function borderAt(tree: SplitTree, size: Size, x: number, y: number): Border | undefined {
  const holds = (cell: Rect) => x >= cell.x && x < cell.x + cell.cols && y >= cell.y && y < cell.y + cell.rows;
  const [tile, cell] = cellsOf(tree, areaOf(size)).find(([, each]) => holds(each)) ?? [];
  if (!tile || !cell) return undefined;
  if (x === cell.x) return { axis: 'columns', tile };
  return y === cell.y && y > 0 ? { axis: 'rows', tile } : undefined;
}

/** Where a key moves a border. As in tmux, that is the tile's right or lower border, or else the opposite one. */
export function borderMove(tree: SplitTree, size: Size, tile: string, direction: Direction, cells: number) {
  const axis = direction === 'Left' || direction === 'Right' ? 'columns' : 'rows';
  const own = new Map(cellsOf(tree, areaOf(size))).get(tile) ?? areaOf(size);
  const beyond = axis === 'columns' ? [own.x + own.cols, own.y] : [own.x + 1, own.y + own.rows];
  const next = borderAt(tree, size, beyond[0] as number, beyond[1] as number);
  const by = direction === 'Left' || direction === 'Up' ? -cells : cells;
  const border: Border = next ?? { axis, tile };
  return { border, position: own[START[axis]] + (next ? own[LENGTH[axis]] : 0) + by };
}
