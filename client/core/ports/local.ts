// One `-L`: a listener on the client's machine that stays bound while links come and go.
import type { Socket } from 'node:net';
import { messageOf } from '../../../protocol/failure';
import type { Forward } from '../../../protocol/forwarding';
import { PORT_CHANNELS_MAX } from '../../../protocol/limits';
import type { Link } from '../../../protocol/link';
import { abortSocket } from '../../../transport/ports/channel';
import { listenAtEndpoint, type PortListener } from '../../../transport/ports/endpoint';
import type { PortTable } from '../../../transport/ports/table';
import type { Reporter } from './reporter';

/** How long a connection waits for a redial: several tries, and about as long as a person waits for a page. */
export const LINK_WAIT_MS = 20_000;

export class LocalForward {
  private state: 'unbound' | 'binding' | 'bound' | 'closed' = 'unbound';
  private listener: PortListener | undefined;
  private current: { link: Link; table: PortTable } | undefined;
  private readonly waiting = new Map<Socket, NodeJS.Timeout>();

  constructor(
    private readonly forward: Forward,
    private readonly reporter: Reporter,
  ) {}

  /** A port that was taken is tried again with each link. */
  connect(current: { link: Link; table: PortTable }): void {
    this.current = current;
    if (this.state === 'unbound') void this.bind();
    for (const socket of [...this.waiting.keys()]) this.carry(this.stopWaiting(socket));
  }

  close(): void {
    this.state = 'closed';
    this.listener?.close();
    for (const socket of this.waiting.keys()) abortSocket(this.stopWaiting(socket));
  }

  private async bind(): Promise<void> {
    this.state = 'binding';
    try {
      this.listener = await listenAtEndpoint(this.forward.listen, (socket) => this.carry(socket));
      if (this.state === 'binding') this.reporter.listening(this.forward.listen);
    } catch (error) {
      this.reporter.listenFailed(messageOf(error));
    }
    if (this.state === 'binding') this.state = this.listener ? 'bound' : 'unbound';
    else this.listener?.close();
  }

  private carry(socket: Socket): void {
    if (this.current && !this.current.link.closed) {
      this.current.table.open(socket, { to: this.forward.to }, (reason) => this.reporter.connectionFailed(reason));
    } else if (this.waiting.size < PORT_CHANNELS_MAX) {
      const giveUp = () => abortSocket(this.stopWaiting(socket));
      this.waiting.set(socket, setTimeout(giveUp, LINK_WAIT_MS));
    } else {
      abortSocket(socket);
    }
  }

  private stopWaiting(socket: Socket): Socket {
    clearTimeout(this.waiting.get(socket));
    this.waiting.delete(socket);
    return socket;
  }
}
