import { expect, test } from 'vitest';
import { Heartbeat, TICK_MS } from './heartbeat';

/** The verdicts other than "fine", each with its time. */
function verdicts(heartbeat, ticks, received) {
  const all = Array.from({ length: ticks }, (_, tick) => [heartbeat.tick(received(tick), false), (tick + 1) * TICK_MS]);
  return all.filter(([verdict]) => verdict !== 'fine');
}

test('a silent link is pinged, and then found dead in time for a redial within 8 s', () => {
  expect(verdicts(new Heartbeat(), 11, () => 0)).toEqual([
    ['ping', 2000],
    ['dead', 5500],
  ]);
});

test('a link that carries anything needs no ping', () => {
  expect(verdicts(new Heartbeat(), 100, (tick) => tick)).toEqual([]);
});

test('after a sleep a link has one second to answer', () => {
  const [silent, alive] = [new Heartbeat(), new Heartbeat()];
  expect([silent.tick(0, true), alive.tick(0, true)]).toEqual(['ping', 'ping']);
  expect(verdicts(silent, 2, () => 0)).toEqual([['dead', 1000]]);
  expect(verdicts(alive, 2, () => 9)).toEqual([]);
});
