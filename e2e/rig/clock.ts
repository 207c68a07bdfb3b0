// A clock that a test can move, in every Node process that it starts, so that no test has to sit out a timeout.
import { once } from 'node:events';
import { renameSync, writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { CHECKOUT, type Machine } from './machine';
import { isStopped } from './processes';
import { Changes, POLL_MS, until } from './wait';

/** Shorter than any heartbeat's tick, so that a live link gets to answer each ping, and nothing takes it for a sleep. */
const STEP_MS = 250;

/** A process, and how far ahead it has confirmed that it is. One that is still loading has yet to say either. */
interface ClockUser {
  pid?: number;
  ahead?: number;
}

export class TestClock {
  private ahead = 0;
  private readonly changes = new Changes();
  private readonly processes = new Map<Socket, ClockUser>();

  private constructor(private readonly path: string) {}

  /** Applies to the programs that start from now on: on this machine, and on each that is made later. */
  static async start(machine: Machine): Promise<TestClock> {
    const clock = new TestClock(machine.site.freshPath('clock'));
    clock.publish();
    const server = createServer((socket) => clock.accept(socket)).listen(clock.path);
    await once(server, 'listening');
    machine.site.defer(() => server.close());
    const env = { NODE_OPTIONS: `--require ${join(CHECKOUT, 'e2e/rig/clock-preload.cjs')}`, E2E_CLOCK: clock.path };
    for (const each of [machine, machine.site]) Object.assign(each.env, env);
    return clock;
  }

  /** Moves time on, in steps. The real time that the steps take counts too, so a busy machine does not overshoot. */
  async advance(ms: number): Promise<void> {
    const now = () => Math.floor(performance.now()) + this.ahead;
    const end = now() + ms;
    for (let left = ms; left > 0; left = end - now()) await this.jump(Math.min(left, STEP_MS));
  }

  /** Moves time on in steps until the promise settles, and returns it. For a wait whose timer has yet to be set. */
  async during<Value>(promise: Promise<Value>): Promise<Value> {
    let settled = false;
    const settle = () => {
      settled = true;
    };
    promise.then(settle, settle);
    await until(() => settled || this.jump(STEP_MS), 'a wait to end while the clock ran');
    return promise;
  }

  /** Moves time on at once, as a machine sees it after a sleep. */
  async jump(ms: number): Promise<undefined> {
    this.ahead += ms;
    this.publish();
    for (const socket of this.processes.keys()) socket.write(`${this.ahead}\n`);
    const caughtUp = ({ pid, ahead }: ClockUser) => ahead === this.ahead || (pid !== undefined && isStopped(pid));
    // A process that has been sent SIGSTOP stops a moment later, and sends no event when it does.
    const poll = setInterval(() => this.changes.notify(), POLL_MS);
    await this.changes
      .wait(() => [...this.processes.values()].every(caughtUp) || undefined, 'every clock to move')
      .finally(() => clearInterval(poll));
  }

  private publish(): void {
    writeFileSync(`${this.path}.new`, String(this.ahead));
    renameSync(`${this.path}.new`, `${this.path}.ahead`);
  }

  private accept(socket: Socket): void {
    const known: ClockUser = {};
    this.processes.set(socket, known);
    socket.write(`${this.ahead}\n`);
    socket.on('error', () => {}).on('close', () => this.processes.delete(socket) && this.changes.notify());
    createInterface({ input: socket })
      .on('error', () => {})
      .on('line', (line) => {
        if (known.pid === undefined) known.pid = Number(line);
        else known.ahead = Number(line);
        this.changes.notify();
      });
  }
}
