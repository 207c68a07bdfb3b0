// A simulation of saving, ending, erasing and restoring. Each seeded history of sessions is run once for each call that it
// makes to the disk, with a fault at that call: a power cut, a failing write, a failing read or a step of the clock.
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { seeded } from '../../../protocol/testing/seeded';
import { TestDaemon, textOf } from '../../testing/daemon';
import { RETRY_MS } from './ended';
import { openModel } from './replay';
import { SAVE_MS } from './saver';

const { disk } = await vi.hoisted(async () => ({ disk: new (await import('./testing/disk')).MemoryDisk() }));
vi.mock('node:fs', async (original) => disk.sync(await original()));
vi.mock('node:fs/promises', async (original) => disk.async(await original()));
vi.mock('node:zlib', async (original) => {
  // With no thread in between, a run depends on its seed alone.
  const zlib = await original();
  const inline = (call) => (bytes, options, done) =>
    Promise.resolve()
      .then(() => done(null, call(bytes, options)))
      .catch(done);
  return { ...zlib, gzip: inline(zlib.gzipSync), gunzip: inline(zlib.gunzipSync) };
});
vi.mock('../pty');

beforeAll(() => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'Date'] });
  for (const name of ['XDG_STATE_HOME', 'XDG_CONFIG_HOME', 'MUX_RUNTIME_DIR']) vi.stubEnv(name, `/simulated/${name}`);
});
afterAll(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

const FOLDER = { savesFolder: '/simulated/sessions' };
const YEAR_MS = 365 * 86_400_000;
const POWER_CUT = new Error('the power is off');

/** What a user may count on, for the session with one name. */
interface Promised {
  printed: string[];
  /** How many of those lines have had time to be saved. */
  saved: number;
  status?: number;
  killed?: boolean;
}

class SavingSimulation {
  promised = new Map<string, Promised>();
  calls = 0;
  powered = true;
  private ids = 0;

  constructor(fault?, at = -1) {
    disk.files.clear();
    // A failing disk fails a few calls in a row.
    const failing = (kind) => fault === kind && this.calls > at && this.calls <= at + 3;
    disk.before = (kind) => {
      if (this.calls++ === at && fault === 'power') this.powered = false;
      if (this.calls === at && fault === 'clock') vi.setSystemTime(Date.now() + (at % 2 ? YEAR_MS : -YEAR_MS));
      if (!this.powered) throw POWER_CUT;
      if (failing(kind)) throw Object.assign(new Error('EIO'), { code: 'EIO' });
    };
    this.boot();
  }

  /** The key file stays, as after a stop or a kill of both the daemon and its keeper. */
  boot() {
    this.daemon = new TestDaemon(FOLDER);
    this.daemon.saves.ended.load();
  }

  async pass(ms) {
    for (let left = ms; left > 0; left -= 500) {
      await vi.advanceTimersByTimeAsync(500);
      while (this.daemon.saves.files.pending > 0) await new Promise(setImmediate);
    }
  }

  async settle() {
    await this.pass(3 * (SAVE_MS.every + RETRY_MS));
    for (const promised of this.powered ? this.promised.values() : []) promised.saved = promised.printed.length;
  }

  async restart() {
    this.powered = false;
    await this.pass(500);
    vi.clearAllTimers();
    this.powered = true;
    this.boot();
  }

  async step([action, name]) {
    const { sessions, endings, saves } = this.daemon;
    const [session, promised] = [sessions.lookUp(name), this.promised.get(name)];
    const record = saves.ended.lookUp(name);
    if (action === 'settle') await this.settle();
    else if (!promised) {
      await saves.readMode();
      this.daemon.add({ facts: { id: `id${this.ids++}`, name } });
      this.promised.set(name, { printed: [], saved: 0 });
    } else if (action === 'print' && session)
      session.printLine(promised.printed[promised.printed.push(`${name}-${promised.printed.length}`) - 1]);
    else if (action === 'fail' && session) {
      promised.status = 3;
      endings.exited(session.id, 3);
    } else if (action === 'kill' && session) {
      promised.killed = true;
      endings.expectKill(session, {});
      endings.exited(session.id, 129);
    } else if (action === 'restore' && record && !session && !promised.killed) {
      await this.daemon.restore(record, `id${this.ids++}`).then(
        () => delete promised.status,
        () => {},
      );
    }
    await this.pass(500);
  }

  async run(steps) {
    for (const step of steps) if (this.powered) await this.step(step);
    await this.settle();
    const wasCut = !this.powered;
    await this.restart();
    await this.pass(2 * RETRY_MS);
    if (!this.powered) await this.restart();
    disk.before = () => {};
    await this.pass(2 * RETRY_MS);
    return wasCut;
  }

  async check(wasCut) {
    const { ended } = this.daemon.saves;
    for (const [name, { printed, saved, status, killed }] of this.promised) {
      const records = ended.all().filter((record) => record.name === name);
      // A kill that a power cut has interrupted may leave its session listed, which loses nothing.
      if (killed && !wasCut) expect(records, `${name} was killed`).toEqual([]);
      if (killed || (wasCut && records.length === 0 && saved === 0)) continue;
      expect(records, `${name} is listed once`).toHaveLength(1);
      const [record] = records;
      const lines = textOf(await openModel(record, (await ended.output(record)).saved)).filter((line) =>
        /^\w-\d+$/.test(line),
      );
      expect(lines, `${name} has each line once`).toEqual(
        printed.slice(0, wasCut ? Math.max(lines.length, saved) : Infinity),
      );
      if (!wasCut) expect(record.end.exitCode, `the status of ${name}`).toBe(status ?? null);
    }
  }
}

const step = fc.tuple(
  fc.constantFrom('print', 'print', 'print', 'settle', 'settle', 'fail', 'restore', 'restore', 'kill'),
  fc.constantFrom('a', 'a', 'b'),
);
const EVERYTHING = 'print print settle print fail settle restore print settle print fail restore print'
  .split(' ')
  .map((action) => [action, 'a']);

describe.each(['power', 'write', 'read', 'clock'])('with a fault of the kind "%s" at any call', (fault) => {
  test('nothing is lost, and nothing is kept twice', async () => {
    const property = fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 10 }), async (steps) => {
      const faultless = new SavingSimulation();
      await faultless.check(await faultless.run(steps));
      for (let at = 0; at < faultless.calls; at++) {
        const simulation = new SavingSimulation(fault, at);
        await simulation.check(await simulation.run(steps));
      }
    });
    await fc.assert(property, { ...seeded(3), examples: [[EVERYTHING]] });
  });
});
