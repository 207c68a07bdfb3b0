// Input that arrives exactly once: the client keeps each byte until the daemon confirms its offset.
import { decodeOffset, encodeOffset, malformed, OFFSET_SIZE } from './frame';
import { INPUT_WINDOW } from './limits';

const TYPED = 1;

/** The largest input frame. Small, so that an agent's reply is never far behind a paste. */
const PIECE_MAX = 8 * 1024;

export interface Input {
  offset: number;
  bytes: Uint8Array;
  /** A person did this. A focus or motion report is input too, but is not activity. */
  typed: boolean;
}

export function encodeInputHead({ offset, typed }: Input): Uint8Array {
  return Uint8Array.of(...encodeOffset(offset), typed ? TYPED : 0);
}

export function decodeInput(payload: Uint8Array): Input {
  const flags = payload[OFFSET_SIZE];
  if (flags === undefined) throw malformed('an input frame too short for its offset');
  return { offset: decodeOffset(payload), typed: (flags & TYPED) !== 0, bytes: payload.subarray(OFFSET_SIZE + 1) };
}

/**
 * The receiving end. Returns the part of a piece that is new, since a resume may repeat what has already arrived.
 * `expected` is the offset of the next new byte, and `confirmed` the offset that the sender was last told.
 */
export function newInput({ offset, bytes }: Input, expected: number, confirmed: number): Uint8Array {
  if (offset > expected) throw malformed(`input at offset ${offset} where ${expected} was due`);
  if (expected - confirmed > 2 * INPUT_WINDOW) throw malformed('more input than its window allows');
  return bytes.subarray(expected - offset);
}

/** The client's end. */
export class InputQueue {
  /** Everything before this offset has reached the daemon. */
  confirmed = 0;
  private sent = 0;
  private end = 0;
  private inFlight: Input[] = [];
  private waiting: Input[] = [];

  /** Bytes that the daemon has not confirmed. */
  get size(): number {
    return this.end - this.confirmed;
  }

  /** Bytes that have not been put on a link. */
  get unsent(): number {
    return this.end - this.sent;
  }

  push(bytes: Uint8Array, typed: boolean): void {
    for (let at = 0; at < bytes.length; at += PIECE_MAX) {
      const piece = bytes.subarray(at, at + PIECE_MAX);
      this.waiting.push({ offset: this.end, bytes: piece, typed });
      this.end += piece.length;
    }
  }

  /** The next piece to send, if there is one and the window has room. */
  take(): Input | undefined {
    const piece = this.sent - this.confirmed < INPUT_WINDOW ? this.waiting.shift() : undefined;
    if (piece) {
      this.inFlight.push(piece);
      this.sent = piece.offset + piece.bytes.length;
    }
    return piece;
  }

  confirm(offset: number): void {
    this.confirmed = Math.min(Math.max(this.confirmed, offset), this.sent);
    this.inFlight = this.inFlight.filter((piece) => piece.offset + piece.bytes.length > this.confirmed);
  }

  /** On a new link: the daemon has everything before `offset`, and the rest goes again. */
  resume(offset: number): void {
    this.confirm(offset);
    this.waiting = [...this.inFlight, ...this.waiting];
    this.inFlight = [];
    this.sent = this.confirmed;
  }

  /** After a resume: discards the input that the daemon does not have. Returns how many of those bytes were typed. */
  drop(): number {
    const typed = this.waiting.reduce((sum, piece) => sum + (piece.typed ? piece.bytes.length : 0), 0);
    this.waiting = [];
    this.end = this.confirmed;
    return typed;
  }
}
