import { expect, test } from 'vitest';
import { LINK_WINDOW_MAX, LINK_WINDOW_MIN } from '../limits';
import { LinkWindow } from './congestion';

/** A sender that always has more, on a path with one bottleneck and an endless buffer. Time is in whole ms. */
class Simulation {
  window = new LinkWindow();
  now = 0;
  busyUntil = 0;
  pongs = [];

  /** Returns the share of the path's rate that was used, and the longest that a keystroke would have queued. */
  run(ms, { rttMs, bytesPerMs }) {
    let busyMs = 0;
    let queuedMs = 0;
    for (const end = this.now + ms; this.now < end; this.now++) {
      while (this.pongs[0]?.at <= this.now) this.window.answered(this.pongs.shift().id, this.now);
      while (this.window.room > 0) {
        const size = Math.min(Math.max(this.window.size / 4, 2048), 65536);
        this.window.count(size);
        this.busyUntil = Math.max(this.busyUntil, this.now) + size / bytesPerMs;
        if (this.window.wantsProbe) this.ping(rttMs);
      }
      queuedMs = Math.max(queuedMs, this.busyUntil - this.now);
      busyMs += Math.min(Math.max(this.busyUntil - this.now, 0), 1);
    }
    return { used: busyMs / ms, queuedMs };
  }

  rest(ms) {
    for (const { id, at } of this.pongs.splice(0)) this.window.answered(id, at);
    this.now += ms;
  }

  ping(rttMs) {
    this.pongs.push({ id: this.window.probe(this.now), at: Math.max(this.busyUntil, this.now) + rttMs });
  }
}

function settledOn(path) {
  const simulation = new Simulation();
  simulation.ping(path.rttMs);
  simulation.run(5000, path);
  return simulation;
}

test.each([
  { rttMs: 50, bytesPerMs: 1000 },
  { rttMs: 50, bytesPerMs: 250 },
  { rttMs: 300, bytesPerMs: 2000 },
  { rttMs: 100, bytesPerMs: 20_000 },
  { rttMs: 2, bytesPerMs: 100_000 },
])('fills $bytesPerMs KB/s at $rttMs ms, and keeps the queue short', (path) => {
  const { used, queuedMs } = settledOn(path).run(20_000, path);
  expect(used).toBeGreaterThan(0.9);
  expect(queuedMs).toBeLessThan(Math.max(2 * path.rttMs, 30));
});

test('shrinks when the path slows, and grows again when it recovers', () => {
  const fast = { rttMs: 50, bytesPerMs: 5000 };
  const slow = { rttMs: 50, bytesPerMs: 250 };
  const simulation = settledOn(fast);
  simulation.run(5000, slow);
  expect(simulation.run(5000, slow).queuedMs).toBeLessThan(100);
  simulation.run(2000, fast);
  expect(simulation.run(5000, fast).used).toBeGreaterThan(0.9);
});

test('learns that the path has become longer', () => {
  const simulation = settledOn({ rttMs: 5, bytesPerMs: 1000 });
  const far = { rttMs: 150, bytesPerMs: 1000 };
  simulation.run(15_000, far);
  expect(simulation.run(5000, far).used).toBeGreaterThan(0.9);
});

test('floods that start and stop do not make a narrow path seem longer', () => {
  const path = { rttMs: 50, bytesPerMs: 250 };
  const simulation = settledOn(path);
  for (let flood = 0; flood < 20; flood++) {
    simulation.rest(1000);
    simulation.run(500, path);
  }
  expect(simulation.window.unloadedRttMs).toBeLessThan(55);
});

test('stays within its limits', () => {
  expect(settledOn({ rttMs: 200, bytesPerMs: 1e6 }).window.size).toBe(LINK_WINDOW_MAX);
  expect(settledOn({ rttMs: 10, bytesPerMs: 1 }).window.size).toBeGreaterThanOrEqual(LINK_WINDOW_MIN);
});

test('a pong that answers no ping frees nothing', () => {
  const window = new LinkWindow();
  window.count(window.size);
  const id = window.probe(0);
  window.answered(id + 1, 10);
  expect([window.room, window.rttMs]).toEqual([0, undefined]);
  window.answered(id, 20);
  expect([window.room, window.rttMs]).toEqual([window.size, 20]);
});
