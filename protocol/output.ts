// The payload of an `output` frame: `offset u64, flags u8, bytes`.

import { decodeOffset, encodeOffsetAndFlags, malformed, OFFSET_SIZE } from './link/frame';

export const OUTPUT_HEAD_SIZE = OFFSET_SIZE + 1;

const TEXT_ONLY = 1;

export interface Output {
  offset: number;
  bytes: Uint8Array;
  /** The bytes set no mode, so a client need not scan them. They are characters, SGR sequences and erasures of a line. */
  textOnly: boolean;
}

export function encodeOutputHead({ offset, textOnly }: Omit<Output, 'bytes'>): Uint8Array {
  return encodeOffsetAndFlags(offset, textOnly ? TEXT_ONLY : 0);
}

export function decodeOutput(payload: Uint8Array): Output {
  const flags = payload[OFFSET_SIZE];
  if (flags === undefined) throw malformed('an output frame too short for its offset');
  const bytes = payload.subarray(OUTPUT_HEAD_SIZE);
  return { offset: decodeOffset(payload), textOnly: (flags & TEXT_ONLY) !== 0, bytes };
}
