// A split: a tree of sessions of one daemon. A branch lays its children out side by side or one above the other, and
// shares its length among them by their weights.
//
//     columns ─┬─ editor              ┌────────┬───────┐
//              └─ rows ─┬─ tests      │ editor │ tests │
//                       └─ shell      │        ├───────┤
//                                     │        │ shell │
//                                     └────────┴───────┘
//
// Every function here returns a tree in normal form: a branch has two children or more, and none with its own axis.
import * as v from 'valibot';
import { count, shortText } from '../fields';

/** More than a large screen can show at a useful size. It also bounds a tree's depth. */
export const SPLIT_TILES_MAX = 32;

export const AXES = ['columns', 'rows'] as const;
export type Axis = (typeof AXES)[number];

export interface Leaf {
  id: string;
  weight: number;
}

export interface Branch {
  axis: Axis;
  children: SplitTree[];
  weight: number;
}

export type SplitTree = Leaf | Branch;

/** Wide enough for any series of halvings, and narrow enough that no sum or ratio overflows. */
const WEIGHT = { least: 1e-15, most: 1e15 };
const weight = v.pipe(v.number(), v.minValue(WEIGHT.least), v.maxValue(WEIGHT.most));

function treeSchema(depth: number): v.GenericSchema<SplitTree> {
  const leafSchema = v.object({ id: shortText, weight });
  if (depth === 0) return leafSchema;
  const children = v.pipe(v.array(v.lazy(() => treeSchema(depth - 1))), v.minLength(1), v.maxLength(SPLIT_TILES_MAX));
  return v.union([leafSchema, v.object({ axis: v.picklist(AXES), children, weight })]);
}

export const SplitTree = v.pipe(
  treeSchema(SPLIT_TILES_MAX),
  v.check((tree) => leavesOf(tree).length <= SPLIT_TILES_MAX, `a split has at most ${SPLIT_TILES_MAX} tiles`),
);

/** How format 1 stored a split: as a copy in each of its sessions, of which the one with the highest version holds. */
export const SplitCopy = v.object({ version: count, tree: SplitTree });
export type SplitCopy = v.InferOutput<typeof SplitCopy>;

export function leaf(id: string): Leaf {
  return { id, weight: 1 };
}

/** The sessions, from the top left to the bottom right. */
export function leavesOf(tree: SplitTree): string[] {
  return 'id' in tree ? [tree.id] : tree.children.flatMap(leavesOf);
}

export function totalWeight(children: SplitTree[]): number {
  return children.reduce((total, child) => total + child.weight, 0);
}

function weighing(tree: SplitTree, wanted: number): SplitTree {
  return { ...tree, weight: Math.min(Math.max(wanted, WEIGHT.least), WEIGHT.most) };
}

/** Puts a tree in each leaf's place. A leaf that gets none leaves its room to the one before it, or else the one after. */
export function rewrite(tree: SplitTree, replace: (id: string) => SplitTree | undefined): SplitTree | undefined {
  if ('id' in tree) {
    const replacement = replace(tree.id);
    return replacement && weighing(replacement, tree.weight);
  }
  const children: SplitTree[] = [];
  let unclaimed = 0;
  for (const child of tree.children) {
    const next = rewrite(child, replace);
    const room = child.weight + unclaimed;
    const before = next ? undefined : children.pop();
    unclaimed = next || before ? 0 : room;
    const parts = next && 'axis' in next && next.axis === tree.axis ? next.children : [next ?? []].flat();
    if (before) children.push(weighing(before, before.weight + room));
    children.push(...parts.map((part) => weighing(part, (room * part.weight) / totalWeight(parts))));
  }
  const [only] = children;
  return children.length > 1 ? { ...tree, children } : only && weighing(only, tree.weight);
}

/** Only the leaves that are wanted, each once. */
export function keepOnly(tree: SplitTree, wanted: (id: string) => boolean): SplitTree | undefined {
  const seen = new Set<string>();
  return rewrite(tree, (id) => (wanted(id) && !seen.has(id) && seen.add(id) ? leaf(id) : undefined));
}

export function renamed(tree: SplitTree, names: ReadonlyMap<string, string>): SplitTree {
  return rewrite(tree, (id) => leaf(names.get(id) ?? id)) as SplitTree;
}

export function sideBySide(left: SplitTree, right: SplitTree): SplitTree {
  return rewrite(withSplit(leaf('left'), 'left', 'columns', 'right'), (id) =>
    id === 'left' ? left : right,
  ) as SplitTree;
}

/** Gives the second half of one leaf's room to a new one. */
export function withSplit(tree: SplitTree, at: string, axis: Axis, added: string): SplitTree {
  const halves: Branch = { axis, children: [leaf(at), leaf(added)], weight: 1 };
  return rewrite(tree, (id) => (id === at ? halves : leaf(id))) as SplitTree;
}
