// The client's end of port forwarding: keeps each `-L`, `-R` and `-D` going from one link to the next.

import { EventEmitter } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { REMOTE_FORWARD } from '../../../protocol/channels/services';
import type { Forward } from '../../../protocol/forwarding';
import { dialEndpoint } from '../../../transport/ports/endpoint';
import { joinSocket } from '../../../transport/ports/join';
import type { LinkUser } from '../client';
import type { Connection } from '../route/handshake';
import { Claim } from './claim';
import { sameListener } from './endpoints';
import { LocalForward } from './local';
import { RemoteForward } from './remote';
import { type ListenerState, Reporter, type Reporting } from './reporter';
import { serveReverseSocks } from './socks-server';

interface Entry {
  forward: Forward;
  reporter: Reporter;
  runner: LocalForward | RemoteForward;
}

export class Ports implements LinkUser {
  /** `change`: a forward that was added has begun to listen. */
  readonly events = new EventEmitter<{ change: [] }>();
  private entries: Entry[] = [];
  private current: Connection | undefined;
  private closed = false;

  constructor(
    /** The target. Clients that forward the same port to the same one share the listener. */
    private readonly host: string,
    private readonly notify: (text: string) => void,
  ) {}

  list(): { forward: Forward; state: ListenerState }[] {
    return this.entries.map(({ forward, reporter }) => ({ forward, state: reporter.state }));
  }

  /** The forward listens once there is a link. Resolves then, with the reason if it could not listen. */
  async add(forward: Forward, reporting: Reporting = 'failures'): Promise<string | undefined> {
    const reporter = new Reporter(forward, (text) => this.closed || this.notify(text), reporting);
    const runner =
      forward.flag === 'R'
        ? new RemoteForward(forward, reporter)
        : new LocalForward(forward, reporter, new Claim(this.host, forward));
    this.entries.push({ forward, reporter, runner });
    if (this.current && !this.closed) runner.connect(this.current);
    const problem = await reporter.outcome();
    if (problem === undefined) this.events.emit('change');
    return problem;
  }

  /** Adds each forward whose listener no other has. Any number of forwards may ask for any free port. */
  addMissing(forwards: Forward[]): void {
    for (const forward of forwards) {
      const anyPort = 'port' in forward.listen && forward.listen.port === 0;
      const clashes = ({ forward: other }: Entry) =>
        sameListener(other, forward) && (!anyPort || isDeepStrictEqual(other.to, forward.to));
      if (!this.entries.some(clashes)) void this.add(forward);
    }
  }

  /** Stops listening. Connections that are open stay so, as with ssh. */
  remove(forward: Forward): void {
    this.entries.find((entry) => entry.forward === forward)?.runner.close();
    this.entries = this.entries.filter((entry) => entry.forward !== forward);
  }

  connect(connection: Connection): void {
    if (this.closed) return;
    this.current = connection;
    connection.channels.serve(REMOTE_FORWARD, (channel, { request }) => {
      const entry = this.entries.find(({ runner }) => runner instanceof RemoteForward && runner.request === request);
      if (!entry) throw new Error('no such forward was asked for');
      const { to, permitted = [] } = entry.forward;
      if (to) joinSocket(channel, dialEndpoint(to), (reason) => entry.reporter.connectionFailed(reason));
      else serveReverseSocks(channel, permitted);
    });
    for (const { runner } of this.entries) runner.connect(this.current);
  }

  /** Stops listening. Open connections end with the link. */
  close(): void {
    this.closed = true;
    for (const { runner } of this.entries) runner.close();
  }
}
