// A session's recent output, addressed by offset. Each client reads it at its own pace.
import { concat, NO_BYTES } from '../../protocol/bytes';

/** How far a client may fall behind before it needs a snapshot. Several histories' worth of ordinary lines. */
export const OUTPUT_LOG_MAX = 4 * 1024 * 1024;

/** What holding a chunk costs beyond its bytes. Counting it bounds a log of single keystrokes too. */
const CHUNK_OVERHEAD = 96;

const NEWLINE = 0x0a;

interface Chunk {
  offset: number;
  bytes: Uint8Array;
}

export class OutputLog {
  private chunks: Chunk[] = [];
  /** The chunks before this index have been let go. */
  private head = 0;
  private cost = 0;

  constructor(
    /** The offset of the next byte. */
    public end = 0,
    private readonly limit = OUTPUT_LOG_MAX,
  ) {}

  /** The oldest offset that can still be read. */
  get start(): number {
    return this.chunks[this.head]?.offset ?? this.end;
  }

  /** The newest chunk is kept whatever its size, so that an image larger than the log still gets through. */
  append(bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    this.chunks.push({ offset: this.end, bytes });
    this.end += bytes.length;
    this.cost += this.costOf(bytes);
    while (this.cost > this.limit) this.dropOldest();
  }

  /** Lets go of what lies wholly before `offset`. */
  trim(offset: number): void {
    while ((this.chunks[this.head + 1]?.offset ?? this.end) <= offset && this.head < this.chunks.length) {
      this.dropOldest();
    }
  }

  /** At most `budget` bytes from `offset` on. It ends where an append ended, or else after a line, if it can. */
  read(offset: number, budget: number): Uint8Array {
    const parts: Uint8Array[] = [];
    let size = 0;
    for (let index = this.indexOf(offset), chunk = this.chunks[index]; chunk; chunk = this.chunks[++index]) {
      const bytes = offset > chunk.offset ? chunk.bytes.subarray(offset - chunk.offset) : chunk.bytes;
      if (size + bytes.length > budget) {
        if (size > 0) break;
        return bytes.subarray(0, bytes.lastIndexOf(NEWLINE, budget - 1) + 1 || budget);
      }
      parts.push(bytes);
      size += bytes.length;
    }
    return concat(parts);
  }

  /** No chunk counts for more than half of the log, so a large one is not pushed out by the prompt that follows it. */
  private costOf(bytes: Uint8Array): number {
    return Math.min(bytes.length + CHUNK_OVERHEAD, this.limit / 2);
  }

  private indexOf(offset: number): number {
    let low = this.head;
    for (let high = this.chunks.length - 1; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if ((this.chunks[middle]?.offset ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  private dropOldest(): void {
    const chunk = this.chunks[this.head++] as Chunk;
    this.cost -= this.costOf(chunk.bytes);
    chunk.bytes = NO_BYTES;
    if (this.head * 2 < this.chunks.length) return;
    this.chunks = this.chunks.slice(this.head);
    this.head = 0;
  }
}
