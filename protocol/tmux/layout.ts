// tmux's layout strings, to and from a split.
//
//     bb62,159x48,0,0{79x48,0,0,1,79x48,80,0,2}
//
// A checksum comes first. Each cell has its size and its place, and then a pane's number, or its children: side by side
// in braces, or one above the other in brackets. One column or row lies between neighbours.
import type { Rect, Size } from '../fields';
import { leaf, rewrite, SPLIT_TILES_MAX, type SplitTree, totalWeight } from '../workspace/split-tree';
import { tmuxFailure } from './failure';

export function layoutChecksum(body: string): string {
  let sum = 0;
  for (const char of body) sum = ((sum >> 1) + ((sum & 1) << 15) + char.charCodeAt(0)) & 0xffff;
  return sum.toString(16).padStart(4, '0');
}

/** Where tmux would have each pane in a window of this size. Unlike mux, it gives a pane no row for a title. */
export function layoutCells(tree: SplitTree, size: Size): Map<string, Rect> {
  const place = (node: SplitTree, area: Rect): [string, Rect][] => {
    if ('id' in node) return [[node.id, area]];
    const [start, length] = node.axis === 'columns' ? (['x', 'cols'] as const) : (['y', 'rows'] as const);
    let from = 0;
    return node.children.flatMap((child, at) => {
      const share = totalWeight(node.children.slice(0, at + 1)) / totalWeight(node.children);
      const to = Math.max(from + 2, Math.round((area[length] + 1) * share));
      const part = { ...area, [start]: area[start] + from, [length]: to - from - 1 };
      from = to;
      return place(child, part);
    });
  };
  return new Map(place(tree, { x: 0, y: 0, cols: size.cols, rows: size.rows }));
}

/** `cells` has the rectangle of each session of the tree. */
export function formatLayout(tree: SplitTree, cells: ReadonlyMap<string, Rect>, numberOf: (id: string) => number) {
  const describe = ({ x, y, cols, rows }: Rect) => `${cols}x${rows},${x},${y}`;
  const write = (node: SplitTree): [text: string, cell: Rect] => {
    if ('id' in node) {
      const cell = cells.get(node.id) as Rect;
      return [`${describe(cell)},${numberOf(node.id)}`, cell];
    }
    const parts = node.children.map(write);
    const [first, last] = [parts[0]?.[1], parts.at(-1)?.[1]] as [Rect, Rect];
    const cell = { ...first, cols: last.x + last.cols - first.x, rows: last.y + last.rows - first.y };
    const children = parts.map(([text]) => text).join(',');
    return [describe(cell) + (node.axis === 'columns' ? `{${children}}` : `[${children}]`), cell];
  };
  const [body] = write(tree);
  return `${layoutChecksum(body)},${body}`;
}

/**
 * Gives the cells to `sessions` in order, whatever panes the string names. As in tmux, cells that are left over are
 * closed. A weight is a cell's length with its border, so `layoutCells` at the same size gives the same cells.
 */
export function parseLayout(layout: string, sessions: readonly string[]): { tree: SplitTree; size: Size } {
  const invalid = () => tmuxFailure(`invalid layout: ${layout}`);
  let rest = layout.slice(5);
  if (layout.slice(0, 5).toLowerCase() !== `${layoutChecksum(rest)},`) throw invalid();
  const take = (pattern: RegExp) => {
    const match = pattern.exec(rest);
    rest = rest.slice(match?.[0].length);
    return match;
  };
  let leaves = 0;
  const read = (depth: number): { tree: SplitTree; size: Size } => {
    const match = take(/^(\d{1,5})x(\d{1,5}),\d+,\d+(?:([{[])|,\d+(?![\dx]))?/);
    if (!match || depth > SPLIT_TILES_MAX) throw invalid();
    const size = { cols: Number(match[1]), rows: Number(match[2]) };
    if (!match[3]) return { tree: leaf(String(leaves++)), size };
    const isColumns = match[3] === '{';
    const [along, across] = isColumns ? (['cols', 'rows'] as const) : (['rows', 'cols'] as const);
    const cells = [read(depth + 1)];
    while (take(/^,/)) cells.push(read(depth + 1));
    if (!take(isColumns ? /^\}/ : /^\]/)) throw invalid();
    const children = cells.map((cell) => ({ ...cell.tree, weight: cell.size[along] + 1 }));
    const measured = { ...size, [along]: totalWeight(children) - 1, [across]: cells[0]?.size[across] };
    // Old releases of tmux wrote a wrong size for the outermost cell.
    const addsUp = depth === 0 || (measured.cols === size.cols && measured.rows === size.rows);
    if (!addsUp || cells.some((cell) => cell.size[across] !== measured[across])) {
      throw tmuxFailure(`size mismatch after applying layout: ${layout}`);
    }
    return { tree: { axis: isColumns ? 'columns' : 'rows', children, weight: 1 }, size: measured };
  };
  const { tree, size } = read(0);
  if (rest) throw invalid();
  if (leaves < sessions.length) throw tmuxFailure(`have ${sessions.length} panes but need ${leaves}: ${layout}`);
  const sessionAt = (index: string) => sessions[Number(index)];
  const filled = rewrite(tree, (index) => (sessionAt(index) ? leaf(sessionAt(index) as string) : undefined));
  return { tree: filled as SplitTree, size };
}
