// The client's end of port forwarding: keeps each `-L` and `-R` going from one link to the next.

import type { Failure } from '../../protocol/failure';
import type { Forward } from '../../protocol/forwarding';
import type { Target } from '../../protocol/target';
import { PortTable } from '../../transport/ports/table';
import type { LinkUser } from './client';
import { missingFeature } from './compatibility';
import type { Connection } from './handshake';
import { LocalForward } from './ports/local';
import { RemoteForward } from './ports/remote';
import { Reporter } from './ports/reporter';

interface Entry {
  forward: Forward;
  reporter: Reporter;
  runner: LocalForward | RemoteForward;
}

export class Ports implements LinkUser {
  private entries: Entry[] = [];
  private current: (Connection & { table: PortTable }) | undefined;
  private closed = false;
  /** Why nothing can be forwarded over the current link. It is said once. */
  private unsupported: Failure | undefined;

  constructor(
    private readonly target: Target,
    private readonly notify: (text: string) => void,
  ) {}

  /** `open`: its listener is bound, as far as is known. */
  list(): { forward: Forward; open: boolean }[] {
    return this.entries.map(({ forward, reporter }) => ({ forward, open: reporter.open }));
  }

  /** Nothing listens before the first link. `announce`: the user is told when it does. */
  add(forward: Forward, { announce = false } = {}): void {
    if (this.unsupported) throw this.unsupported;
    const reporter = new Reporter(forward, (text) => this.closed || this.notify(text), announce);
    const runner = forward.flag === 'L' ? new LocalForward(forward, reporter) : new RemoteForward(forward, reporter);
    this.entries.push({ forward, reporter, runner });
    if (this.current) runner.connect(this.current);
  }

  /** Stops listening. Connections that are open stay so, as with ssh. */
  remove(forward: Forward): void {
    this.entries.find((entry) => entry.forward === forward)?.runner.close();
    this.entries = this.entries.filter((entry) => entry.forward !== forward);
  }

  connect(connection: Connection): void {
    const unsupported = missingFeature('ports', connection.daemon, this.target);
    if (unsupported && !this.unsupported) this.notify(unsupported.message);
    this.unsupported = unsupported;
    if (this.closed || unsupported) return;
    // The daemon names a request, never an address, so it can have the client dial only what a `-R` named.
    const routeOf = (id?: number) =>
      this.entries.flatMap(({ runner }) => ('routeFor' in runner && runner.routeFor(id)) || [])[0];
    this.current = {
      ...connection,
      table: new PortTable(connection.link, 'client', ({ forward }) => routeOf(forward)),
    };
    for (const { runner } of this.entries) runner.connect(this.current);
  }

  close(): void {
    this.closed = true;
    for (const { runner } of this.entries) runner.close();
    this.current?.table.close('the client has stopped forwarding');
  }
}
