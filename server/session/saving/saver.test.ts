import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { makeSession } from '../../testing/daemon';
import { FLOOD_WAIT_MS, SAVE_MS, SessionSaver } from './saver';

vi.mock('../pty');

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A session that has just changed, and the mock that each of its saves calls. */
function changed({ flooding }) {
  const session = makeSession({ facts: { id: 'id' } });
  const pty = { flooding };
  const attempt = vi.fn(async () => true);
  const source = Object.create(session, { pty: { value: pty } });
  new SessionSaver(source, { files: { attempt }, held: () => false }, { isNew: false }).changed();
  return { pty, attempt };
}

test('a save that is due waits for the end of a fast flood', () => {
  const [calm, busy] = [changed({ flooding: false }), changed({ flooding: true })];
  vi.advanceTimersByTime(SAVE_MS.first);
  expect([calm, busy].map(({ attempt }) => attempt.mock.calls.length)).toEqual([1, 0]);
  busy.pty.flooding = false;
  vi.advanceTimersByTime(FLOOD_WAIT_MS.step);
  expect(busy.attempt).toHaveBeenCalledOnce();
});

test('a flood that goes on is saved at the limit', () => {
  const { attempt } = changed({ flooding: true });
  vi.advanceTimersByTime(FLOOD_WAIT_MS.most - 1);
  expect(attempt).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  expect(attempt).toHaveBeenCalledOnce();
});
