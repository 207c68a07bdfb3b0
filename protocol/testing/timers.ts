// Timers that a test can move forward in its own process, while real sockets go on working.
import { onTestFinished, vi } from 'vitest';

/** For the rest of the test, timeouts run as usual, and the function that this returns moves them on. */
export function movableTimers(): (ms: number) => void {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true, advanceTimeDelta: 5 });
  onTestFinished(() => void vi.useRealTimers());
  return (ms) => void vi.advanceTimersByTime(ms);
}
