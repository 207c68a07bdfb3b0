import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { UNAUTHENTICATED_MS } from '../protocol/limits';
import { LOBBY_MAX, Lobby, sourceOf } from './lobby';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('a flood evicts its own oldest, and not an older peer from elsewhere', () => {
  const lobby = new Lobby();
  const dropped = [];
  const quiet = lobby.enter('192.0.2.1', () => dropped.push('quiet'));
  for (let index = 0; index < LOBBY_MAX + 2; index++) lobby.enter(`2001:db8::${index}`, () => dropped.push(index));
  expect(dropped).toEqual([0, 1, 2]);
  expect(quiet.waiting).toBe(true);
});

test('only a peer that is still waiting runs out of time', () => {
  const lobby = new Lobby();
  const dropped = [];
  lobby.enter('::1', () => dropped.push('admitted')).leave();
  lobby.enter('::1', () => dropped.push('silent'));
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
