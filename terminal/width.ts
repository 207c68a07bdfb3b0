// How many cells a character takes. The emulator, the page's terminal and all painting use this one table.
import type { IUnicodeVersionProvider } from '@xterm/headless';
import { eastAsianWidth } from 'get-east-asian-width';

type Width = 0 | 1 | 2;

/** Caches each width plus one, for code points in the first two planes. */
const cache = new Uint8Array(0x20000);

/** The patterns are here, and not at the top, because compiling Unicode classes would cost every start a millisecond. */
function lookUp(codePoint: number): Width {
  const character = String.fromCodePoint(codePoint);
  // Most terminals give one cell to the soft hyphen, and to the trigrams that Unicode 16 made wide.
  if (/[\u00ad\u2630-\u2637\u268a-\u268f]/.test(character)) return 1;
  // Combining marks, format characters, and the vowel and final consonant of a decomposed Hangul syllable.
  return /[\p{Mn}\p{Me}\p{Cf}\u1160-\u11ff]/u.test(character) ? 0 : eastAsianWidth(codePoint);
}

export function cellWidth(codePoint: number): Width {
  if (codePoint < 0xa0) return codePoint >= 0x20 && codePoint < 0x7f ? 1 : 0;
  if (codePoint >= cache.length) return lookUp(codePoint);
  cache[codePoint] ||= lookUp(codePoint) + 1;
  return ((cache[codePoint] as number) - 1) as Width;
}

/** Whether terminals differ on its width: a joiner, a selector, half of a flag, a skin tone, one of the newest emoji. */
export function isUnsureCharacter(codePoint: number): boolean {
  if (codePoint < 0x1f1e6) return codePoint === 0x200d || codePoint === 0xfe0f;
  return (
    codePoint <= 0x1f1ff ||
    (codePoint >= 0x1f3fb && codePoint <= 0x1f3ff) ||
    (codePoint >= 0x1fa70 && codePoint <= 0x1faff)
  );
}

export function hasUnsureWidth(text: string): boolean {
  if (!/[\u200d\ud83c\ud83e]|\ufe0f/.test(text)) return false;
  for (const character of text) if (isUnsureCharacter(character.codePointAt(0) as number)) return true;
  return false;
}

export function textWidth(text: string): number {
  let width = 0;
  for (const character of text) width += cellWidth(character.codePointAt(0) as number);
  return width;
}

export const WIDTH_TABLE: IUnicodeVersionProvider = {
  version: 'mux',
  wcwidth: cellWidth,
  // xterm.js packs a character's properties as `width << 1 | joinsPrevious`.
  charProperties(codePoint, preceding) {
    const width = cellWidth(codePoint);
    return width === 0 && preceding >> 1 > 0 ? preceding | 1 : width << 1;
  },
};
