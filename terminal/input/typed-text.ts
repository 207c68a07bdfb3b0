// Reads typed input as keystrokes, for predicting their echo and for hiding a password.

import { toText } from '../../protocol/bytes';
import { CR, LF } from '../codes';
import { decodeWhole } from './decoder';
import { characterName } from './keys';

/** A longer read is a paste. The limit leaves room for an input method, which commits a word or two at once. */
export const TYPED_BYTES_MAX = 24;

/** The name of each keystroke. It is empty for other input, such as a mouse report. */
export function keystrokesIn(bytes: Uint8Array): string[] {
  return decodeWhole(bytes).flatMap((event) => {
    if (event.kind === 'text') return Array.from(toText(event.bytes), characterName);
    return event.kind === 'key' ? event.name : '';
  });
}

export interface TypedText {
  /** The last printable character after any Enter, or empty. */
  character: string;
  entered: boolean;
}

export function typedText(bytes: Uint8Array): TypedText {
  const [first = 0] = bytes;
  if (bytes.length === 1 && first >= 0x20 && first < 0x7f)
    return { character: String.fromCharCode(first), entered: false };
  if (bytes.length > TYPED_BYTES_MAX) return { character: '', entered: bytes.includes(CR) || bytes.includes(LF) };
  const names = keystrokesIn(bytes);
  const enter = names.findLastIndex((name) => name === 'Enter' || name === 'C-j');
  return { character: names.slice(enter + 1).findLast((name) => [...name].length === 1) ?? '', entered: enter >= 0 };
}
