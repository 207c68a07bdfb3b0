// A script's client of one daemon. It has a link only while requests need one, so it keeps no process alive.

import { hostname } from 'node:os';
import { socketPath } from '../../machine/socket';
import { Failure, hasCode, hasTrait } from '../../protocol/failure';
import type { CallOptions } from '../../protocol/link/caller';
import { check } from '../../protocol/link/check';
import type { Hello } from '../../protocol/messages';
import { type DraftParams, type Method, type Result, STATUS } from '../../protocol/requests';
import { FIND } from '../../protocol/script';
import type { SessionInfo } from '../../protocol/session';
import { pause } from '../../protocol/wait';
import type { Start } from '../../transport/find-daemon';
import type { Client } from '../core/client';
import type { openClient } from '../core/connect';
import { beginFirstRequest } from '../core/first-request';
import type { Destination } from '../core/route/destination';
import type { Row } from './api';
import { type DaemonPlace, rowOf } from './row';

/** How long an unused link stays open. A remote link stays longer, since a new one costs an ssh login. */
const LINGER_MS = { local: 20, far: 1000 };

const UPGRADE_RETRY_MS = 50;

/** How often one request is repeated after its link was lost. The request itself may be crashing the daemon. */
const CRASHES_MAX = 3;

/** A listener is closed while the new daemon binds it, for one step of the handover at most. */
export const LISTENER_AWAY_MS = 25_000;

export type DaemonAddress = Omit<Destination, 'transport'>;

/** A command waits for each reply, and exits after the last. A program's requests must share a link, to keep their order. */
export type ScriptKind = 'command' | 'program';

interface RequestOptions<M extends Method> extends CallOptions<M> {
  start?: Start;
}

export class DaemonClient {
  /** From the latest link. */
  private hello: Pick<Hello, 'socket' | 'host'> | undefined;
  private client: Client | undefined;
  /** Every client that is open, with how many requests it has in progress. */
  private readonly users = new Map<Client, number>();
  private lingering: NodeJS.Timeout | undefined;
  private closed = false;
  private isFirstOfCommand: boolean;
  /** When an upgrade or a crash last ended a link. */
  private cutAt = 0;

  constructor(
    readonly where: DaemonAddress,
    kind: ScriptKind = 'program',
  ) {
    this.isFirstOfCommand = kind === 'command';
  }

  /** For a request that must not happen twice. It is repeated only if an upgrade cut it off before any effect. */
  call<M extends Method>(method: M, params: DraftParams<M>, options: RequestOptions<M> = {}): Promise<Result<M>> {
    let begun = false;
    const onEvent: RequestOptions<M>['onEvent'] = (event, id) => {
      begun = true;
      options.onEvent?.(event, id);
    };
    const undone = (error: unknown) => !begun && hasCode(error, 'upgrading');
    return this.persist(method, params, { ...options, onEvent }, undone);
  }

  /** As `call`, but tries again if the daemon was exiting with its last session. The second try starts a new daemon. */
  callStarting<M extends Method>(method: M, params: DraftParams<M>, start: Start): Promise<Result<M>> {
    const attempt = () => this.call(method, params, { start });
    return attempt().catch((error) => (hasCode(error, 'stopped') ? attempt() : Promise.reject(error)));
  }

  /** For a request that may be repeated: after an upgrade or a crash, asks again with `params` as they are by then. */
  ask<M extends Method>(method: M, params: DraftParams<M>, options: RequestOptions<M> = {}): Promise<Result<M>> {
    return this.persist(method, params, options, () => true);
  }

  /** For a request that is not worth a new link, and whose failure costs nothing. */
  async tell<M extends Method>(method: M, params: DraftParams<M>): Promise<void> {
    const isCheap = this.where.target.kind === 'local' || this.client?.state.kind === 'live';
    if (isCheap) await this.call(method, params).catch(() => {});
  }

  async rows(options?: RequestOptions<typeof STATUS>): Promise<Row[]> {
    return (await this.ask(STATUS, {}, options)).sessions.map((info) => this.row(info));
  }

  async find(session: string): Promise<Row> {
    return this.row(await this.ask(FIND, { session }));
  }

  /** Works before any hello too, because ended sessions on this machine are listed without a daemon. */
  get place(): DaemonPlace {
    const { socket = '', host = '' } = this.hello ?? { socket: socketPath(this.where.sock), host: hostname() };
    return { socket, host };
  }

