import fc from 'fast-check';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { seeded } from '../testing/seeded';
import { BODY_MIN, bodiesOf, borderAt, borderMove, leastSize, withBorderAt } from './split-geometry';
import { LAYOUTS, laidOut, layoutsAfter } from './split-layouts';
import { AXES, leaf, leavesOf, SplitTree, withSplit } from './split-tree';
import { WorkspaceSet } from './workspace-set';

const sizes = fc.record({ cols: fc.integer({ min: 1, max: 200 }), rows: fc.integer({ min: 1, max: 60 }) });
const atLeast = (tree, { cols, rows }) => {
  const least = leastSize(tree);
  return { cols: Math.max(cols, least.cols), rows: Math.max(rows, least.rows) };
};

const action = fc.record({
  kind: fc.constantFrom('columns', 'rows', 'columns', 'rows', 'resize', 'drag', 'swap', 'breakOut', 'layout'),
  picks: fc.tuple(fc.nat(300), fc.nat(300), fc.nat(300)),
  size: sizes,
});

function resized(tree, size, tile, direction, cells) {
  const { border, position } = borderMove(tree, size, tile, direction, cells);
  return withBorderAt(tree, size, border, position);
}

function operationFor(tree, { kind, picks: [a, b, c], size: wanted }, serial) {
  const ids = leavesOf(tree);
  const [session, other] = [ids[a % ids.length], ids[b % ids.length]];
  const size = atLeast(tree, wanted);
  if (kind === 'swap' || kind === 'breakOut') return { kind, session, other };
  if (kind === 'layout') return { kind, session, layout: LAYOUTS[c % LAYOUTS.length] };
  if (kind === 'drag') return { kind: 'moveBorder', session, axis: AXES[b % 2], position: c - 20, size };
  if (kind !== 'resize') return { kind: 'split', session, axis: kind, added: `s${serial}` };
  const { border, position } = borderMove(tree, size, session, ['Left', 'Right', 'Up', 'Down'][b % 4], c % 20);
  return { kind: 'moveBorder', session: border.tile, axis: border.axis, position, size };
}

function applied(tree, ...operations) {
  const set = new WorkspaceSet();
  set.addWindow('w', { tree });
  for (const operation of operations) set.apply(operation);
  return set.all()[0].windows[0].tree;
}

const apply = (tree, action, serial) => applied(tree, operationFor(tree, action, serial));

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

test('an operation that is applied twice has the effect of one', () => {
  const property = fc.property(trees, action, (tree, next) => {
    const operation = operationFor(tree, next, 'last');
    const [once, twice] = [applied(tree, operation), applied(tree, operation, operation)];
    const size = operation.size ?? atLeast(once, next.size);
    expect(bodiesOf(twice, size)).toEqual(bodiesOf(once, size));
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

test('the next layout visits each different one once, and then begins again', () => {
  const visited = [THREE];
  for (let count = 0; count < 6; count++) visited.push(laidOut(visited.at(-1), layoutsAfter(visited.at(-1))[0]));
  expect(visited.slice(1).map((tree) => shape(tree))).toEqual([
    '40x39 39x39 40x39',
    '121x12 121x13 121x12',
    '121x23 60x15 60x15',
    '72x39 48x19 48x19',
    '60x19 60x19 121x19',
    '40x39 39x39 40x39',
  ]);
});

test('a border is dragged to the very cell, as far as its neighbours have room', () => {
  const border = borderAt(THREE, SIZE, 60, 30);
  expect(shape(withBorderAt(THREE, SIZE, border, 33))).toBe('33x39 87x19 87x19');
  expect(shape(withBorderAt(THREE, SIZE, border, 500))).toBe('110x39 10x19 10x19');
  expect([borderAt(THREE, SIZE, 59, 20), borderAt(THREE, SIZE, 70, 0)]).toEqual([undefined, undefined]);
});
