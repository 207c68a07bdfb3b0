// One end of one channel. table.ts explains its states and its credit, and calls the `on` methods as frames arrive.
import { takeBytes } from '../bytes';
import { malformed } from '../link/frame';
import type { Link } from '../link/link';
import type { Source } from '../link/send-scheduler';
import type { Service } from './services';

/** Credit returns in steps of this part of the window, which takes few frames and still never stalls the sender. */
const CREDIT_STEP = 1 / 8;

export interface ChannelHandler {
  /** The handler calls `consume` once it no longer holds the bytes. */
  data(bytes: Uint8Array): void;
  eof?(): void;
  /** Everything that was written has been sent. */
  drain?(): void;
  /**
   * Called once, whichever end closed the channel. A reason means that data may have been lost. If this returns a
   * promise, the channel counts towards its service's limit until that resolves.
   */
  closed(reason: string | undefined): unknown;
}

type Arrival = Uint8Array | 'eof';

export class Channel {
  private outbound: 'open' | 'ending' | 'ended' | 'closing' | 'closed' = 'open';
  private inbound: 'open' | 'ended' | 'closed' = 'open';
  private reason: string | undefined;
  private handler: ChannelHandler | undefined;
  /** What has arrived before there was a handler. Nothing has been consumed, so it is one window at most. */
  private readonly unhandled: Arrival[] = [];
  private readonly queue: Uint8Array[] = [];
  /** Bytes that were written and have not been sent. The writer must keep this bounded. */
  queued = 0;
  /** Bytes that this end may still send, and that the peer may. */
  private credit: number;
  private peerCredit: number;
  /** Bytes that were consumed and have not been credited. */
  private consumed = 0;
  private readonly source: Source = {
    lane: 'bulk',
    pull: (budget) => this.sendNext(Math.min(budget, this.link.window.bulkTurnMax)),
  };

  constructor(
    readonly link: Link,
    private readonly id: number,
    private readonly service: Service,
    private readonly release: () => void,
  ) {
    this.credit = this.peerCredit = service.window;
  }

  get closed(): boolean {
    return this.outbound === 'closed';
  }

  /** The first handler also gets what has arrived before it. */
  handle(handler: ChannelHandler): void {
    const wasClosed = this.closed;
    this.handler = handler;
    for (const arrival of this.unhandled.splice(0)) if (this.closed === wasClosed) this.deliver(arrival);
    if (wasClosed) handler.closed(this.reason);
  }

  /** Returns false if some bytes have to wait, and `drain` then follows. After `end` or `close` it discards them. */
  write(bytes: Uint8Array): boolean {
    if (this.outbound !== 'open' || bytes.length === 0) return true;
    this.queue.push(bytes);
    this.queued += bytes.length;
    this.wake();
    return this.queued === 0;
  }

  /** Half-closes the channel: this end writes no more, and still receives. */
  end(): void {
    if (this.outbound !== 'open') return;
    this.outbound = 'ending';
    this.wake();
  }

  /** Without a reason, queued bytes are sent first. With one, they are dropped and the channel closes now. */
  close(reason?: string): void {
    if (this.closed) return;
    this.outbound = 'closing';
    if (reason === undefined) this.wake();
    else this.sendClose(reason.slice(0, 1024));
  }

  consume(bytes: number): void {
    this.consumed += bytes;
    if (this.consumed < this.service.window * CREDIT_STEP || this.inbound !== 'open') return;
    this.peerCredit += this.consumed;
    this.link.send('channel_credit', this.id, { bytes: this.consumed });
    this.consumed = 0;
  }

  onData(bytes: Uint8Array): void {
    if (this.closed) return;
    this.peerCredit -= bytes.length;
    if (this.inbound === 'ended') throw malformed('data after the end of a channel');
    if (this.peerCredit < 0) throw malformed('more data than a channel had credit for');
    if (bytes.length > this.service.frameMax) this.close(`a frame had more than ${this.service.frameMax} bytes`);
    // Discard and credit the bytes, or two ends that are both closing would wait for each other's credit.
    else if (this.outbound === 'closing') this.consume(bytes.length);
    else if (bytes.length > 0) this.deliver(bytes);
  }

  onCredit(bytes: number): void {
    this.credit += bytes;
    if (this.credit > this.service.window) throw malformed('credit for data that was never sent');
    this.wake();
  }

  onEof(): void {
    if (this.inbound !== 'open') return;
    this.inbound = 'ended';
    this.deliver('eof');
  }

  onClose(reason: string | undefined): void {
    if (this.closed) return;
    this.outbound = this.inbound = 'closed';
    this.reason = reason;
    this.queued = this.queue.length = 0;
    const cleanup = this.handler?.closed(reason);
    if (cleanup instanceof Promise) void cleanup.then(this.release);
    else this.release();
  }

  private deliver(arrival: Arrival): void {
    if (!this.handler) this.unhandled.push(arrival);
    else if (arrival === 'eof') this.handler.eof?.();
    else this.handler.data(arrival);
  }

  private wake(): void {
    if (this.service.lane === 'bulk') this.link.wake(this.source);
    else while (this.sendNext(Infinity));
  }

  /** Sends one frame, or returns false if there is none to send. */
  private sendNext(budget: number): boolean {
    const [bytes] = this.queue;
    if (bytes && this.credit > 0) {
      // What is just over the budget goes whole, or its last few bytes would need a frame of their own.
      const ready = this.service.lane === 'bulk' ? this.queued : bytes.length;
      const size = Math.min(ready < budget * 1.125 ? ready : budget, this.credit, this.service.frameMax);
      this.credit -= size;
      this.queued -= size;
      this.link.sendPieces('channel_data', this.id, takeBytes(this.queue, size));
      if (this.queued === 0) this.handler?.drain?.();
    } else if (!bytes && this.outbound === 'ending') {
      this.outbound = 'ended';
      this.link.sendRaw('channel_eof', this.id);
    } else if (!bytes && this.outbound === 'closing') {
      this.sendClose(undefined);
    } else {
      return false;
    }
    return true;
  }

  private sendClose(reason: string | undefined): void {
    this.link.send('channel_close', this.id, { reason });
    this.onClose(reason);
  }
}
