// A session's recent output, addressed by offset. Each client reads it at its own pace.

import { NO_BYTES, slices } from '../../../protocol/bytes';
import { ByteQueue } from '../../../terminal/byte-queue';
import { LF } from '../../../terminal/codes';

/** How far a client may fall behind before it needs a snapshot. Several histories' worth of ordinary lines. */
export const OUTPUT_LOG_MAX = 4 * 1024 * 1024;

/** The memory that recording one append's end takes. Counting it bounds a log of single keystrokes too. */
const APPEND_OVERHEAD = 16;

/** A saved log is cut into appends of this size, so that it can be dropped piece by piece. */
const RESTORED_APPEND = 64 * 1024;

export interface SavedLog {
  start: number;
  bytes: Uint8Array;
}

/** The bytes are copied into one buffer. Keeping each read's own would have the collector run all through a flood. */
export class OutputLog {
  private bytes = new ByteQueue();
  /** The offset at which each append ended. Those before the index `head` have been dropped. */
  private ends: number[] = [];
  private head = 0;
  private cost = 0;

  constructor(
    /** The offset of the next byte. */
    public end = 0,
    private readonly limit = OUTPUT_LOG_MAX,
  ) {}

  static restore({ start, bytes }: SavedLog = { start: 0, bytes: NO_BYTES }): OutputLog {
    const log = new OutputLog(start);
    for (const piece of slices(bytes, RESTORED_APPEND)) log.append(piece);
    return log;
  }

  save(): SavedLog {
    return { start: this.start, bytes: this.bytes.view() };
  }

  /** The oldest offset that can still be read. */
  get start(): number {
    return this.end - this.bytes.length;
  }

  append(bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    this.cost += this.costOf(bytes.length);
    while (this.cost > this.limit) this.dropOldest();
    this.bytes.push(bytes);
    this.end += bytes.length;
    this.ends.push(this.end);
  }

  /** Drops the appends that lie wholly before `offset`, and frees their memory. */
  trim(offset: number): void {
    while ((this.ends[this.head] ?? Infinity) <= offset) this.dropOldest();
    const kept = this.bytes.view();
    this.bytes = new ByteQueue();
    this.bytes.push(kept);
  }

  /**
   * At most `budget` bytes from `offset` on, valid until the next append. It ends where an append ended, or else
   * after a line, if it can.
   */
  read(offset: number, budget: number): Uint8Array {
    const from = offset - this.start;
    const whole = this.lastEndUpTo(offset + budget) - offset;
    if (whole > 0 || offset === this.end) return this.bytes.view(from, from + whole);
    const bytes = this.bytes.view(from, from + budget);
    return bytes.subarray(0, bytes.lastIndexOf(LF) + 1 || budget);
  }

  /** As much of this range as the log has, valid until the next append. */
  between(from: number, to: number): Uint8Array {
    const [start, end] = [Math.max(from, this.start), Math.min(to, this.end)];
    return start < end ? this.bytes.view(start - this.start, end - this.start) : NO_BYTES;
  }

  /** An append counts for at most half the limit, so that the next prompt does not evict an image larger than the log. */
  private costOf(length: number): number {
    return Math.min(length + APPEND_OVERHEAD, this.limit / 2);
  }

  private lastEndUpTo(offset: number): number {
    if (offset >= this.end) return this.end;
    let low = this.head;
    for (let high = this.ends.length; low < high; ) {
      const middle = (low + high) >> 1;
      if ((this.ends[middle] as number) <= offset) low = middle + 1;
      else high = middle;
    }
    return low > this.head ? (this.ends[low - 1] as number) : this.start;
  }

  private dropOldest(): void {
    const length = (this.ends[this.head++] as number) - this.start;
    this.cost -= this.costOf(length);
    this.bytes.drop(length);
    if (this.head * 2 < this.ends.length) return;
    this.ends = this.ends.slice(this.head);
    this.head = 0;
  }
}
