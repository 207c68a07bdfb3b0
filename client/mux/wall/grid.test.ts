import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../protocol/testing/seeded';
import { neighbours, slotAt } from '../layout';
import { grid } from './grid';

const tilesPerRow = ({ slots }) =>
  [...new Set(slots.map(({ body }) => body.y))].map((y) => slots.filter(({ body }) => body.y === y).length);

test.each([
  [1, 80, 24, [1]],
  [2, 200, 24, [2]],
  [2, 80, 60, [1, 1]],
  [3, 160, 48, [2, 1]],
  [4, 200, 50, [2, 2]],
  [9, 80, 24, [3, 3, 3]],
])('%i tiles in %i by %i lie in rows of %j', (count, cols, rows, wanted) => {
  expect(tilesPerRow(grid(count, 0, { cols, rows }))).toEqual(wanted);
});

test('tiles that do not fit go on pages, and the page follows the focus', () => {
  const size = { cols: 80, rows: 24 };
  expect(grid(11, 8, size)).toMatchObject({ page: 0, pages: 2, slots: { length: 9 } });
  expect(grid(11, 9, size)).toMatchObject({ page: 1, slots: [{ index: 9 }, { index: 10 }] });
  expect(grid(4, 2, { cols: 10, rows: 3 })).toMatchObject({
    pages: 4,
    slots: [{ index: 2, body: { x: 0, y: 1, cols: 10, rows: 2 } }],
  });
});

test('arrows lead to the tile on that side, or nowhere', () => {
  const layout = grid(4, 0, { cols: 200, rows: 50 });
  const from = (index) =>
    ['Up', 'Down', 'Left', 'Right'].map((way) => neighbours(layout.slots, layout.slots[index], way)[0]?.index);
  expect(from(0)).toEqual([undefined, 2, undefined, 1]);
  expect(from(3)).toEqual([1, undefined, 2, undefined]);
});

test('at any size the tiles cover the screen without overlap, and the focused one is among them', () => {
  const sizes = fc.record({ cols: fc.integer({ min: 1, max: 160 }), rows: fc.integer({ min: 1, max: 50 }) });
  const property = fc.property(sizes, fc.integer({ min: 1, max: 60 }), fc.nat(), (size, count, pick) => {
    const layout = grid(count, pick % count, size);
    const rows = size.rows - Number(layout.status);
    expect(layout.slots.map(({ index }) => index)).toContain(pick % count);
    const area = layout.slots.reduce((sum, { body }) => sum + (body.cols + 1) * (body.rows + 1), 0);
    expect(area).toBe((size.cols + 1) * rows);
    const cells = Array.from({ length: size.cols * rows }, (_, at) => [at % size.cols, Math.floor(at / size.cols)]);
    expect(cells.filter(([x, y]) => !slotAt(layout, x, y))).toEqual([]);
  });
  fc.assert(property, seeded(200));
});
