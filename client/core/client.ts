// One client of one daemon: keeps a link up, by heartbeats and redials. It uses nothing of Node, so the page runs it too.

import { asFailure, Failure, SILENT } from '../../protocol/failure';
import type { CallOptions } from '../../protocol/link/caller';
import { Heartbeat, SLEEP_MS, TICK_MS } from '../../protocol/link/heartbeat';
import type { Draft, Hello } from '../../protocol/messages';
import type { DraftParams, Method, Result } from '../../protocol/requests';
import { Condition, untilAborted, within } from '../../protocol/wait';
import { reportRoundTrips } from './round-trip';
import { redialDelay } from './route/backoff';
import type { Connection, Opening } from './route/handshake';

/** A link that lasted this long was a success, and the back-off starts over. */
const STEADY_MS = 500;

export const CLOSED = new Failure('closed', 'the client was closed');

export type ClientState =
  | { kind: 'dialling' }
  | { kind: 'live' }
  /** `since` is by the wall clock. `expected`: the daemon said that it will be right back. */
  | { kind: 'reconnecting'; since: number; reason: Failure; expected: boolean }
  /** Without a failure where `close` was called. */
  | { kind: 'closed'; failure?: Failure };

export interface Dial {
  /** For the hello: the client's id, and its connection counter. */
  self: Pick<Draft<'hello'>, 'client' | 'dial' | 'readOnly'>;
  /** Why the link before this one ended. Undefined until there has been one. */
  after: Failure | undefined;
  signal: AbortSignal;
  /** Given where the client has frames to send before the daemon has answered. A route that can send them calls it. */
  onOpening?(opening: Opening): void;
}

/** A way to get a link, the first time and every time after. */
export type Route = (dial: Dial) => Promise<Connection>;

/** Something that goes on from one link to the next, such as attachments or forwarded ports. */
export interface LinkUser {
  connect(connection: Connection): void;
  /** `heardAt` is when anything last arrived on the lost link, by the wall clock. */
  disconnect?(heardAt: number): void;
  /** The client is over. Without a failure it was closed on purpose, and its link may still be open. */
  close?(failure: Failure | undefined): void;
}

/** A user that needs nothing of the daemon's hello, so its first frames can leave with the client's. */
export interface EarlyLinkUser extends LinkUser {
  connect(opening: Opening): void;
}

export interface ClientOptions {
  /** `lost`: a lost link is dialled again. `always`: so is a first dial that fails. Without it, there is one link. */
  redial?: 'lost' | 'always';
  /** Has the daemon refuse this client anything but watching. */
  readOnly?: boolean;
  /** Rewords each failure for the person here. */
  reword?(failure: Failure): Failure;
  /** Not called before the constructor returns. */
  onState?(state: ClientState): void;
  /** Called for a remote link only. */
  onRoundTrip?(ms: number): void;
}

export class Client {
  state: ClientState = { kind: 'dialling' };
  private readonly users: LinkUser[] = [];
  private readonly earlyUsers = new Set<EarlyLinkUser>();
  /** The users that have been given the current link. */
  private readonly connected = new Set<LinkUser>();
  private connection: Connection | undefined;
  private readonly stateChanged = new Condition();
  /** Aborts the current dial, or the wait before the next. */
  private pending = new AbortController();
  private heartbeat = new Heartbeat();
  private heardAt = Date.now();
  private ticker: ReturnType<typeof setInterval> | undefined;
  private waiting = false;
  private dials = 0;

  /** Starts dialling at once. */
  constructor(
    /** Random, and shared by all of its links. */
    readonly id: string,
    route: Promise<Route>,
    /** `remote` is false for a unix socket. The system says when its peer is gone, so it needs no heartbeat. */
    private readonly options: ClientOptions & { remote: boolean },
  ) {
    if (options.remote) this.startTicking();
    this.run(route).catch((error) => this.end(this.reword(asFailure(error))));
  }

  /** The daemon's hello, once there has been a link. */
  get daemon(): Hello | undefined {
    return this.connection?.daemon;
  }

  get transport(): string | undefined {
    return this.connection?.transport;
  }

  get rttMs(): number | undefined {
    return this.connection?.link.window.rttMs;
  }

  /** If a link is up, the user gets it at once. */
  use<User extends LinkUser>(user: User): User {
    this.users.push(user);
    if (this.state.kind === 'live' && this.connection) this.connect(user, this.connection);
    return user;
  }

  /** As `use`. Where the route allows it, the user gets a link before its daemon has answered. */
  useEarly<User extends EarlyLinkUser>(user: User): User {
    this.earlyUsers.add(user);
    return this.use(user);
  }

  /** Resolves when there is a link, and rejects when there never will be. */
  async live(): Promise<Connection> {
    while (this.state.kind !== 'live' || !this.connection) {
      if (this.state.kind === 'closed') throw this.state.failure ?? CLOSED;
      await this.stateChanged.next();
    }
    return this.connection;
  }

  /** Waits for a link. A request is never repeated: if the link is lost first, it rejects with the reason. */
  async call<M extends Method>(method: M, params: DraftParams<M>, options?: CallOptions<M>): Promise<Result<M>> {
    return (await this.live()).caller.call(method, params, options).catch((error) => {
      throw error instanceof Failure && !options?.signal?.aborted ? this.reword(error) : error;
    });
  }

