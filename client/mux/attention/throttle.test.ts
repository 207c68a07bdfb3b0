import { expect, test } from 'vitest';
import { ANNOUNCE_GAP_MS, SESSION_GAP_MAX_MS, Throttle } from './throttle';

test('news within the gap is announced together, and only the latest of each session', () => {
  const throttle = new Throttle();
  throttle.add('a', 'first');
  expect(throttle.take(0)).toEqual(['first']);
  for (const [session, news] of ['b1', 'c1', 'b2']) throttle.add(session, session + news);
  expect(throttle.take(ANNOUNCE_GAP_MS - 1)).toEqual([]);
  expect(throttle.take(ANNOUNCE_GAP_MS)).toEqual(['b2', 'c1']);
  expect(throttle.dueAt).toBe(Infinity);
});

test('a noisy session is announced ever more rarely, up to the limit, and delays no other', () => {
  const throttle = new Throttle();
  const times = Array.from({ length: 9 }, () => {
    throttle.add('noisy', 'again');
    const at = throttle.dueAt;
    throttle.take(at);
    return at;
  });
  const gaps = times.slice(1).map((at, index) => at - times[index]);
  expect(gaps).toEqual([1000, 2000, 4000, 8000, 16_000, 32_000, SESSION_GAP_MAX_MS, SESSION_GAP_MAX_MS]);
  throttle.add('noisy', 'again');
  throttle.add('calm', 'once');
  expect(throttle.take(times.at(-1) + ANNOUNCE_GAP_MS)).toEqual(['once']);
});

test('news that someone has looked at is not announced', () => {
  const throttle = new Throttle();
  throttle.add('a', 'seen');
  throttle.add('b', 'unseen');
  throttle.forget('a');
  expect(throttle.take(0)).toEqual(['unseen']);
});
