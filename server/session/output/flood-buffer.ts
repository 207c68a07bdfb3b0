// Gathers the reads of a fast flood into large chunks, before they are scanned.
//
// Each chunk is scanned, logged, journaled and sent, and then read and drawn by each client. Those steps cost about as
// much for one line as for 50 KB, and a pty runs dry many times in a flood. Slower output is passed on at once, so an
// echo never waits here, and a crash finds nothing here to lose.
import { largeBuffers } from '../../../protocol/buffer-pool';

/** No byte waits for longer than this, which is one frame of a terminal. */
export const WINDOW_MS = 16;

/** A flood is fast while it prints this much in a window, which is 12 MB/s. */
export const FAST_BYTES = 192 * 1024;

/** After a pause this long, the flood may be over, so its last bytes are passed on. */
export const PAUSE_MS = 3;

/** The most that `add` takes at once. */
export const READ_MAX = 64 * 1024;

/** With one more read, a chunk still fits one large frame. */
export const CHUNK_BYTES = 440 * 1024;

export class FloodBuffer {
  /** Defined during a fast flood. */
  private flood: { buffer: Uint8Array; timer: NodeJS.Timeout } | undefined;
  private waiting = 0;
  private window = { start: 0, bytes: 0 };

  /** The bytes that `deliver` gets are valid during the call only. */
  constructor(private readonly deliver: (bytes: Uint8Array) => void) {}

  get flooding(): boolean {
    return this.flood !== undefined;
  }

  add(bytes: Uint8Array, now: number): void {
    if (now - this.window.start > WINDOW_MS) {
      if (this.window.bytes < FAST_BYTES) this.endFlood();
      this.beginWindow(now);
    }
    this.window.bytes += bytes.length;
    if (this.flood) {
      this.flood.buffer.set(bytes, this.waiting);
      this.waiting += bytes.length;
      this.flood.timer.refresh();
      if (this.waiting >= CHUNK_BYTES) this.beginWindow(now);
      return;
    }
    if (this.window.bytes >= FAST_BYTES) {
      this.flood = { buffer: largeBuffers.take(), timer: setTimeout(() => this.onPause(), PAUSE_MS) };
      this.beginWindow(now);
    }
    this.deliver(bytes);
  }

  /** Passes on what waits, and frees the buffer. */
  endFlood(): void {
    this.flush();
    this.window.bytes = 0;
    if (!this.flood) return;
    clearTimeout(this.flood.timer);
    largeBuffers.giveBack(this.flood.buffer);
    this.flood = undefined;
  }

  /** A second pause in a row ends the flood. */
  private onPause(): void {
    if (this.waiting === 0) this.endFlood();
    this.flood?.timer.refresh();
    this.flush();
  }

  private beginWindow(start: number): void {
    this.window = { start, bytes: 0 };
    this.flush();
  }

  private flush(): void {
    const bytes = this.flood?.buffer.subarray(0, this.waiting);
    this.waiting = 0;
    if (bytes?.length) this.deliver(bytes);
  }
}
