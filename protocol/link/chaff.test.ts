import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { linkPair } from '../testing/pipes';
import { ANSWER_IDLE_MS, answerChaff, ChaffClock } from './chaff';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test.for([
  ['just before the daemon stops waiting for ticks is padded', ANSWER_IDLE_MS - 1, true],
  ['after that leaves as it is', ANSWER_IDLE_MS, false],
])('when the network stalls, an acknowledgement %s', ([, stalledMs, padded]) => {
  const { a: client, b: daemon, aPipe, bPipe } = linkPair({ now: Date.now });
  answerChaff(daemon);
  new ChaffClock(client).extend();
  vi.advanceTimersToNextTimer();
  aPipe.deliver();

  vi.advanceTimersByTime(stalledMs);
  daemon.send('input_ack', 1, { offset: 1 });
  vi.advanceTimersByTime(1);
  const [answer, ...later] = bPipe.writes.map(({ length }) => length);
  expect(later.at(-1) === answer).toBe(padded);
});
