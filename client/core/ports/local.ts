// One `-L` or `-D`: a listener on the client's machine that stays bound while links come and go.
import type { Socket } from 'node:net';
import { LOCAL_FORWARD } from '../../../protocol/channels/services';
import type { Endpoint } from '../../../protocol/endpoint';
import { hasCode, messageOf } from '../../../protocol/failure';
import type { Forward } from '../../../protocol/forwarding';
import { PORT_CHANNELS_MAX } from '../../../protocol/limits';
import { pause } from '../../../protocol/wait';
import { listenAtEndpoint, type PortListener } from '../../../transport/ports/endpoint';
import { abortSocket, joinSocket } from '../../../transport/ports/join';
import type { Connection } from '../route/handshake';
import type { Claim } from './claim';
import type { Reporter } from './reporter';
import { acceptSocks } from './socks-server';

/** How long a connection waits for a redial: several tries, and about as long as a person waits for a page. */
export const LINK_WAIT_MS = 20_000;

/** While another client has the listener, this one tries to take it over this often. */
const TAKE_OVER_MS = 1000;

/** A client that has just bound the listener has recorded its claim by then. */
const CLAIM_MS = 50;

export class LocalForward {
  private state: 'unbound' | 'binding' | 'bound' | 'closed' = 'unbound';
  private listener: PortListener | undefined;
  private current: Connection | undefined;
  private takeOver: NodeJS.Timeout | undefined;
  private readonly waiting = new Map<Socket, { to: Endpoint; timer: NodeJS.Timeout }>();

  constructor(
    private readonly forward: Forward,
    private readonly reporter: Reporter,
    private readonly claim: Claim,
  ) {}

  /** If another program had the port, each new link tries to bind it again. */
  connect(current: Connection): void {
    this.current = current;
    void this.bind();
    for (const [socket, { to }] of [...this.waiting]) this.carry(this.stopWaiting(socket), to);
  }

  close(): void {
    if (this.state === 'bound') this.claim.release();
    this.state = 'closed';
    clearTimeout(this.takeOver);
    this.listener?.close();
    for (const socket of this.waiting.keys()) abortSocket(this.stopWaiting(socket));
  }

  private async bind(): Promise<void> {
    if (this.state !== 'unbound') return;
    this.state = 'binding';
    clearTimeout(this.takeOver);
    const { listen, to } = this.forward;
    const { current } = this;
    const accept = (socket: Socket) =>
      to ? this.carry(socket, to) : acceptSocks(socket, (wanted) => this.carry(socket, wanted));
    try {
      this.listener = await listenAtEndpoint(listen, accept);
      if (this.state !== 'binding') return this.listener.close();
      this.state = 'bound';
      this.claim.take();
      this.reporter.listening(listen);
    } catch (error) {
      const shared = hasCode(error, 'port_taken') && (this.claim.held || (await this.isClaimedSoon()));
      if (this.state !== 'binding') return;
      this.state = 'unbound';
      if (shared) this.reporter.shared();
      else this.reporter.listenFailed(messageOf(error));
      if (this.current !== current) await this.bind();
      else if (shared) this.takeOver = setTimeout(() => this.bind(), TAKE_OVER_MS).unref();
    }
  }

  private async isClaimedSoon(): Promise<boolean> {
    await pause(CLAIM_MS);
    return this.claim.held;
  }

  private carry(socket: Socket, to: Endpoint): void {
    if (this.current && !this.current.link.closed) {
      const channel = this.current.channels.open(LOCAL_FORWARD, { to });
      joinSocket(channel, socket, (reason) => this.reporter.connectionFailed(reason));
    } else if (this.waiting.size < PORT_CHANNELS_MAX && this.state !== 'closed') {
      const giveUp = () => abortSocket(this.stopWaiting(socket));
      this.waiting.set(socket, { to, timer: setTimeout(giveUp, LINK_WAIT_MS) });
    } else {
      abortSocket(socket);
    }
  }

  private stopWaiting(socket: Socket): Socket {
    clearTimeout(this.waiting.get(socket)?.timer);
    this.waiting.delete(socket);
    return socket;
  }
}
