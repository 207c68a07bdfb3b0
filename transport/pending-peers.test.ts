import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { UNAUTHENTICATED_MS } from '../protocol/limits';
import { PENDING_PEERS_MAX, PendingPeers, sourceOf } from './pending-peers';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('a flood evicts its own oldest, and not an older peer from elsewhere', () => {
  const pendingPeers = new PendingPeers();
  const dropped = [];
  const quiet = pendingPeers.enter('192.0.2.1', () => dropped.push('quiet'));
  for (let index = 0; index < PENDING_PEERS_MAX + 2; index++)
    pendingPeers.enter(`2001:db8::${index}`, () => dropped.push(index));
  expect(dropped).toEqual([0, 1, 2]);
  expect(quiet.waiting).toBe(true);
});

test('only a peer that is still waiting runs out of time', () => {
  const pendingPeers = new PendingPeers();
  const dropped = [];
  pendingPeers.enter('::1', () => dropped.push('admitted')).leave();
  pendingPeers.enter('::1', () => dropped.push('silent'));
  vi.advanceTimersByTime(UNAUTHENTICATED_MS - 1);
  expect(dropped).toEqual([]);
  vi.advanceTimersByTime(1);
  expect(dropped).toEqual(['silent']);
});

test.each([
  ['::ffff:192.0.2.1', '192.0.2.1'],
  ['2001:db8:1:2:3:4:5:6', '2001:db8:1:2'],
  ['2001:db8::1', '2001:db8:0:0'],
  ['2001::4:5:6:7:8', '2001:0:0:4'],
])('%s counts as %s', (address, source) => {
  expect(sourceOf(address)).toBe(source);
});
