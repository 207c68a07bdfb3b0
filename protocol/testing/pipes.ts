// Pipes in memory, which deliver when a test says so, or by themselves.
import { concat, NO_BYTES } from '../bytes';
import { type Frame, FrameDecoder } from '../link/frame';
import { Link } from '../link/link';
import type { Pipe, PipeReader } from '../link/pipe';

export class MemoryPipe implements Pipe {
  peer!: MemoryPipe;
  /** The writes that have not been delivered. */
  readonly writes: Uint8Array[] = [];
  /** While set, what is written is delivered on a later turn of the event loop. */
  flowing = false;
  closed = false;
  private reader: PipeReader | undefined;

  get queued(): number {
    return this.writes.reduce((sum, { length }) => sum + length, 0);
  }

  read(reader: PipeReader): void {
    this.reader = reader;
  }

  write(bytes: Uint8Array): void {
    if (this.closed) return;
    this.writes.push(bytes);
    this.schedule();
  }

  async close(): Promise<void> {
    this.closed = true;
    this.schedule();
  }

  destroy(): void {
    this.writes.length = 0;
    void this.close();
  }

  /** Hands the other end up to `count` bytes in one piece, and after the last of them a close. */
  deliver(count = Infinity): void {
    const all = this.writes.length > 0 ? concat(this.writes.splice(0)) : NO_BYTES;
    if (count < all.length) this.writes.push(all.subarray(count));
    if (all.length > 0 && !this.peer.closed) this.peer.reader?.data(all.subarray(0, count));
    if (this.closed && this.writes.length === 0 && !this.peer.closed) {
      this.peer.destroy();
      this.peer.reader?.close();
    }
  }

  /** The frames that have not been delivered. */
  frames(): Frame[] {
    return framesOf(this.writes);
  }

  private schedule(): void {
    if (this.flowing) setImmediate(() => this.flowing && this.deliver());
  }
}

export function framesOf(chunks: Iterable<Uint8Array>): Frame[] {
  const decoder = new FrameDecoder();
  const frames: Frame[] = [];
  for (const chunk of chunks) {
    decoder.push(chunk);
    for (let frame = decoder.next(); frame; frame = decoder.next()) frames.push(frame);
  }
  return frames;
}

/** Two links and the pipes between them. `a` writes to `aPipe`. */
export function linkPair({ flowing = false, now = undefined as (() => number) | undefined } = {}) {
  const [aPipe, bPipe] = [new MemoryPipe(), new MemoryPipe()];
  Object.assign(aPipe, { peer: bPipe, flowing });
  Object.assign(bPipe, { peer: aPipe, flowing });
  /** Delivers in both directions until nothing is left. */
  const settle = () => {
    do {
      aPipe.deliver();
      bPipe.deliver();
    } while (aPipe.writes.length + bPipe.writes.length > 0);
  };
  return { a: new Link(aPipe, now), b: new Link(bPipe, now), aPipe, bPipe, settle };
}
