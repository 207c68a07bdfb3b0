// One client of one daemon: keeps a link up, and carries requests and attachments over it.
import { VERSION } from '../../machine/installation';
import { randomId } from '../../machine/random';
import type { CallOptions } from '../../protocol/caller';
import { asFailure, Failure, SILENT } from '../../protocol/failure';
import type { Forward } from '../../protocol/forwarding';
import { Heartbeat, SleepDetector, TICK_MS } from '../../protocol/heartbeat';
import type { Hello } from '../../protocol/messages';
import type { DraftParams, Method, Result } from '../../protocol/requests';
import { onTarget, type Target } from '../../protocol/target';
import { stripControls } from '../../protocol/text';
import type { Attachment, AttachmentEvents, AttachOptions } from './attachment';
import { Attachments } from './attachments';
import { redialDelay } from './backoff';
import { missingFeature, upgradeHint } from './compatibility';
import type { Connection } from './handshake';
import type { Ports } from './ports';
import { type Route, type RouteOptions, routeTo } from './route';

/** A link that lasted this long was a success, and the back-off starts over. */
const STEADY_MS = 500;

export type ClientState =
  | { kind: 'dialling' }
  | { kind: 'live' }
  /** `since` is by the wall clock. `expected`: the daemon said that it will be right back. */
  | { kind: 'reconnecting'; since: number; reason: Failure; expected: boolean }
  /** Without a failure where `close` was called. */
  | { kind: 'closed'; failure?: Failure };

export interface ClientOptions extends RouteOptions {
  /** `lost`: a lost link is dialled again. `always`: so is a first dial that fails. Without it, there is one link. */
  redial?: 'lost' | 'always';
  /** Has the daemon refuse this client anything but watching. */
  readOnly?: boolean;
  forwards?: Forward[];
  /** Not called before the constructor returns. */
  onState?(state: ClientState): void;
  /** Something that the user should know and that concerns no one attachment. */
  onNotice?(text: string): void;
}

export class Client {
  readonly target: Target;
  state: ClientState = { kind: 'dialling' };
  private readonly word = randomId(16);
  private readonly attachments: Attachments;
  private connection: Connection | undefined;
  private ports: Ports | undefined;
  private waiters: (() => void)[] = [];
  /** Aborts the current dial, or the wait before the next. */
  private pending = new AbortController();
  private heartbeat = new Heartbeat();
  private heardAt = Date.now();
  private ticker: NodeJS.Timeout | undefined;
  private waiting = false;
  private dials = 0;
  private readonly said = new Set<string>();

