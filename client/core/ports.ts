// The client's end of port forwarding: keeps each `-L` and `-R` going from one link to the next.
import type { Forward } from '../../protocol/forwarding';
import { PortTable } from '../../transport/ports/table';
import type { LinkUser } from './client';
import type { Connection } from './handshake';
import { LocalForward } from './ports/local';
import { RemoteForward } from './ports/remote';
import { Reporter } from './ports/reporter';

export class Ports implements LinkUser {
  private readonly locals: LocalForward[] = [];
  private readonly remotes: RemoteForward[] = [];
  private table: PortTable | undefined;
  private closed = false;

  constructor(forwards: Forward[], notify: (text: string) => void) {
    const tell = (text: string) => this.closed || notify(text);
    for (const forward of forwards) {
      const reporter = new Reporter(forward, tell);
      if (forward.flag === 'L') this.locals.push(new LocalForward(forward, reporter));
      else this.remotes.push(new RemoteForward(forward, reporter));
    }
  }

  /** Nothing listens before the first link. */
  connect({ link, caller, daemon }: Connection): void {
    if (this.closed || !daemon.features.includes('ports')) return;
    // The daemon names a request, never an address, so it can have the client dial only what a `-R` named.
    this.table = new PortTable(
      link,
      'client',
      ({ forward }) => this.remotes.find((each) => each.hasId(forward))?.route,
    );
    for (const local of this.locals) local.connect(link, this.table);
    for (const remote of this.remotes) remote.connect(link, caller);
  }

  close(): void {
    this.closed = true;
    for (const forward of [...this.locals, ...this.remotes]) forward.close();
    this.table?.close('the client has stopped forwarding');
  }
}
