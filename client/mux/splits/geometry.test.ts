import fc from 'fast-check';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { leaf, leavesOf, renamed, SplitSet, SplitTree, withSplit } from '../../../protocol/split-tree';
import { seeded } from '../../../protocol/testing/seeded';
import { BODY_MIN, bodiesOf, borderAt, leastSize, resized, withBorderAt } from './geometry';

const sizes = fc.record({ cols: fc.integer({ min: 1, max: 200 }), rows: fc.integer({ min: 1, max: 60 }) });
const atLeast = (tree, { cols, rows }) => {
  const least = leastSize(tree);
  return { cols: Math.max(cols, least.cols), rows: Math.max(rows, least.rows) };
};

const action = fc.record({
  kind: fc.constantFrom('columns', 'rows', 'columns', 'rows', 'resize', 'drag', 'swap', 'remove'),
  picks: fc.tuple(fc.nat(300), fc.nat(300), fc.nat(300)),
  size: sizes,
});

function apply(tree, { kind, picks: [a, b, c], size }, serial) {
  const ids = leavesOf(tree);
  const [id, other] = [ids[a % ids.length], ids[b % ids.length]];
  const room = atLeast(tree, size);
  if (kind === 'swap')
    return renamed(
      tree,
      new Map([
        [id, other],
        [other, id],
      ]),
    );
  if (kind === 'resize') return resized(tree, room, id, ['Left', 'Right', 'Up', 'Down'][b % 4], c % 20);
  if (kind === 'drag') return withBorderAt(tree, room, { axis: b % 2 ? 'rows' : 'columns', tile: id }, c - 20);
  if (kind !== 'remove') return withSplit(tree, id, kind, `s${serial}`);
  const set = new SplitSet();
  set.arrange(tree);
  set.arrange(leaf(id));
  const left = ids.find((each) => each !== id) ?? id;
  return set.of(left) ?? leaf(left);
}

const trees = fc.array(action, { maxLength: 30 }).map((actions) => actions.reduce(apply, leaf('first')));

test('after any actions and at any size that they fit, the tiles with their titles and rules cover the screen once', () => {
  const property = fc.property(trees, sizes, (tree, wanted) => {
    const size = atLeast(tree, wanted);
    const bodies = bodiesOf(tree, size);
    const covered = new Uint8Array(size.cols * size.rows);
    for (const { x, y, cols, rows } of bodies.values()) {
      expect(cols >= BODY_MIN.cols && rows >= BODY_MIN.rows && x + cols <= size.cols && y + rows <= size.rows).toBe(
        true,
      );
      for (let row = y - 1; row < y + rows; row++)
        for (let col = Math.max(x - 1, 0); col < x + cols; col++) covered[row * size.cols + col]++;
    }
    expect(new Set(covered)).toEqual(new Set([1]));
    expect([...bodies.keys()]).toEqual(leavesOf(tree));
    expect(v.is(SplitTree, tree)).toBe(true);
  });
  fc.assert(property, seeded(300));
});

test('a terminal that is a cell too small shows no split', () => {
  const property = fc.property(trees, (tree) => {
    const { cols, rows } = leastSize(tree);
    expect(bodiesOf(tree, { cols: cols - 1, rows })).toBeUndefined();
    expect(bodiesOf(tree, { cols, rows: rows - 1 })).toBeUndefined();
  });
  fc.assert(property, seeded(50));
});

const SIZE = { cols: 121, rows: 40 };
const THREE = withSplit(withSplit(leaf('a'), 'a', 'columns', 'b'), 'b', 'rows', 'c');
const shape = (tree, size = SIZE) =>
  [...bodiesOf(tree, size).values()].map(({ cols, rows }) => `${cols}x${rows}`).join(' ');

test('a split halves a tile, and scales with the terminal', () => {
  expect(shape(THREE)).toBe('60x39 60x19 60x19');
  expect(shape(THREE, { cols: 41, rows: 10 })).toBe('20x9 20x4 20x4');
});

test.for([
  ['a', 'Right', '64x39 56x19 56x19'],
  ['c', 'Left', '56x39 64x19 64x19'],
  ['b', 'Down', '60x39 60x23 60x15'],
  ['c', 'Up', '60x39 60x15 60x23'],
  ['a', 'Down', '60x39 60x19 60x19'],
])('resizing %s %s gives %s', ([tile, direction, wanted]) => {
  expect(shape(resized(THREE, SIZE, tile, direction, 4))).toBe(wanted);
});

test('a border is dragged to the very cell, as far as its neighbours have room', () => {
  const border = borderAt(THREE, SIZE, 60, 30);
  expect(shape(withBorderAt(THREE, SIZE, border, 33))).toBe('33x39 87x19 87x19');
  expect(shape(withBorderAt(THREE, SIZE, border, 500))).toBe('110x39 10x19 10x19');
  expect([borderAt(THREE, SIZE, 59, 20), borderAt(THREE, SIZE, 70, 0)]).toEqual([undefined, undefined]);
});
