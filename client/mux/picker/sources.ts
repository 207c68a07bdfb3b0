// The daemons whose sessions the picker lists: those of the tiles, this machine's, and those of the wall file.
//
// A daemon with no tile is dialled with no questions asked. Its link then stays up, so that the picker's next opening
// needs no login, and its attention is heard.
import { asFailure, type Failure, hasCode } from '../../../protocol/failure';
import { LOCAL } from '../../../protocol/target';
import { Condition, within } from '../../../protocol/wait';
import { type Destination, daemonKey, daemonLabel } from '../../core/destination';
import type { TileHost } from '../host';
import { type DaemonListing, fetchListing } from '../list/listing';
import type { TilesContext } from '../tiles';

/** While the picker is open, each list is fetched again this long after the last, or this many times as long as that took. */
const POLL = { ms: 1000, rest: 4 };

export interface Source {
  destination: Destination;
  label: string;
  host: TileHost;
  /** The latest, which may be from an earlier opening. */
  listing?: DaemonListing;
  failure?: Failure;
  /** It has not answered since the picker opened. */
  pending: boolean;
}

export class Sources {
  /** The focused tile's comes first. */
  all: Source[] = [];
  /** Notified at each answer. */
  readonly answered = new Condition();
  private readonly wanted = new Condition();
  private opening = new AbortController();

  constructor(private readonly context: Pick<TilesContext, 'ui' | 'hosts' | 'readOnly' | 'update'>) {}

  /** Keeps the lists current until `close`. */
  open(remembered: Destination[]): void {
    const { ui, hosts } = this.context;
    const held = [ui.focused ?? [], ui.tiles].flat().map(({ host }) => host.destination);
    const byKey = new Map<string, Destination>();
    for (const { target, sock, transport, muxd } of [...held, { target: LOCAL } as Destination, ...remembered]) {
      const destination = { target, sock, transport, muxd };
      const key = hosts.keyOf(destination);
      if (key && !byKey.has(key)) byKey.set(key, destination);
    }
    const resolved = Array.from(byKey.values(), (destination) => hosts.resolve(destination));
    const earlier = new Map(this.all.map((source) => [hosts.keyOf(source.destination), source]));
    this.opening = new AbortController();
    this.all = resolved.map((place) => {
      const destination = byKey.get(daemonKey(place)) as Destination;
      const known = earlier.get(daemonKey(place));
      // Refused logins get an address banned, so only the user asks for another.
      if (known && hasCode(known.failure, 'denied') && !hosts.find(destination)) return known;
      const source = { ...known, destination, label: daemonLabel(place, resolved), pending: true };
      return this.follow({ ...source, failure: undefined, host: this.dial(destination, { mayAsk: false }) });
    });
  }

  close(): void {
    this.opening.abort();
  }

  /** Fetches the lists now. */
  readonly refresh = (): void => this.wanted.notify();

  /** Dials it again, and lets ssh ask for a password. */
  logIn(source: Source): void {
    source.host.client.retry();
    if (source.host.client.state.kind !== 'closed') return;
    const host = this.dial(source.destination, { mayAsk: true });
    this.follow(Object.assign(source, { host, failure: undefined, pending: true }));
  }

  private dial(destination: Destination, { mayAsk }: { mayAsk: boolean }): TileHost {
    const { hosts, readOnly } = this.context;
    const firstPrompts = mayAsk ? undefined : 'none';
    const host = hosts.reach(destination, { readOnly, start: 'saved', redial: 'lost', firstPrompts });
    host.listed = true;
    return host;
  }

  private follow(source: Source): Source {
    void this.poll(source, this.opening.signal);
    return source;
  }

  private async poll(source: Source, signal: AbortSignal): Promise<void> {
    const { client, resolved } = source.host;
    do {
      const began = Date.now();
      const wanted = this.wanted.next();
      try {
        source.listing = await fetchListing(client, resolved);
        source.failure = undefined;
      } catch (error) {
        source.failure = asFailure(error);
      }
      source.pending = false;
      this.answered.notify();
      this.context.update();
      const tookMs = Math.min(Date.now() - began, POLL.ms);
      await within(Math.max(POLL.ms, tookMs * POLL.rest), wanted);
    } while (!signal.aborted && source.host.client === client && !(source.failure && client.state.kind === 'closed'));
  }
}
