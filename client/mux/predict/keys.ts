// Reads typed input as the edits that can be predicted.
import { toText } from '../../../protocol/bytes';
import { decodeWhole } from '../../../terminal/input/decoder';
import { characterName } from '../../../terminal/input/keys';
import { cellWidth, hasUnsureWidth } from '../../../terminal/width';
import type { Edit } from './line';

/** More in one read is a paste. An input method commits a word or two at once. */
export const TYPED_BYTES_MAX = 24;

export interface TypedKey {
  /** Undefined for a key whose effect is unknown, such as Enter. */
  edit: Edit | undefined;
  /** The input offset after it. */
  end: number;
}

function editOf(name: string): Edit | undefined {
  if (name === 'Backspace' || name === 'Left' || name === 'Right') return name;
  const isCharacter = [...name].length === 1 && name !== '\ufffd' && !hasUnsureWidth(name);
  return isCharacter && cellWidth(name.codePointAt(0) as number) > 0 ? { text: name } : undefined;
}

/** The keys of input that ends at the offset `end`. */
export function keysOf(bytes: Uint8Array, end: number): TypedKey[] {
  if (bytes.length > TYPED_BYTES_MAX) return [{ edit: undefined, end }];
  const names = decodeWhole(bytes).flatMap((event) => {
    if (event.kind === 'text') return Array.from(toText(event.bytes), characterName);
    return event.kind === 'key' ? event.name : '';
  });
  return names.map((name) => ({ edit: editOf(name), end }));
}
