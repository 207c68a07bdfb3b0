// One end of a link, driven frame by frame: for what mux's own programs would never send.
import type { Socket } from 'node:net';
import { NO_BYTES } from '../../../protocol/bytes';
import type { Failure } from '../../../protocol/failure';
import { encodeFrame } from '../../../protocol/link/frame';
import { Link } from '../../../protocol/link/link';
import { MESSAGES, type Message, type MessageName, RAW, type RawName } from '../../../protocol/messages';
import { streamPipe } from '../../../transport/stream-pipe';
import { Changes } from '../wait';

type Name = MessageName | RawName;

export interface Arrival<N extends Name> {
  id: number;
  body: N extends MessageName ? Message<N> : Uint8Array;
}

const LEFT_TO_THE_LINK = ['ping', 'part', 'moved', 'bye'];

export class RawPeer {
  /** Clear it to play a peer that has fallen asleep. */
  answersPings = true;
  protected readonly changes = new Changes();
  private readonly arrivals = new Map<Name, Arrival<Name>[]>();
  private failure: Failure | undefined;
  /** Far from the ids of the link's own pings. */
  private nextPing = 2 ** 31;

  constructor(readonly link: Link) {
    for (const name of [...Object.keys(MESSAGES), ...Object.keys(RAW)] as Name[]) {
      if (LEFT_TO_THE_LINK.includes(name)) continue;
      const record = (id: number, body: Arrival<Name>['body']) => {
        this.unread(name === 'early_attach' ? 'attach' : name).push({ id, body });
        this.changes.notify();
      };
      this.link.handle({ [name]: record });
    }
    this.link.handle({ ping: (id) => this.answersPings && this.link.sendRaw('pong', id) });
    this.link.onClose((failure) => {
      this.failure = failure;
      this.changes.notify();
    });
  }

  /** The frames of this kind that `next` has not taken. An `early_attach` counts as an `attach`. */
  unread<N extends Name>(name: N): Arrival<N>[] {
    if (!this.arrivals.has(name)) this.arrivals.set(name, []);
    return this.arrivals.get(name) as Arrival<N>[];
  }

  /** Takes the first frame of this kind, with this id if one is given. Fails at once if the link closes. */
  next<N extends Name>(name: N, id?: number): Promise<Arrival<N>> {
    const unread = this.unread(name);
    return this.changes.wait(() => {
      const index = unread.findIndex((arrival) => id === undefined || arrival.id === id);
      if (index >= 0) return unread.splice(index, 1)[0];
      if (this.failure) throw new Error(`the link closed before a frame "${name}" came: ${this.failure.message}`);
      return undefined;
    }, `a frame "${name}"`);
  }

  /** Resolves once the other end has dealt with every frame sent so far. */
  async roundTrip(): Promise<void> {
    const id = this.nextPing++;
    this.link.sendRaw('ping', id);
    await this.next('pong', id);
  }

  /** Resolves with the reason, once the link has closed. */
  closed(): Promise<Failure> {
    return this.changes.wait(() => this.failure, 'the link to close');
  }
}

/** A peer on a socket, to which any bytes at all can be written. */
export class SocketPeer extends RawPeer {
  constructor(readonly socket: Socket) {
    super(new Link(streamPipe(socket, socket)));
  }

  /** Sends a frame of any type, with any payload. */
  sendFrame(type: number, id: number, payload = NO_BYTES): void {
    this.socket.write(encodeFrame(type, id, payload));
  }
}
