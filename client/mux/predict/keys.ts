// Reads typed input as the edits that can be predicted.
import { keystrokesIn, TYPED_BYTES_MAX } from '../../../terminal/input/typed-text';
import { cellWidth, hasUnsureWidth } from '../../../terminal/width';
import type { Edit } from './line';

export interface TypedKey {
  /** Undefined for a key whose effect is unknown, such as Enter. */
  edit: Edit | undefined;
  /** The input offset after this keystroke. */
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
  return keystrokesIn(bytes).map((name) => ({ edit: editOf(name), end }));
}
