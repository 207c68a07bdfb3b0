// The forwarded connections of one link, as either end keeps them.
import type { Socket } from 'node:net';
import { PORT_CHANNELS_MAX } from '../../protocol/limits';
import type { Link } from '../../protocol/link';
import type { Endpoint, Message } from '../../protocol/messages';
import { causeOf } from '../causes';
import { abortSocket, PortChannel } from './channel';
import { dialEndpoint } from './endpoint';

const FULL = `the link already carries ${PORT_CHANNELS_MAX} connections`;

type Opening = Message<'port_open'>;
type OnFailure = (reason: string) => void;

/** Where a channel that the other end opens may lead. */
export interface PortRoute {
  to: Endpoint;
  onFailure?: OnFailure;
}

export class PortTable {
  private readonly channels = new Map<number, PortChannel>();
  private nextId: number;

  /** The client opens odd ids and the daemon even ones. An opening that has no route is refused. */
  constructor(
    private readonly link: Link,
    side: 'client' | 'daemon',
    private readonly route: (opening: Opening) => PortRoute | undefined,
  ) {
    this.nextId = side === 'client' ? 1 : 2;
    // A frame for an unknown id is no fault: it may have crossed this end's close.
    link.handle({
      port_open: (id, opening) => this.accept(id, opening),
      port_data: (id, bytes) => this.channels.get(id)?.receiveData(bytes),
      port_credit: (id, { bytes }) => this.channels.get(id)?.receiveCredit(bytes),
      port_end: (id) => this.channels.get(id)?.receiveEnd(),
      port_close: (id, { reason }) => this.channels.get(id)?.receiveClose(reason),
    });
    link.onClose(() => {
      for (const channel of this.channels.values()) channel.abort();
    });
  }

  /** Carries a connection that was accepted here. Its bytes follow at once, which saves a round trip. */
  open(socket: Socket, opening: Opening, onFailure?: OnFailure): void {
    if (this.link.closed || this.channels.size >= PORT_CHANNELS_MAX) {
      abortSocket(socket);
      if (!this.link.closed) onFailure?.(FULL);
      return;
    }
    const id = this.takeId();
    this.link.send('port_open', id, opening);
    this.add(id, socket, onFailure);
  }

  /** Ends every channel, at both ends. */
  close(reason: string): void {
    for (const channel of this.channels.values()) channel.fail(reason);
  }

  private takeId(): number {
    let id: number;
    do {
      id = this.nextId;
      this.nextId = (id + 2) % 2 ** 32;
    } while (this.channels.has(id));
    return id;
  }

  private accept(id: number, opening: Opening): void {
    const live = this.channels.get(id);
    if (live) {
      // The refusal will end that id at the other end, so it ends here too.
      live.fail('the channel is open already');
      return;
    }
    const route = this.route(opening);
    try {
      if (id % 2 === this.nextId % 2) throw new Error("the channel's id is not one for that end to open");
      if (!route) throw new Error('no such forward was asked for');
      if (this.channels.size >= PORT_CHANNELS_MAX) throw new Error(FULL);
      this.add(id, dialEndpoint(route.to), route.onFailure);
    } catch (error) {
      this.link.send('port_close', id, { reason: causeOf(error) });
      route?.onFailure?.(causeOf(error));
    }
  }

  private add(id: number, socket: Socket, failed: OnFailure = () => {}): void {
    this.channels.set(id, new PortChannel(this.link, id, socket, { failed, finished: () => this.channels.delete(id) }));
  }
}
