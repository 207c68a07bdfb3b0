// The ready-made layouts of a split. Each keeps the order of the tiles.
import { type Axis, leaf, leavesOf, type SplitTree } from './split-tree';

/** In the order in which tmux's `next-layout` visits its equivalents. */
export const LAYOUTS = ['even-columns', 'even-rows', 'main-top', 'main-left', 'tiled'] as const;
export type LayoutName = (typeof LAYOUTS)[number];

/** The main tile's share, against 1 for all the others together. */
const MAIN_WEIGHT = 1.5;

function evenly(axis: Axis, children: SplitTree[]): SplitTree {
  return children.length > 1 ? { axis, children, weight: 1 } : (children[0] as SplitTree);
}

function withMain(axis: Axis, [main, ...others]: SplitTree[]): SplitTree {
  const rest = evenly(axis === 'rows' ? 'columns' : 'rows', others);
  return evenly(axis, [{ ...(main as SplitTree), weight: MAIN_WEIGHT }, rest]);
}

function tiled(tiles: SplitTree[]): SplitTree {
  const columns = Math.ceil(Math.sqrt(tiles.length));
  const row = (at: number) => evenly('columns', tiles.slice(at * columns, (at + 1) * columns));
  const rows = Array.from({ length: Math.ceil(tiles.length / columns) }, (_, at) => row(at));
  return evenly('rows', rows);
}

export function laidOut(tree: SplitTree, layout: LayoutName): SplitTree {
  const tiles = leavesOf(tree).map(leaf);
  if (tiles.length === 1) return tree;
  if (layout === 'tiled') return tiled(tiles);
  if (layout === 'main-top' || layout === 'main-left')
    return withMain(layout === 'main-top' ? 'rows' : 'columns', tiles);
  return evenly(layout === 'even-rows' ? 'rows' : 'columns', tiles);
}

/** A tree's axes and proportions, as text that can be compared. */
function shapeOf(tree: SplitTree): string {
  if ('id' in tree) return '';
  const unit = tree.children[0]?.weight ?? 1;
  return `${tree.axis}(${tree.children.map((child) => (child.weight / unit).toFixed(2) + shapeOf(child))})`;
}

/** The layouts to try next, in order: those after the one that the tree has, except any that would look the same. */
export function layoutsAfter(tree: SplitTree): LayoutName[] {
  const shapes = LAYOUTS.map((layout) => shapeOf(laidOut(tree, layout)));
  const distinct = LAYOUTS.filter((_, at) => shapes.indexOf(shapes[at] as string) === at);
  const present = distinct.indexOf(LAYOUTS[shapes.indexOf(shapeOf(tree))] as LayoutName);
  return [...distinct.slice(present + 1), ...distinct.slice(0, Math.max(present, 0))];
}
