// Reaches a host by ssh, moves the link to a direct one where it can, and prefers that for a redial.

import { lookup } from 'node:dns/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { asFailure, Failure, hasCode } from '../../../protocol/failure';
import { parseKey } from '../../../protocol/key';
import type { Pipe } from '../../../protocol/link/pipe';
import { PROTOCOL } from '../../../protocol/messages';
import { DIRECT, RELEASE_DIRECT } from '../../../protocol/requests';
import { formatSshHost, hostOf, type SshHost } from '../../../protocol/target';
import { untilAborted, within } from '../../../protocol/wait';
import { directHostname, knownReport } from '../../../transport/ssh/config';
import type { Dial } from '../client';
import { dialListener, type ListenerAccess, openLink, openListenerLink, type RouteOptions } from './dial';
import type { Connection } from './handshake';
import { logInForLink } from './ssh-login';

/** How long a redial gives the direct link alone, before ssh is tried beside it. */
const HEAD_START_MS = 2500;
const DIRECT_RETRY_MS = 300;

/** The move waits this long, so that loading TLS does not compete with the first screen. */
const MOVE_DELAY_MS = 100;

/** Asks the daemon for a listener and a key. Behind NAT its address is not the host's, so the name is used. */
export async function requestDirect(
  connection: Connection,
  scheme: 'wss' | 'quic',
  hostname: string,
): Promise<ListenerAccess> {
  const [offer, known] = await Promise.all([
    connection.caller.call(DIRECT, { scheme }),
    lookup(hostname, { all: true }).catch(() => []),
  ]);
  const host = known.some(({ address }) => address === offer.address) ? offer.address : hostname;
  return { address: { scheme, host, port: offer.port }, key: parseKey(offer.key) };
}

export class SshRoute {
  private direct: ListenerAccess | undefined;

  constructor(
    private readonly host: SshHost,
    private readonly options: RouteOptions,
  ) {}

  async open(dial: Dial): Promise<Connection> {
    const { direct } = this;
    const where = formatSshHost(this.host);
    const { self, signal } = dial;
    const early = self.dial === 1 ? this.options.earlyLogin : undefined;
    if (early) {
      const ahead = { loggedIn: early.done, onOpening: dial.onOpening };
      return this.moveIfWanted(await openLink(early.pipe, { transport: 'ssh', where, ...self, signal, ahead }), dial);
    }
    const { pipe, overSsh } = direct ? await this.race(direct, dial) : await this.dialSsh(dial, signal);
    if (direct && !overSsh) {
      try {
        return await openListenerLink(pipe, direct, { where, ...self, signal });
      } catch (error) {
        if (!hasCode(error, 'bad_key')) throw error;
        this.direct = undefined;
        return this.open(dial);
      }
    }
    return this.moveIfWanted(await openLink(pipe, { transport: 'ssh', where, ...self, signal }), dial);
  }

  private async moveIfWanted(connection: Connection, dial: Dial): Promise<Connection> {
    const { transport = 'ssh' } = this.options;
    if (connection.daemon.protocol < PROTOCOL) return connection;
    if (transport === 'auto') void this.tryToMove(connection, dial);
    else if (transport !== 'ssh') await this.insistOnMove(connection, transport, dial);
    return connection;
  }

  private async dialSsh({ after }: Dial, signal: AbortSignal): Promise<{ pipe: Pipe; overSsh: boolean }> {
    return { pipe: await logInForLink(this.host, this.options, { after, signal }), overSsh: true };
  }

  /**
   * The direct link needs no login, so it goes first. It is still tried while ssh dials, or a network that came
   * back at that moment would have the user touch a key for nothing.
   */
  private async race(direct: ListenerAccess, dial: Dial): Promise<{ pipe: Pipe; overSsh: boolean }> {
    const [overDirect, overSsh] = [new AbortController(), new AbortController()];
    const abortAll = () => overDirect.abort() ?? overSsh.abort();
    dial.signal.addEventListener('abort', abortAll);
    const headStart = new AbortController();
    // During an upgrade the listener is away for a moment, which is no reason to log in again.
    const onFailure = () => dial.after?.code !== 'upgrading' && headStart.abort();
    const attempts = [
      keepDialling(direct, overDirect.signal, onFailure).then((pipe) => ({ pipe, overSsh: false })),
      within(HEAD_START_MS, untilAborted(headStart.signal)).then(() => {
        overSsh.signal.throwIfAborted();
        return this.dialSsh(dial, overSsh.signal);
      }),
    ];
    const winner = await Promise.race(attempts).catch(asFailure);
    dial.signal.removeEventListener('abort', abortAll);
    if (winner instanceof Failure) abortAll();
    else (winner.overSsh ? overDirect : overSsh).abort();
    headStart.abort();
    for (const attempt of attempts) {
      attempt.then((result) => result !== winner && result.pipe.destroy()).catch(() => {});
    }
    if (winner instanceof Failure) throw winner;
    return winner;
  }

  /** Where the direct link cannot be made, the link silently stays on ssh. */
  private async tryToMove(connection: Connection, dial: Dial): Promise<void> {
    try {
      await sleep(MOVE_DELAY_MS);
      const hostname = await directHostname(this.host);
      if (hostname && !connection.link.closed) await this.move(connection, 'wss', hostname, dial);
    } catch {
      connection.caller.call(RELEASE_DIRECT, {}).catch(() => {});
    }
  }

  private async insistOnMove(connection: Connection, scheme: 'wss' | 'quic', dial: Dial): Promise<void> {
    try {
      const { settings } = await knownReport(this.host);
      await this.move(connection, scheme, settings.get('hostname') ?? hostOf(this.host.destination), dial);
    } catch (error) {
      const interrupted = connection.link.closed;
      await connection.link.close();
      if (hasCode(error, 'no_quic')) throw error;
      throw new Failure(
        interrupted ? 'unreachable' : 'no_direct',
        `no direct ${scheme} link to ${formatSshHost(this.host)}: ${asFailure(error).summary}`,
        'set `transport: ssh`, or give mux --transport ssh',
      );
    }
  }

  private async move(connection: Connection, scheme: 'wss' | 'quic', hostname: string, { self, signal }: Dial) {
    this.direct = undefined;
    const direct = await requestDirect(connection, scheme, hostname);
    const pipe = await dialListener(direct, signal);
    const next = await openListenerLink(pipe, direct, { where: formatSshHost(this.host), ...self, move: true, signal });
    this.direct = direct;
    if (connection.link.closed) return pipe.destroy();
    connection.link.adopt(next.link);
    connection.link.move();
    connection.transport = scheme;
    this.options.onMoved?.();
  }
}

async function keepDialling(direct: ListenerAccess, signal: AbortSignal, onFailure: () => void): Promise<Pipe> {
  for (;;) {
    try {
      return await dialListener(direct, signal);
    } catch {
      onFailure();
      await sleep(DIRECT_RETRY_MS, undefined, { signal });
    }
  }
}
