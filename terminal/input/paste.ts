// Where input may be cut, and whether a bracketed paste is open there.
import { toBytes } from '../../protocol/bytes';
import { ESC, partialCharacter } from '../codes';

export const PASTE_START = toBytes('\x1b[200~');
export const PASTE_END = toBytes('\x1b[201~');

/** No key, report or paste mark is longer. */
const SEQUENCE_MAX = 256;

/** Where the mark first begins from this position on, or -1. */
export function indexOfMark(bytes: Uint8Array, mark: Uint8Array, from = 0): number {
  let at = bytes.indexOf(ESC, from);
  while (at >= 0 && !mark.every((byte, index) => bytes[at + index] === byte)) at = bytes.indexOf(ESC, at + 1);
  return at;
}

export function pastingAfter(bytes: Uint8Array, before: boolean): boolean {
  let pasting = before;
  for (let at = 0; ; pasting = !pasting) {
    at = indexOfMark(bytes, pasting ? PASTE_END : PASTE_START, at) + 1;
    if (at === 0) return pasting;
  }
}

/** The length of a first piece of at most `most` bytes, which ends neither inside a sequence nor inside a character. */
export function cutLength(bytes: Uint8Array, most: number): number {
  if (bytes.length <= most) return bytes.length;
  const sequence = bytes.subarray(most - SEQUENCE_MAX, most).lastIndexOf(ESC);
  return sequence >= 0 ? most - SEQUENCE_MAX + sequence : most - partialCharacter(bytes, most);
}
