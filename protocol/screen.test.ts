import fc from 'fast-check';
import { expect, test } from 'vitest';
import { check } from './link/check';
import { pack, unpack } from './link/msgpack';
import { applyScreenUpdate, mergeScreenUpdates, ScreenDiffer, ScreenUpdate } from './screen';
import { seeded } from './testing/seeded';

const MODES = {
  ...{ cursorKeys: false, keypad: false, paste: false, focus: false },
  ...{ mouse: 0, mouseEncoding: 0, kittyFlags: 0, modifyOtherKeys: 0 },
};

const SCREEN = {
  size: { cols: 1, rows: 2 },
  origin: { x: 0, y: 0 },
  cursor: { x: 0, y: 0, visible: true, shape: 0 },
  modes: MODES,
  title: '',
  alternate: false,
  colours: {},
  lines: ['a', 'b'],
};

const CHANGES = [
  {},
  { lines: ['a', 'c'] },
  { lines: ['d', 'b'] },
  { size: { cols: 2, rows: 2 } },
  { origin: { x: 1, y: 0 } },
  { cursor: { x: 0, y: 1, visible: false, shape: 2 } },
  { modes: { ...MODES, paste: true } },
  { title: 'new' },
  { alternate: true },
  { reversed: true },
  { wrapped: [1] },
  { colours: { background: 0xff } },
];

const screens = fc.array(
  fc.subarray(CHANGES, { maxLength: 3 }).map((changes) => Object.assign({}, SCREEN, ...changes)),
  { minLength: 1 },
);

/** As the other end reads them. */
function updatesOf(all) {
  const differ = new ScreenDiffer();
  const updates = all.flatMap((screen) => differ.update(1, screen) ?? []);
  return updates.map((update) => check(ScreenUpdate, unpack(pack(update), 'it'), 'it'));
}

test('updates lead to the last screen, one by one or merged', () => {
  const property = fc.property(screens, (all) => {
    const updates = updatesOf(all);
    expect(updates.reduce(applyScreenUpdate, undefined)).toEqual(all.at(-1));
    expect(applyScreenUpdate(undefined, updates.reduce(mergeScreenUpdates))).toEqual(all.at(-1));
  });
  fc.assert(property, seeded(200));
});

test('an update for typing has one line and the cursor, and an equal screen has no update', () => {
  const [, ...later] = updatesOf([SCREEN, structuredClone(SCREEN), { ...SCREEN, lines: ['a', 'c'] }]);
  expect(later).toEqual([{ serial: 1, changed: [[1, 'c']], cursor: SCREEN.cursor }]);
});

test('a first update must have the facts, and rows that it skips are empty', () => {
  const [whole] = updatesOf([SCREEN]);
  expect(() => applyScreenUpdate(undefined, { ...whole, facts: undefined })).toThrow(/a first screen without/);
  expect(applyScreenUpdate(undefined, { ...whole, changed: [[2, 'c']] }).lines).toEqual(['', '', 'c']);
});
