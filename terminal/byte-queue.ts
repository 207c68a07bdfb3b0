// Bytes that are added at the back and dropped at the front, in one buffer.
import { NO_BYTES } from '../protocol/bytes';

export class ByteQueue {
  /** Writers that have called `reserve` may fill this from `end` on, and then move `end`. */
  buffer = NO_BYTES;
  end = 0;
  private start = 0;

  get length(): number {
    return this.end - this.start;
  }

  /** Valid until the queue next grows. */
  view(from = 0, to = this.length): Uint8Array {
    return this.buffer.subarray(this.start + from, this.start + to);
  }

  push(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.buffer.set(bytes, this.end);
    this.end += bytes.length;
  }

  /** Appends a short queue, for which this loop is faster than making a view. */
  pushAll({ buffer: from, start, end }: ByteQueue): void {
    this.reserve(end - start);
    const { buffer } = this;
    let to = this.end;
    for (let at = start; at < end; at++) buffer[to++] = from[at] as number;
    this.end = to;
  }

  drop(count: number): void {
    this.start += count;
  }

  truncate(length: number): void {
    this.end = this.start + length;
  }

  /** Makes room for `count` more bytes. A third stays spare, so that each byte is moved only a few times. */
  reserve(count: number): void {
    if (this.end + count <= this.buffer.length) return;
    const { length } = this;
    const needed = length + count;
    if (needed * 1.5 <= this.buffer.length) {
      this.buffer.copyWithin(0, this.start, this.end);
    } else {
      const larger = new Uint8Array(length === 0 ? needed : needed * 2);
      larger.set(this.view());
      this.buffer = larger;
    }
    this.start = 0;
    this.end = length;
  }
}
