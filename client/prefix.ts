// Reads the prefix from the settings, for `mux` and `muxweb`.
import type { Settings } from '../machine/settings';
import { parseKeySpelling } from '../terminal/input/key-spelling';
import { DEFAULT_PREFIX } from './keymap';

/** A terminal sends these as the byte of another key, which the prefix would then take over unawares. */
const SAME_BYTE: Record<string, string> = { 'C-i': 'Tab', 'C-j': 'Enter', 'C-m': 'Enter', 'C-[': 'Escape' };

export function canBePrefix(key: string): boolean {
  return !Object.hasOwn(SAME_BYTE, key);
}

/** The key's name, as terminal/input/keys.ts has it. */
export function prefixOf({ prefix: field }: Pick<Settings, 'prefix'>): string {
  if (!field) return DEFAULT_PREFIX;
  const key = parseKeySpelling(field.text());
  if (key === undefined) throw field.wrong('is not a key', 'write one such as C-a, M-a, F12 or "`"');
  if (!canBePrefix(key)) throw field.wrong(`is the same byte as ${SAME_BYTE[key]}`, 'choose another key');
  return key;
}
