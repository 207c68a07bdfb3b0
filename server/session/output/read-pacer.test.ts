import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ECHO_MS, FLOOD_REPORTS, GIVE_WAY_GAP_MS, LastKeystroke, ReadPacer, TYPING_MS } from './read-pacer';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function afterChunkAt(pacer, now) {
  pacer.afterChunk(0, now);
  return { batches: pacer.batches, resting: pacer.resting };
}

test('a flood gives way to typing in another session, and to none in its own', () => {
  const rested = vi.fn();
  const lastKeystroke = new LastKeystroke();
  const [typed, flooding] = [new ReadPacer(lastKeystroke, () => {}), new ReadPacer(lastKeystroke, rested)];
  typed.noteTyping(0);
  expect(afterChunkAt(typed, 0)).toEqual({ batches: true, resting: false });
  expect(afterChunkAt(flooding, 0)).toEqual({ batches: false, resting: true });
  vi.advanceTimersByTime(ECHO_MS);
  expect(rested).toHaveBeenCalledOnce();
  expect(afterChunkAt(flooding, ECHO_MS)).toEqual({ batches: false, resting: false });
  expect(afterChunkAt(flooding, TYPING_MS)).toEqual({ batches: true, resting: false });
});

/** A flood that has had output since the first keystroke beside it. `onChange` records whether it gives way. */
function floodBesideTyping() {
  const lastKeystroke = new LastKeystroke();
  const changes = [];
  const typed = new ReadPacer(lastKeystroke, () => {});
  const flooding = new ReadPacer(lastKeystroke, () => changes.push(flooding.givingWay));
  typed.noteTyping(0);
  flooding.afterChunk(0, 50);
  return { typed, flooding, changes };
}

test('a flood gives way at the keystroke, before it is read again', () => {
  const { typed, flooding, changes } = floodBesideTyping();
  typed.noteTyping(100);
  expect([changes, flooding.resting]).toEqual([[true], true]);
  vi.advanceTimersByTime(ECHO_MS);
  typed.noteTyping(200);
  expect([changes, flooding.resting]).toEqual([[true, false], false]);
});

test('a session is beside typing for a while after a keystroke in another', () => {
  const { typed, flooding } = floodBesideTyping();
  expect([TYPING_MS - 1, TYPING_MS].map((now) => flooding.isBesideTyping(now))).toEqual([true, false]);
  expect(typed.isBesideTyping(0)).toBe(false);
});

test.each([
  [GIVE_WAY_GAP_MS - 1, false],
  [GIVE_WAY_GAP_MS, true],
])('%i ms after it last gave way, a flood does so again: %s', (gap, again) => {
  const { typed, flooding } = floodBesideTyping();
  typed.noteTyping(100);
  vi.advanceTimersByTime(ECHO_MS);
  flooding.afterChunk(0, 100 + ECHO_MS);
  typed.noteTyping(100 + gap);
  expect(flooding.givingWay).toBe(again);
});

test('a flood of reports rests without giving way, so that its tile is still painted', () => {
  const { flooding } = floodBesideTyping();
  flooding.afterChunk(FLOOD_REPORTS, 60);
  expect(flooding).toMatchObject({ resting: true, givingWay: false });
});
