// Frames: `type u8, id u32, length u32`, little endian, then the payload.
import { concat, NO_BYTES, takeBytes } from '../bytes';
import { Failure } from '../failure';
import { FRAME_PAYLOAD_MAX, LARGE_OUTPUT_MAX } from '../limits';

export const HEADER_SIZE = 9;

/** From this size on, a payload of bulk data is passed on in pieces, since joining them would cost more. */
export const PIECEWISE_MIN = 8192;

export interface Frame {
  type: number;
  id: number;
  payload: Uint8Array;
}

function writeU32(bytes: Uint8Array, at: number, value: number): void {
  bytes[at] = value;
  bytes[at + 1] = value >>> 8;
  bytes[at + 2] = value >>> 16;
  bytes[at + 3] = value >>> 24;
}

function readU32(bytes: Uint8Array, at: number): number {
  let value = 0;
  for (let index = 3; index >= 0; index--) value = value * 256 + (bytes[at + index] ?? 0);
  return value;
}

export const OFFSET_SIZE = 8;

/** An offset and a byte of flags. The offset is a u64, of which a JavaScript number holds 53 bits: 285 years at 1 MB/s. */
export function encodeOffsetAndFlags(offset: number, flags: number): Uint8Array {
  const bytes = new Uint8Array(OFFSET_SIZE + 1);
  writeU32(bytes, 0, offset);
  writeU32(bytes, 4, offset / 2 ** 32);
  bytes[OFFSET_SIZE] = flags;
  return bytes;
}

export function decodeOffset(bytes: Uint8Array): number {
  if (bytes.length < OFFSET_SIZE) throw malformed('a frame too short for its offset');
  return readU32(bytes, 0) + readU32(bytes, 4) * 2 ** 32;
}

function withHeader(frame: Uint8Array, type: number, id: number, length: number): Uint8Array {
  frame[0] = type;
  writeU32(frame, 1, id);
  writeU32(frame, 5, length);
  return frame;
}

export function encodeHeader(type: number, id: number, length: number): Uint8Array {
  return withHeader(new Uint8Array(HEADER_SIZE), type, id, length);
}

/** The payload is `head` followed by `body`, so that a caller need not join them first. */
export function encodeFrame(type: number, id: number, head = NO_BYTES, body = NO_BYTES): Uint8Array {
  const length = head.length + body.length;
  if (length > FRAME_PAYLOAD_MAX) throw oversized(length);
  const frame = withHeader(new Uint8Array(HEADER_SIZE + length), type, id, length);
  frame.set(head, HEADER_SIZE);
  frame.set(body, HEADER_SIZE + head.length);
  return frame;
}

/** For a frame that this end was about to send. */
export function oversized(length: number): RangeError {
  return new RangeError(`a frame cannot hold ${length} bytes`);
}

export function malformed(what: string): Failure {
  return new Failure('malformed', `the other end sent ${what}`, 'check that both ends are mux');
}

/** Cuts a byte stream into frames, however it arrives. A payload is a view of the bytes that were pushed. */
export class FrameDecoder {
  /** The one type of frame that may be larger than the usual limit, if any. */
  largeType: number | undefined;
  private chunks: Uint8Array[] = [];
  private size = 0;
  /** The pieces of a divided frame that have yet to be returned, last first. */
  private divided: Frame[] = [];

  /** A large frame of the type `divisible` is returned as several frames, one for each piece that it arrived in. */
  constructor(private readonly divisible?: number) {}

  push(bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    this.chunks.push(bytes);
    this.size += bytes.length;
  }

  /** Bytes pushed and not yet returned as frames. */
  get buffered(): number {
    return this.size;
  }

  /** The next whole frame, if there is one. Throws as soon as a header gives a length past the limit. */
  next(): Frame | undefined {
    if (this.divided.length > 0) return this.divided.pop();
    if (this.size < HEADER_SIZE) return undefined;
    const header = this.front(HEADER_SIZE);
    const length = readU32(header, 5);
    const payloadMax = header[0] === this.largeType ? LARGE_OUTPUT_MAX : FRAME_PAYLOAD_MAX;
    if (length > payloadMax) throw malformed(`a frame of ${length} bytes, past the ${payloadMax} allowed`);
    const total = HEADER_SIZE + length;
    if (this.size < total) return undefined;
    if (length >= PIECEWISE_MIN && header[0] === this.divisible) return this.divide(header, length);
    const bytes = this.front(total);
    if (bytes.length === total) this.chunks.shift();
    else this.chunks[0] = bytes.subarray(total);
    this.size -= total;
    return { type: bytes[0] ?? 0, id: readU32(bytes, 1), payload: bytes.subarray(HEADER_SIZE, total) };
  }

  private divide(header: Uint8Array, length: number): Frame | undefined {
    const [type, id] = [header[0] ?? 0, readU32(header, 1)];
    takeBytes(this.chunks, HEADER_SIZE);
    this.divided = takeBytes(this.chunks, length)
      .map((payload) => ({ type, id, payload }))
      .reverse();
    this.size -= HEADER_SIZE + length;
    return this.divided.pop();
  }

  /** Makes the first chunk at least `count` bytes long, copying no more than that. */
  private front(count: number): Uint8Array {
    const first = this.chunks[0] ?? NO_BYTES;
    if (first.length >= count) return first;
    const parts: Uint8Array[] = [];
    const rest: Uint8Array[] = [];
    let missing = count;
    for (const chunk of this.chunks) {
      if (missing > 0) parts.push(chunk.subarray(0, missing));
      if (chunk.length > missing) rest.push(chunk.subarray(Math.max(missing, 0)));
      missing -= chunk.length;
    }
    const joined = concat(parts);
    this.chunks = [joined, ...rest];
    return joined;
  }
}
