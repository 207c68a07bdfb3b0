// Gives each connection on gpg's socket to the client that answers. With no such client, the host's gpg works as ever.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { commandLineOf, listProcesses } from '../../machine/processes/processes';
import type { Channel } from '../../protocol/channels/channel';
import { GPG_AGENT, SIGNING_OPEN_MAX } from '../../protocol/channels/signing';
import { Condition, within } from '../../protocol/wait';
import { joinSocket } from '../../transport/ports/join';
import { dialUnix } from '../../transport/unix';
import type { Services } from '../services';
import type { PeerAttachment } from '../session/clients/attachment';
import type { Session } from '../session/session';
import type { GpgHome } from './gpg-socket';
import type { SigningOffer, SigningOffers } from './offers';

/** The least time between two notices to one client about refusals. */
const NOTICE_MS = 20_000;

/** How long an upgrade waits for connections to clients, since a person may be typing a PIN. */
const DRAIN_MS = 15_000;

export const offersGpg = ({ terms }: SigningOffer) => terms.gpg;

/** Resolves with the first bytes on the channel, or with nothing if it closes before any have come. */
function firstBytes(channel: Channel): Promise<Uint8Array | undefined> {
  return new Promise((resolve) => channel.handle({ data: resolve, closed: () => resolve(undefined) }));
}

export class GpgConnections {
  private readonly open = new Set<Socket>();
  /** Those of `open` that a client answers. */
  private readonly relayed = new Set<Socket>();
  private readonly changed = new Condition();
  private readonly toldAt = new WeakMap<PeerAttachment, number>();

  constructor(
    private readonly offers: SigningOffers,
    private readonly services: Pick<Services, 'sessions' | 'lifecycle' | 'log'>,
  ) {}

  readonly accept = (socket: Socket, place: GpgHome): void => {
    if (this.open.size >= SIGNING_OPEN_MAX) return void socket.destroy();
    this.open.add(socket.on('error', () => {}));
    socket.on('close', () => {
      this.open.delete(socket);
      this.relayed.delete(socket);
      this.changed.notify();
    });
    this.serve(socket, place).catch((error) => {
      socket.destroy();
      this.services.log.fault('a connection of gpg', error);
    });
  };

  /** Resolves when no client is answering, or an upgrade has waited long enough for that. */
  async drained(): Promise<void> {
    const none = this.changed.until(() => this.relayed.size === 0);
    await within(DRAIN_MS, none);
  }

  finished(): Promise<void> {
    return this.changed.until(() => this.open.size === 0);
  }

  private async serve(socket: Socket, place: GpgHome): Promise<void> {
    const session = await this.askingSession();
    await this.offers.settled();
    if (this.services.lifecycle.phase === 'retired') {
      const successor = await dialUnix(place.socket);
      socket.on('close', () => successor.destroy()).pipe(successor);
      return void successor.on('error', () => socket.destroy()).pipe(socket);
    }
    this.relayed.add(socket);
    for (const offer of this.offers.inOrder(session, offersGpg)) {
      const channel = offer.peer.channels.open(GPG_AGENT, { session: session?.name ?? '' });
      void offer.watch(channel);
      const greeting = await firstBytes(channel);
      if (!greeting) continue;
      if (socket.destroyed) return channel.close('gpg has gone');
      socket.write(greeting);
      channel.consume(greeting.length);
      return joinSocket(channel, socket);
    }
    this.relayed.delete(socket);
    await this.answerHere(socket, place, session);
  }

  /** The socket does not say who has dialled, but mostly gpg runs in only one session at a time. */
  private async askingSession(): Promise<Session | undefined> {
    const byLeader = new Map(this.services.sessions.all().map((session) => [session.pid, session]));
    const isGpg = (pid: number) => /^(\S*\/)?gpg(2|sm|-connect-agent)?( |$)/.test(commandLineOf(pid));
    const running = (await listProcesses()).filter(({ pid, session }) => byLeader.has(session) && isGpg(pid));
    const [leader, another] = new Set(running.map(({ session }) => session));
    return leader && !another ? byLeader.get(leader) : undefined;
  }

  /**
   * Runs the host's own agent for this one connection. It has no keys, so gpg reports "No secret key" at once, while
   * all that needs no key still works. If the daemon hung up instead, gpg would start an agent that takes the socket.
   */
  private async answerHere(socket: Socket, { home, env }: GpgHome, session: Session | undefined): Promise<void> {
    if (socket.destroyed) return;
    const agent = spawn('gpg-agent', ['--homedir', home, '--server'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
    socket.on('data', (bytes) => /^(HAVEKEY|PKSIGN|PKDECRYPT)\b/m.test(bytes.toString()) && this.explain(session));
    socket.on('close', () => agent.kill()).pipe(agent.stdin.on('error', () => {}));
    agent.stdout.pipe(socket);
    await once(agent, 'close');
  }

  private explain(session: Session | undefined): void {
    const asleep = this.offers.all.find(offersGpg);
    const why = asleep ? `${asleep.peer.label} does not answer` : 'attach with `gpg: true` in your settings';
    const now = performance.now();
    for (const { clients } of session ? [session] : this.services.sessions.all()) {
      for (const attachment of session ? clients.watchers : clients.lookers) {
        if (now - (this.toldAt.get(attachment) ?? -Infinity) < NOTICE_MS) continue;
        this.toldAt.set(attachment, now);
        attachment.notify(`a program asked for your gpg keys; ${why}`);
      }
    }
    session?.attention.refused('gpg');
  }
}