  /** Starts dialling at once. */
  constructor(private readonly options: ClientOptions) {
    this.target = options.target;
    this.attachments = new Attachments(this.target.kind !== 'local');
    this.run().catch((error) => this.end(asFailure(error)));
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

  /** Resolves when there is a link, and rejects when there never will be. */
  async live(): Promise<Connection> {
    while (this.state.kind !== 'live' || !this.connection) {
      if (this.state.kind === 'closed') throw this.state.failure ?? new Failure('closed', 'the client was closed');
      await new Promise<void>((resolve) => this.waiters.push(resolve));
    }
    return this.connection;
  }

  /** Waits for a link. A request is never repeated: if the link is lost first, it rejects with the reason. */
  async call<M extends Method>(method: M, params: DraftParams<M>, options?: CallOptions<M>): Promise<Result<M>> {
    return (await this.live()).caller.call(method, params, options);
  }

  /** May be called before there is a link. If the client fails, the attachment ends with that failure. */
  attach(options: AttachOptions, events: AttachmentEvents): Attachment {
    const attachment = this.attachments.add(options, events);
    if (this.state.kind === 'closed') this.live().catch((error) => this.attachments.fail(asFailure(error)));
    return attachment;
  }

  /** Cuts short the wait before the next dial. */
  retry(): void {
    if (this.waiting) this.pending.abort();
  }

  /** Detaches everything, and resolves when the daemon has been told. */
  async close(): Promise<void> {
    const link = this.connection?.link;
    this.attachments.detachAll();
    this.end();
    await link?.close();
  }

  private get closed(): boolean {
    return this.state.kind === 'closed';
  }

  private async run(): Promise<void> {
    const { forwards, redial, onNotice = () => {} } = this.options;
    const route = await routeTo(this.options);
    if (forwards?.length) this.ports = new (await import('./ports')).Ports(forwards, onNotice);
    // The system says when a unix socket's peer is gone, so a local client needs no timer and idles at no cost.
    if (this.target.kind !== 'local' && !this.closed) this.startTicking();
    let after: Failure | undefined;
    for (let attempt = 0; !this.closed; attempt++) {
      let failure = await this.dial(route, after);
      if (!failure) {
        const began = Date.now();
        failure = after = await this.use();
        if (Date.now() - began > STEADY_MS) attempt = 0;
      }
      // A first dial that meets an upgrade has asked for nothing yet, so any client may repeat it.
      const again = redial === 'always' || (after ? redial : failure.code === 'upgrading');
      const delay = again ? redialDelay(failure, attempt) : undefined;
      if (delay === undefined) throw this.explain(failure, after);
      await this.wait(delay, this.explain(failure, after), after);
    }
    this.ports?.close();
  }

  private async dial(route: Route, after: Failure | undefined): Promise<Failure | undefined> {
    this.pending = new AbortController();
    try {
      const self = { client: this.word, dial: ++this.dials, readOnly: this.options.readOnly };
      this.connection = await route.open({ self, after, signal: this.pending.signal });
      if (this.closed) await this.connection.link.close();
      return undefined;
    } catch (error) {
      return asFailure(error);
    }
  }

  /** Puts the new link to work, and resolves with the reason when it ends. */
  private async use(): Promise<Failure> {
    const { link, caller, daemon } = this.connection as Connection;
    const ended = new Promise<Failure>((resolve) => link.onClose(resolve));
    if (link.closed) return ended;
    this.heartbeat = new Heartbeat();
    this.heardAt = Date.now();
    link.onClose(() => this.attachments.disconnect(this.target.kind === 'local' ? Date.now() : this.heardAt));
    this.attachments.connect(link, (feature) => missingFeature(feature, daemon, this.target));
    const noPorts = this.ports && missingFeature('ports', daemon, this.target);
    if (!noPorts) this.ports?.connect(link, caller);
    link.ping();
    this.setState({ kind: 'live' });
    this.sayOnce(noPorts?.message);
    this.sayOnce(upgradeHint(daemon, VERSION, this.target)?.message);
    return ended;
  }

  private sayOnce(text: string | undefined): void {
    if (text === undefined || this.said.has(text)) return;
    this.said.add(text);
    this.options.onNotice?.(stripControls(text));
  }

  private async wait(delay: number, reason: Failure, after: Failure | undefined): Promise<void> {
    if (this.closed) return;
    const since = this.state.kind === 'reconnecting' ? this.state.since : Date.now();
    this.pending = new AbortController();
    const { signal } = this.pending;
    this.waiting = true;
    await new Promise<void>((resolve) => {
      const timer = Number.isFinite(delay) ? setTimeout(resolve, delay) : undefined;
      signal.addEventListener('abort', () => resolve(clearTimeout(timer)));
      this.setState({ kind: 'reconnecting', since, reason, expected: after?.code === 'upgrading' });
    });
    this.waiting = false;
  }

  private explain(failure: Failure, after: Failure | undefined): Failure {
    const where = onTarget(this.target);
    if (after && failure.code === 'no_daemon') {
      return new Failure('no_daemon', `the daemon${where} has died, and its sessions with it`, 'see `muxd log`');
    }
    return failure;
  }

  private startTicking(): void {
    const sleep = new SleepDetector(Date.now());
    let received = 0;
    this.ticker = setInterval(() => {
      const slept = sleep.slept(Date.now());
      const link = this.state.kind === 'live' ? this.connection?.link : undefined;
      if (!link) return slept && this.retry();
      if (link.received !== received && !slept) this.heardAt = Date.now();
      received = link.received;
      const verdict = this.heartbeat.tick(received, slept);
      if (verdict === 'ping') link.ping();
      if (verdict === 'dead') link.destroy(SILENT);
    }, TICK_MS).unref();
  }

  private end(failure?: Failure): void {
    if (this.closed) return;
    clearInterval(this.ticker);
    this.ports?.close();
    if (this.state.kind !== 'live') this.pending.abort();
    this.setState({ kind: 'closed', failure });
    if (failure) this.attachments.fail(failure);
  }

  private setState(state: ClientState): void {
    this.state = state;
    for (const wake of this.waiters.splice(0)) wake();
    this.options.onState?.(state);
  }
}

/** Runs `action` with a client that has one link, and closes it. */
export async function withClient<Value>(options: ClientOptions, action: (client: Client) => Promise<Value>) {
  const client = new Client(options);
  try {
    return await action(client);
  } finally {
    await client.close();
  }
}
