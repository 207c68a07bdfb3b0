import { expect, test } from 'vitest';
import { chooseSigner } from './signer';

const client = (rank, { offers = true, silent = false } = {}) => ({
  rank,
  offers,
  silent,
});

test('the latest active offerer signs, wherever it stands', () => {
  const [early, late] = [client(1), client(2)];
  expect(chooseSigner([early, late])).toBe(late);
  expect(chooseSigner([late, early])).toBe(late);
});

test('a client that does not offer, or has fallen silent, is passed over', () => {
  const offerer = client(1);
  const others = [client(2, { offers: false }), client(3, { silent: true })];
  expect(chooseSigner([offerer, ...others])).toBe(offerer);
  expect(chooseSigner(others)).toBeUndefined();
});