  row(info: SessionInfo): Row {
    return rowOf(info, this.place);
  }

  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.lingering);
    await Promise.all([...this.users.keys()].map((client) => this.drop(client)));
  }

  private async persist<M extends Method>(
    method: M,
    params: DraftParams<M>,
    options: RequestOptions<M>,
    mayRepeat: (error: unknown) => boolean,
  ): Promise<Result<M>> {
    for (let crashes = 0; ; await pause(UPGRADE_RETRY_MS)) {
      options.signal?.throwIfAborted();
      let sent = false;
      try {
        const outcome = await this.tryWithoutClient(method, params, options);
        if (outcome && 'result' in outcome) return outcome.result;
        sent = outcome !== undefined;
        if (outcome) throw outcome.failure;
        return await this.withLink(options, (client) => {
          sent = true;
          return client.call(method, params, options);
        });
      } catch (error) {
        // The daemon may have died, and then the next dial waits for the one that takes over.
        const crashed = sent && hasCode(error, 'lost') && ++crashes <= CRASHES_MAX;
        if (!(crashed || this.isChangingHands(error, sent)) || (sent && !mayRepeat(error))) throw error;
      }
    }
  }

  private async tryWithoutClient<M extends Method>(
    method: M,
    params: DraftParams<M>,
    { signal, start }: RequestOptions<M>,
  ) {
    const { target, sock } = this.where;
    const isPlain = this.isFirstOfCommand && target.kind === 'local' && !method.event && !signal && !start;
    this.isFirstOfCommand = false;
    if (!isPlain) return undefined;
    const onHello = (hello: DaemonClient['hello']) => {
      this.hello = hello;
    };
    const request = await beginFirstRequest<M>(socketPath(sock), { method: method.name, params }, { onHello });
    const answer = await request?.answer;
    if (!answer || 'failure' in answer) return answer;
    return { result: check(method.result, answer.result, `a reply to "${method.name}"`) };
  }

  private async withLink<Value>(
    { start = false, signal }: Pick<RequestOptions<Method>, 'start' | 'signal'>,
    action: (client: Client) => Promise<Value>,
  ): Promise<Value> {
    const connect = await import('../core/connect');
    signal?.throwIfAborted();
    const client = this.acquire(connect.openClient, start);
    let release = () => {
      release = () => {};
      this.release(client);
    };
    const onAbort = () => queueMicrotask(() => release());
    signal?.addEventListener('abort', onAbort);
    let linked = false;
    try {
      this.hello = (await client.live()).daemon;
      linked = true;
      return await action(client);
    } catch (error) {
      if (hasCode(error, 'upgrading') || (linked && hasCode(error, 'lost'))) this.cutAt = Date.now();
      // A daemon that is leaving may refuse a request before it closes the link.
      if (this.client === client && hasTrait(error, 'daemonLeaving')) this.client = undefined;
      throw error;
    } finally {
      signal?.removeEventListener('abort', onAbort);
      release();
    }
  }

  private isChangingHands(error: unknown, sent: boolean): boolean {
    const away = !sent && this.where.target.kind === 'listener' && Date.now() - this.cutAt < LISTENER_AWAY_MS;
    return hasCode(error, 'upgrading') || (away && hasCode(error, 'lost', 'unreachable'));
  }

  private acquire(open: typeof openClient, start: Start): Client {
    if (this.closed) throw new Failure('closed', 'this connection was closed', 'call connect again');
    const state = this.client?.state.kind;
    // A dial that is under way may have been made without `start`, so it cannot be reused.
    if (!this.client || state === 'closed' || (start && state !== 'live')) {
      if (this.client && !this.users.get(this.client)) void this.drop(this.client);
      this.client = open({ ...this.where, start });
    }
    clearTimeout(this.lingering);
    this.users.set(this.client, (this.users.get(this.client) ?? 0) + 1);
    return this.client;
  }

  private release(client: Client): void {
    const users = this.users.get(client);
    if (!users) return;
    this.users.set(client, users - 1);
    if (users > 1) return;
    if (client !== this.client || client.state.kind !== 'live') void this.drop(client);
    else {
      const ms = this.where.target.kind === 'local' ? LINGER_MS.local : LINGER_MS.far;
      this.lingering = setTimeout(() => void this.drop(client), ms);
    }
  }

  private drop(client: Client): Promise<void> {
    this.users.delete(client);
    if (this.client === client) this.client = undefined;
    return client.close();
  }
}

export async function withDaemon<Value>(where: DaemonAddress, action: (daemon: DaemonClient) => Promise<Value>) {
  const daemon = new DaemonClient(where);
  try {
    return await action(daemon);
  } finally {
    void daemon.close();
  }
}