  readonly reword = (failure: Failure): Failure => this.options.reword?.(failure) ?? failure;

  /** Cuts short the wait before the next dial. */
  retry(): void {
    if (this.waiting) this.pending.abort();
  }

  /** Resolves when the daemon has been told. */
  async close(): Promise<void> {
    const link = this.connection?.link;
    this.end();
    await link?.close();
  }

  private get closed(): boolean {
    return this.state.kind === 'closed';
  }

  private async run(loading: Promise<Route>): Promise<void> {
    const { redial } = this.options;
    const route = await loading;
    let after: Failure | undefined;
    for (let attempt = 0; !this.closed; attempt++) {
      let failure = await this.dial(route, after);
      if (!failure) {
        const began = Date.now();
        failure = after = await this.useLink();
        if (Date.now() - began > STEADY_MS) attempt = 0;
      }
      // A first dial that meets an upgrade has asked for nothing yet, so any client may repeat it.
      const again = redial === 'always' || (after ? redial : failure.code === 'upgrading');
      const delay = again ? redialDelay(failure, attempt) : undefined;
      if (delay === undefined) throw failure;
      await this.wait(delay, failure, after);
    }
  }

  private async dial(route: Route, after: Failure | undefined): Promise<Failure | undefined> {
    this.pending = new AbortController();
    try {
      const self = { client: this.id, dial: ++this.dials, readOnly: this.options.readOnly };
      const onOpening = this.earlyUsers.size > 0 && !after ? this.connectEarly : undefined;
      this.connection = await route({ self, after, signal: this.pending.signal, onOpening });
      if (this.closed) await this.connection.link.close();
      return undefined;
    } catch (error) {
      return asFailure(error);
    }
  }

  /** A route may give this link up and open another, as when it upgrades the daemon. */
  private readonly connectEarly = (opening: Opening): void => {
    for (const user of this.earlyUsers) this.connect(user, opening);
    opening.link.onClose(() => this.connection?.link === opening.link || this.disconnect(Date.now()));
  };

  private connect<Given>(user: LinkUser & { connect(connection: Given): void }, connection: Given): void {
    if (this.connected.has(user)) return;
    this.connected.add(user);
    user.connect(connection);
  }

  private disconnect(heardAt: number): void {
    const users = [...this.connected];
    this.connected.clear();
    for (const user of users) user.disconnect?.(heardAt);
  }

  /** Gives the new link to its users, and resolves with the reason when it ends. */
  private async useLink(): Promise<Failure> {
    const connection = this.connection as Connection;
    const { link } = connection;
    const ended = new Promise<Failure>((resolve) => link.onClose(resolve));
    this.heartbeat = new Heartbeat();
    this.heardAt = Date.now();
    let relayHeardAt = Infinity;
    link.handle({
      relay_lost: (_, { silentMs }) => {
        relayHeardAt = Date.now() - silentMs;
      },
    });
    link.onClose(() => this.disconnect(this.options.remote ? Math.min(this.heardAt, relayHeardAt) : Date.now()));
    if (link.closed) return ended;
    const { remote, onRoundTrip } = this.options;
    if (remote && onRoundTrip) reportRoundTrips(link, onRoundTrip);
    // The ping goes first, so that no other answer delays its own.
    link.batch(() => {
      link.ping();
      for (const user of this.users) this.connect(user, connection);
    });
    this.setState({ kind: 'live' });
    link.resume();
    return ended;
  }

  private async wait(delay: number, reason: Failure, after: Failure | undefined): Promise<void> {
    if (this.closed) return;
    const since = this.state.kind === 'reconnecting' ? this.state.since : Date.now();
    this.pending = new AbortController();
    this.waiting = true;
    this.setState({ kind: 'reconnecting', since, reason: this.reword(reason), expected: after?.code === 'upgrading' });
    await within(delay, untilAborted(this.pending.signal));
    this.waiting = false;
  }

  private startTicking(): void {
    let tickedAt = Date.now();
    let received = 0;
    this.ticker = setInterval(() => {
      // The wall clock goes on while the machine sleeps, and timers do not.
      const slept = Date.now() - tickedAt > SLEEP_MS;
      tickedAt = Date.now();
      const link = this.state.kind === 'live' ? this.connection?.link : undefined;
      if (!link) return slept && this.retry();
      if (link.received !== received && !slept) this.heardAt = Date.now();
      received = link.received;
      const verdict = this.heartbeat.tick(received, slept);
      if (verdict === 'ping') link.ping();
      if (verdict === 'dead') link.destroy(SILENT);
    }, TICK_MS);
  }

  private end(failure?: Failure): void {
    if (this.closed) return;
    clearInterval(this.ticker);
    if (this.state.kind !== 'live') this.pending.abort();
    this.setState({ kind: 'closed', failure });
    for (const user of this.users) user.close?.(failure);
  }

  private setState(state: ClientState): void {
    this.state = state;
    this.stateChanged.notify();
    this.options.onState?.(state);
  }
}
