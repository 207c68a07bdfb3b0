// The daemons whose sessions the picker lists: those of the tiles, this machine's, and those of the wall file.
//
// A daemon with no tile is dialled with no questions asked. Its link then stays up, so that the picker's next opening
// needs no login, and its attention is heard.
import { homedir } from 'node:os';
import { asFailure, type Failure, hasCode } from '../../../protocol/failure';
import { LOCAL } from '../../../protocol/target';
import { Condition } from '../../../protocol/wait';
import { CLOSED } from '../../core/client';
import type { SessionList } from '../../core/directory';
import { endedWithoutDaemon } from '../../core/ended';
import { type Destination, daemonKey, daemonLabel } from '../../core/route/destination';
import type { TileHost } from '../host';
import type { TilesContext } from '../tiles-context';

export interface Source {
  destination: Destination;
  label: string;
  host: TileHost;
  /** The latest, which may be from an earlier opening. */
  listing?: SessionList;
  failure?: Failure;
  /** It has not answered since the picker opened. */
  pending: boolean;
}

export class Sources {
  /** The focused tile's comes first. */
  all: Source[] = [];
  /** Notified at each answer. */
  readonly answered = new Condition();
  private isOpen = false;

  constructor(private readonly context: Pick<TilesContext, 'ui' | 'hosts' | 'readOnly'>) {}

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
    this.isOpen = true;
    this.all = resolved.map((place) => {
      const destination = byKey.get(daemonKey(place)) as Destination;
      const known = earlier.get(daemonKey(place));
      // Refused logins get an address banned, so only the user asks for another.
      if (known && hasCode(known.failure, 'denied') && !hosts.find(destination)) return known;
      const source = { ...known, destination, label: daemonLabel(place, resolved), pending: true };
      return { ...source, failure: undefined, host: this.dial(destination, { mayAsk: false }) };
    });
  }

  close(): void {
    this.isOpen = false;
    for (const { host } of this.all) host.directory.setScope('brief');
  }

  /** Call it when a host's state or its directory has changed. */
  hostChanged(host: TileHost): void {
    const source = this.isOpen && this.all.find((each) => each.host === host);
    if (!source) return;
    try {
      const listing = listOf(host);
      if (!listing) return;
      source.listing = listing;
      source.failure = undefined;
    } catch (error) {
      source.failure = asFailure(error);
    }
    source.pending = false;
    this.answered.notify();
  }

  /** Dials it again, and lets ssh ask for a password. */
  logIn(source: Source): void {
    source.host.client.retry();
    if (source.host.client.state.kind !== 'closed') return;
    const host = this.dial(source.destination, { mayAsk: true });
    Object.assign(source, { host, failure: undefined, pending: true });
  }

  private dial(destination: Destination, { mayAsk }: { mayAsk: boolean }): TileHost {
    const { hosts, readOnly } = this.context;
    const firstPrompts = mayAsk ? undefined : 'none';
    const host = hosts.reach(destination, { readOnly, start: 'saved', redial: 'lost', firstPrompts });
    host.listed = true;
    host.directory.setScope('activity');
    return host;
  }
}

/** Undefined while an answer is awaited. A daemon that is not running has no live sessions, and may have ended ones. */
function listOf({ client: { state }, directory, resolved }: TileHost): SessionList | undefined {
  if (directory.failure) throw directory.failure;
  if (state.kind !== 'closed') return directory.list;
  return { sessions: [], home: homedir(), ...endedWithoutDaemon(state.failure ?? CLOSED, resolved) };
}
