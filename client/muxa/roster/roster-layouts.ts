// Reads a roster's `layouts`: each is a name, or `columns` or `rows` of further layouts, with optional `sizes`.
import type { Field } from '../../../machine/yaml';
import { plural } from '../../../protocol/text';
import { leaf, leavesOf, SPLIT_TILES_MAX, type SplitTree } from '../../../protocol/workspace/split-tree';

/** Sizes are only compared with each other. This leaves room for percentages, and for columns. */
const SIZE_MOST = 10_000;

function readSizes(field: Field, count: number): number[] {
  const sizes = field.list().map((each) => {
    const size = Number(each.text().replace(/%$/, ''));
    if (size >= 1 && size <= SIZE_MOST) return size;
    throw each.wrong('is not a size', `write a number from 1 to ${SIZE_MOST}`);
  });
  if (field.empty || sizes.length === count) return sizes;
  throw field.wrong(`has ${plural(sizes.length, 'number')} for ${count} parts`, 'give each part one');
}

export function readLayouts(layouts: Field, names: string[]): SplitTree[] {
  const placed = new Set<string>();

  function readName(field: Field): SplitTree {
    const name = field.text().normalize('NFC');
    if (!names.includes(name)) throw field.wrong(`is ${name || 'empty'}`, "name one of this roster's sessions");
    if (placed.has(name)) throw field.wrong(`is ${name}, which has a place already`, 'keep one');
    placed.add(name);
    return leaf(name);
  }

  function readBranch(field: Field, depth: number): SplitTree {
    const { columns, rows, sizes } = field.record(['columns', 'rows', 'sizes']);
    if (columns.empty === rows.empty) throw field.wrong('needs either columns or rows', 'write "columns: [a, b]"');
    const parts = (rows.empty ? columns : rows).list();
    if (parts.length < 2) throw field.wrong('has fewer than two parts', 'add one, or leave it out');
    // An anchor can make a layout a part of itself.
    if (depth >= SPLIT_TILES_MAX) throw field.wrong('is nested too deeply', 'flatten it');
    const weights = readSizes(sizes, parts.length);
    const children = parts.map((part, at) => ({
      ...(part.isMap || part.isList ? readBranch(part, depth + 1) : readName(part)),
      weight: weights[at] ?? 1,
    }));
    return { axis: rows.empty ? 'columns' : 'rows', children, weight: 1 };
  }

  return layouts.list().map((field) => {
    const tree = readBranch(field, 0);
    if (leavesOf(tree).length <= SPLIT_TILES_MAX) return tree;
    throw field.wrong(`has more than ${SPLIT_TILES_MAX} sessions`, 'make two layouts of it');
  });
}
