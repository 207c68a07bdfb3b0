// Input that arrives exactly once: the client keeps each byte until the daemon confirms its offset.

import { INPUT_WINDOW } from './limits';
import { decodeOffset, encodeOffsetAndFlags, malformed, OFFSET_SIZE } from './link/frame';

const TYPED = 1;

export interface Input {
  offset: number;
  bytes: Uint8Array;
  /** A person did this. A focus or motion report is input too, but is not activity. */
  typed: boolean;
}

export function encodeInputHead({ offset, typed }: Input): Uint8Array {
  return encodeOffsetAndFlags(offset, typed ? TYPED : 0);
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
