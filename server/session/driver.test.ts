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
