// Drives one quiche connection, which does no I/O of its own, and presents its single stream as a pipe.
import { NO_BYTES } from '../../protocol/bytes';
import { ignoringErrors, messageOf } from '../../protocol/failure';
import { FRAME_PAYLOAD_MAX } from '../../protocol/limits';
import type { Pipe, PipeReader } from '../../protocol/link/pipe';
import { Condition, within } from '../../protocol/wait';
import { ReceiveBuffer } from '../receive-buffer';
import { CLOSE_WAIT_MS } from '../stream-pipe';
import { DATAGRAM_MAX, FIXED_ADDRESS, type NativeConnection } from './quiche';

/** The first stream that a client opens in both directions. */
const STREAM = 0;

/** quiche reads into this, and what it read is copied out at once. */
const scratch = Buffer.allocUnsafeSlow(FRAME_PAYLOAD_MAX);

/** The kernel does not close these when a process exits, which would leave each peer waiting for a timeout. */
const open = new Set<QuicConnection>();
process.on('exit', () => {
  for (const connection of open) connection.destroy();
});

export interface ConnectionEvents {
  send(datagram: Uint8Array): void;
  established(): void;
  /** Called once, however the connection ended. */
  ended(): void;
}

export class QuicConnection implements Pipe {
  queued = 0;
  private readonly incoming = new ReceiveBuffer();
  private readonly unsent: Uint8Array[] = [];
  private state: 'handshake' | 'open' | 'closing' | 'finished' | 'ended' = 'handshake';
  private reading = false;
  private timer: NodeJS.Timeout | undefined;
  private turn: NodeJS.Immediate | undefined;
  private closed: Promise<void> | undefined;
  private readonly ended = new Condition();

  constructor(
    private readonly native: NativeConnection,
    private readonly events: ConnectionEvents,
  ) {
    open.add(this);
    this.schedule();
  }

  /** How many packets were authenticated and were not replays. */
  get genuinePackets(): number {
    return this.native.stats().recv;
  }

  receive(datagram: Uint8Array): void {
    if (this.state === 'ended') return;
    // On an error quiche has dropped the packet, or has begun to close if the fault was the peer's.
    ignoringErrors(() => this.native.recv(datagram, { from: FIXED_ADDRESS, to: FIXED_ADDRESS }));
    this.schedule();
  }

  read(reader: PipeReader): void {
    this.incoming.read(reader);
    this.reading = true;
    this.schedule();
  }

  write(bytes: Uint8Array): void {
    if (this.state !== 'open' || bytes.length === 0) return;
    this.unsent.push(bytes);
    this.queued += bytes.length;
    this.schedule();
  }

  /** A close discards unacknowledged data. So this ends the stream, and the peer closes when it reads the end. */
  close(): Promise<void> {
    this.incoming.silence();
    if (this.state === 'open') {
      this.state = 'closing';
      this.closed = within(CLOSE_WAIT_MS, this.ended.next()).then(() => this.end());
      this.reading = true;
      this.schedule();
    }
    return this.closed ?? Promise.resolve();
  }

  destroy(): void {
    this.incoming.silence();
    this.end();
  }

  /** Closes at once, and tells the reader. */
  end(error?: Error): void {
    if (this.state === 'ended') return;
    try {
      if (this.state === 'open') this.fillStream();
      this.transmit();
      this.native.close(true, 0, NO_BYTES);
      this.transmit();
    } catch {
      // It is closed already.
    }
    this.state = 'ended';
    open.delete(this);
    clearTimeout(this.timer);
    this.unsent.length = this.queued = 0;
    this.events.ended();
    this.ended.notify();
    this.incoming.end(error);
  }

  /** Once per turn of the event loop, so that a burst of packets gets one acknowledgement. */
  private schedule(): void {
    this.turn ??= setImmediate(() => this.advance());
  }

  private advance(): void {
    this.turn = undefined;
    if (this.state === 'handshake' && this.native.isEstablished()) {
      this.state = 'open';
      this.events.established();
    }
    this.drainStream();
    if (this.state === 'ended') return;
    if (this.native.isDraining() || this.native.isClosed()) {
      // The peer's last bytes are kept for a reader that has yet to start.
      this.reading = true;
      this.drainStream();
      this.end();
      return;
    }
    this.guarded(() => {
      this.fillStream();
      this.transmit();
      this.setTimer();
    });
  }

  /** A fault in the library ends this connection, never the process. */
  private guarded<Value>(action: () => Value): Value | undefined {
    try {
      return action();
    } catch (error) {
      this.end(new Error(`QUIC failed (${messageOf(error)})`));
      return undefined;
    }
  }

  private drainStream(): void {
    while (this.reading && this.state !== 'ended' && this.native.streamReadable(STREAM)) {
      const [length, last] = this.guarded(() => this.native.streamRecv(STREAM, scratch)) ?? [];
      if (length === undefined) return;
      this.incoming.data(Buffer.from(scratch.subarray(0, length)));
      if (last) this.end();
    }
  }

  private fillStream(): void {
    let whole = 0;
    for (const bytes of this.unsent) {
      const taken = this.native.streamSend(STREAM, bytes, false) ?? 0;
      this.queued -= taken;
      if (taken < bytes.length) {
        this.unsent[whole] = bytes.subarray(taken);
        break;
      }
      whole++;
    }
    this.unsent.splice(0, whole);
    if (this.state === 'closing' && this.queued === 0 && this.native.streamSend(STREAM, NO_BYTES, true) !== null) {
      this.state = 'finished';
    }
  }

  private transmit(): void {
    for (;;) {
      const datagram = Buffer.allocUnsafe(DATAGRAM_MAX);
      const sent = this.native.send(datagram);
      if (!sent) return;
      this.events.send(datagram.subarray(0, sent[0]));
    }
  }

  private setTimer(): void {
    clearTimeout(this.timer);
    const ms = this.native.timeout();
    if (ms === null) return;
    // The binding rounds down, and quiche ignores a timer that fires early.
    this.timer = setTimeout(() => {
      this.native.onTimeout();
      this.advance();
    }, ms + 1);
  }
}
