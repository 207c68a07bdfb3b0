// Node loads this first in each process of a test that has a TestClock. It lets the test move that process's clocks
// and timers forward. Between such moves, time passes as usual.
const { connect } = require('node:net');
const promises = require('node:timers/promises');

const real = { setTimeout, clearTimeout, dateNow: Date.now, uptime: process.uptime, hrtime: process.hrtime };
const realMs = () => Number(real.hrtime.bigint()) / 1e6;

/** How far the clocks are ahead. A process that starts later must agree with the others on the date. */
let ahead = Number(require('node:fs').readFileSync(`${process.env.E2E_CLOCK}.ahead`, 'utf8'));
const now = () => realMs() + ahead;

const performanceNow = performance.now.bind(performance);
performance.now = () => performanceNow() + ahead;
Date.now = () => real.dateNow() + ahead;
process.uptime = () => real.uptime() + ahead / 1000;

const pending = new Set();

class MovableTimer {
  #referenced = true;
  #real;

  constructor(callback, ms, args, repeats) {
    Object.assign(this, { callback, ms: Math.max(ms || 0, 1), args, repeats });
    this.refresh();
  }

  refresh() {
    this.due = now() + this.ms;
    pending.add(this);
    return this.schedule();
  }

  schedule() {
    real.clearTimeout(this.#real);
    this.#real = real.setTimeout(() => this.fire(), Math.max(this.due - now(), 0));
    return this.#referenced ? this : this.unref();
  }

  fire() {
    if (this.repeats) this.refresh();
    else this.close();
    this.callback(...this.args);
  }

  close() {
    real.clearTimeout(this.#real);
    pending.delete(this);
  }

  unref() {
    this.#referenced = false;
    this.#real.unref();
    return this;
  }
}

globalThis.setTimeout = (callback, ms, ...args) => new MovableTimer(callback, ms, args, false);
globalThis.setInterval = (callback, ms, ...args) => new MovableTimer(callback, ms, args, true);
globalThis.clearTimeout = globalThis.clearInterval = (timer) => void timer?.close();
promises.setTimeout = (ms, value, { signal, ref = true } = {}) =>
  new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const timer = new MovableTimer(resolve, ms, [value], false);
    if (!ref) timer.unref();
    signal?.addEventListener('abort', () => reject(timer.close() ?? signal.reason));
  });
AbortSignal.timeout = (ms) => {
  const controller = new AbortController();
  setTimeout(() => controller.abort(new DOMException('The time is up', 'TimeoutError')), ms).unref();
  return controller.signal;
};

// Each line from the test says how far ahead to be. The reply comes after the timers that this has made due.
const socket = connect(process.env.E2E_CLOCK).unref();
socket.on('error', () => {}).write(`${process.pid}\n`);
socket.on('data', (lines) => {
  ahead = Number(String(lines).trim().split('\n').at(-1));
  for (const timer of [...pending].sort((a, b) => a.due - b.due)) timer.schedule();
  real.setTimeout(() => socket.write(`${ahead}\n`), 2);
});
