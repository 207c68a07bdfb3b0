import { expect, test } from 'vitest';
import { chooseDriver, chooseSizer } from './driver';

const client = (rank, kind, more = {}) => ({ rank, view: { kind }, readOnly: false, typedInView: false, ...more });

test('the latest active client that shows the session drives and sizes it', () => {
  const full = client(2, 'stream');
  const all = [client(1, 'screen'), full, client(3, 'none'), client(4, 'stream', { readOnly: true })];
  expect(chooseDriver(all)).toBe(full);
  expect(chooseSizer(all)).toBe(full);
});

test('a tile sizes a session only when it is typed in and nobody has the session in full', () => {
  const [looking, typing, full] = [client(3, 'tile'), client(2, 'tile', { typedInView: true }), client(1, 'stream')];
  expect(chooseSizer([looking])).toBeUndefined();
  expect(chooseSizer([looking, typing])).toBe(typing);
  expect(chooseSizer([looking, typing, full])).toBe(full);
});

test("a split's tile sizes a session as a full view does, and a fallback only where there is neither", () => {
  const tile = (rank, sizing) => client(rank, 'tile', { view: { kind: 'tile', sizing } });
  const [full, inSplit, fallback] = [client(1, 'stream'), tile(2, 'always'), tile(3, 'fallback')];
  expect(chooseSizer([full, inSplit, fallback])).toBe(inSplit);
  expect(chooseSizer([full, fallback])).toBe(full);
  expect(chooseSizer([fallback])).toBe(fallback);
});
