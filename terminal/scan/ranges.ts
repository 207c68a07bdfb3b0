// Collects ranges of bytes and joins adjacent ones, so that unfiltered output stays one view and needs no copy.
import { NO_BYTES } from '../../protocol/bytes';

export class Ranges {
  private closed: Uint8Array[] = [];
  private source = NO_BYTES;
  private start = 0;
  private end = 0;

  add(bytes: Uint8Array, start: number, end: number): void {
    if (bytes !== this.source || start !== this.end) {
      this.close();
      this.source = bytes;
      this.start = start;
    }
    this.end = end;
  }

  /** Returns what was added, and starts again. */
  take(): Uint8Array[] {
    this.close();
    const { closed } = this;
    this.closed = [];
    return closed;
  }

  private close(): void {
    if (this.end > this.start) this.closed.push(this.source.subarray(this.start, this.end));
    this.source = NO_BYTES;
    this.start = this.end = 0;
  }
}
