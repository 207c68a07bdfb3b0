// One forwarded connection: a socket on this machine, joined to a channel of a link.
import type { Socket } from 'node:net';
import { FRAME_PAYLOAD_MAX, PORT_WINDOW } from '../../protocol/limits';
import type { Link } from '../../protocol/link';
import type { Source } from '../../protocol/send-scheduler';
import { causeOf } from '../causes';

/** Credit goes back in steps, so that it costs few frames and the sender still never waits for it. */
const CREDIT_STEP = PORT_WINDOW / 8;

/**
 * From the socket to the link. `ending` and `closing` still have bytes to send; after those, the first sends
 * `port_end` and the second, whose socket is gone, `port_close`.
 */
type Outbound = 'open' | 'ending' | 'ended' | 'closing' | 'closed';

/** From the link to the socket. */
type Inbound = 'open' | 'ended' | 'closed';

export interface ChannelOwner {
  /** A dial failed, at either end, or an end broke the rules. */
  failed(reason: string): void;
  /** The socket is closed, and nothing more will be sent. */
  finished(): void;
}

/** Where it can, resets the connection, so that the program does not take a cut for the end of the data. */
export function abortSocket(socket: Socket): void {
  const resettable = !socket.destroyed && !socket.writableEnded && socket.remotePort !== undefined;
  if (resettable) socket.resetAndDestroy();
  else socket.destroy();
}

export class PortChannel implements Source {
  readonly lane = 'port';
  private outbound: Outbound = 'open';
  private inbound: Inbound = 'open';
  /** Read from the socket, which is paused until they have been sent. */
  private readonly unsent: Uint8Array[] = [];
  /** What may still be sent. */
  private credit = PORT_WINDOW;
  /** What the other end may still send. */
  private allowance = PORT_WINDOW;
  /** Passed on to the socket, and not yet credited. */
  private passedOn = 0;

  constructor(
    private readonly link: Link,
    private readonly id: number,
    private readonly socket: Socket,
    private readonly owner: ChannelOwner,
  ) {
    let dialling = socket.connecting;
    socket.on('connect', () => {
      dialling = false;
    });
    socket.on('error', (error) => dialling && this.fail(causeOf(error)));
    socket.on('data', (bytes) => this.read(bytes));
    socket.on('end', () => this.outbound === 'open' && this.advance('ending'));
    socket.on('close', () => (this.outbound === 'closed' ? owner.finished() : this.advance('closing')));
    socket.resume();
  }

  pull(budget: number): boolean {
    const [bytes] = this.unsent;
    if (!bytes) return this.sendLast();
    if (this.credit === 0) return false;
    // A read that is just over the budget goes whole, or each full read would leave a few bytes for a frame of their
    // own.
    const wanted = bytes.length < budget * 1.125 ? bytes.length : budget;
    const size = Math.min(wanted, this.credit, FRAME_PAYLOAD_MAX);
    this.credit -= size;
    if (size < bytes.length) this.unsent[0] = bytes.subarray(size);
    else this.unsent.shift();
    this.link.sendRaw('port_data', this.id, bytes.subarray(0, size));
    if (this.unsent.length === 0) this.socket.resume();
    return true;
  }

  receiveData(bytes: Uint8Array): void {
    if (this.inbound === 'closed') return;
    this.allowance -= bytes.length;
    if (this.inbound === 'ended') this.fail('data came after its end');
    else if (this.allowance < 0) this.fail('more data came than the window allows');
    // Bytes for a socket that is gone are credited too, so that a program that writes before it reads is not stuck.
    else if (this.socket.destroyed) this.countPassedOn(bytes.length);
    else if (bytes.length > 0) this.socket.write(bytes, () => this.countPassedOn(bytes.length));
  }

  receiveCredit(bytes: number): void {
    this.credit += bytes;
    if (this.credit > PORT_WINDOW) this.fail('credit came for data that was never sent');
    else this.link.wake(this);
  }

  receiveEnd(): void {
    if (this.inbound !== 'open') return;
    this.inbound = 'ended';
    this.socket.end();
  }

  receiveClose(reason: string | undefined): void {
    if (this.outbound === 'closed') return;
    if (reason === undefined) {
      this.shut();
      this.socket.resume().destroySoon();
    } else {
      this.abort();
      this.owner.failed(reason);
    }
  }

  /** Ends the channel at both ends. */
  fail(reason: string): void {
    if (this.outbound === 'closed') return;
    this.link.send('port_close', this.id, { reason });
    this.receiveClose(reason);
  }

  /** Ends the channel at this end, without telling the other. */
  abort(): void {
    this.shut();
    abortSocket(this.socket);
  }

  private read(bytes: Uint8Array): void {
    if (this.outbound !== 'open') return;
    this.unsent.push(bytes);
    this.link.wake(this);
    if (this.unsent.length > 0) this.socket.pause();
  }

  private advance(state: 'ending' | 'closing'): void {
    this.outbound = state;
    this.link.wake(this);
  }

  private sendLast(): boolean {
    if (this.outbound === 'ending') {
      this.outbound = 'ended';
      this.link.sendRaw('port_end', this.id);
    } else if (this.outbound === 'closing') {
      this.shut();
      this.link.send('port_close', this.id, {});
    } else {
      return false;
    }
    return true;
  }

  private countPassedOn(bytes: number): void {
    this.passedOn += bytes;
    if (this.passedOn < CREDIT_STEP || this.inbound !== 'open') return;
    this.allowance += this.passedOn;
    this.link.send('port_credit', this.id, { bytes: this.passedOn });
    this.passedOn = 0;
  }

  private shut(): void {
    const socketIsGone = this.outbound === 'closing';
    this.outbound = 'closed';
    this.inbound = 'closed';
    this.unsent.length = 0;
    if (socketIsGone) this.owner.finished();
  }
}
