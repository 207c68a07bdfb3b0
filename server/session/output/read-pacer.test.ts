import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ECHO_MS, LastKeystroke, ReadPacer, TYPING_MS } from './read-pacer';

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
