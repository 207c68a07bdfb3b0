// A ring buffer in the journal, with the part of a session's output that is not on disk yet, up to a limit. Output is
// written here before any client is sent it, so after a crash the new daemon goes on from the offset that clients have.
//
//     start | end | ring          two doubles, and then the byte of each offset at `offset % capacity`
import type { OutputLog, SavedLog } from '../session/output/output-log';
import type { Journal } from './journal';

const HEADER_SIZE = 16;

/** The ring starts at a screenful, and grows to hold the output between two saves, unless that is a flood. */
export const RING_BYTES = { least: 4096, most: 256 * 1024 };

function header(start: number, end: number): Buffer {
  const bytes = Buffer.allocUnsafe(HEADER_SIZE);
  bytes.writeDoubleLE(start);
  bytes.writeDoubleLE(end, 8);
  return bytes;
}

/** Where these bytes go in a ring of this capacity: one piece, or two where they wrap. They must fit. */
function placesOf(bytes: Uint8Array, offset: number, capacity: number): [position: number, bytes: Uint8Array][] {
  const at = offset % capacity;
  const [first, rest] = [bytes.subarray(0, capacity - at), bytes.subarray(capacity - at)];
  const places: [number, Uint8Array][] = [[HEADER_SIZE + at, first]];
  return rest.length > 0 ? [...places, [HEADER_SIZE, rest]] : places;
}

export function encodeRing({ start, bytes }: SavedLog, capacity = Math.max(bytes.length, 1)): Buffer {
  const value = Buffer.concat([header(start, start + bytes.length)], HEADER_SIZE + capacity);
  for (const [position, piece] of placesOf(bytes, start, capacity)) value.set(piece, position);
  return value;
}

export function decodeRing(value: Buffer): SavedLog {
  const [start, end] = [value.readDoubleLE(), value.readDoubleLE(8)];
  const ring = value.subarray(HEADER_SIZE);
  const at = start % ring.length;
  return { start, bytes: Buffer.concat([ring.subarray(at), ring.subarray(0, at)]).subarray(0, end - start) };
}

export class OutputRing {
  private capacity = 0;
  private start = 0;

  constructor(
    private readonly journal: Journal,
    private readonly key: string,
    private readonly log: OutputLog,
    /** The oldest offset that is worth keeping. */
    private readonly wantedFrom: () => number,
  ) {
    this.fit();
  }

  /** These bytes have just been added to the log. */
  append(bytes: Uint8Array, offset: number): void {
    const end = offset + bytes.length;
    if (this.wantedCapacity() > this.capacity && this.fit()) return;
    const { journal, key, capacity } = this;
    const start = Math.max(this.start, end - capacity);
    // Move `start` past the bytes that are about to be overwritten first, in case the daemon dies halfway.
    if (start > this.start) journal.patch(key, 0, header(Math.min(start, offset), offset));
    const kept = bytes.subarray(-capacity);
    for (const [position, piece] of placesOf(kept, end - kept.length, capacity)) journal.patch(key, position, piece);
    journal.patch(key, 0, header(start, end));
    this.start = start;
  }

  /** Gives memory back, once the session is quiet and its output is on disk. */
  shrink(): void {
    if (this.capacity > RING_BYTES.least && this.wantedCapacity() === RING_BYTES.least) this.fit();
  }

  private wantedCapacity(): number {
    const wanted = this.log.end - Math.max(this.wantedFrom(), this.log.start);
    let capacity = RING_BYTES.least;
    while (capacity < wanted && capacity < RING_BYTES.most) capacity *= 4;
    return capacity;
  }

  /** Writes the ring anew from the log. Returns false where the journal has no room for that. */
  private fit(): boolean {
    const { log } = this;
    const capacity = this.wantedCapacity();
    const start = Math.max(log.end - capacity, log.start);
    if (!this.journal.tryPut(this.key, encodeRing({ start, bytes: log.between(start, log.end) }, capacity)))
      return false;
    Object.assign(this, { capacity, start });
    return true;
  }
}
