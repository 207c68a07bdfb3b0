// Parses a key as people spell it, in the manner of tmux, into the name that keys.ts uses.
import { NAMED_KEYS } from './keys';

const OTHER_SPELLINGS: Record<string, string> = {
  ...{ Space: ' ', Esc: 'Escape', Return: 'Enter', BSpace: 'Backspace', IC: 'Insert', DC: 'Delete', Del: 'Delete' },
  ...{ PPage: 'PageUp', PgUp: 'PageUp', NPage: 'PageDown', PgDn: 'PageDown' },
};
const WORDS = new Map([...NAMED_KEYS.map((name) => [name, name] as const), ...Object.entries(OTHER_SPELLINGS)]);

const SPELLING = /^((?:(?:c|ctrl|m|meta|alt|s|shift)[-+])*)(.+)$/is;

function partsOf(spelling: string): { modifiers: string; key: string } {
  const [, prefixes = '', key = ''] = SPELLING.exec(spelling.replace(/^\^(?=.)/, 'C-')) ?? [];
  const letters = prefixes.split(/[-+]/).map((word) => word.charAt(0).toUpperCase().replace('A', 'M'));
  return { modifiers: ['C', 'M', 'S'].map((letter) => (letters.includes(letter) ? `${letter}-` : '')).join(''), key };
}

/** The name of the key that a word such as "pgup" or "Space" stands for, in any case. */
export function keyOfWord(word: string): string | undefined {
  return [...WORDS].find(([each]) => each.toLowerCase() === word.toLowerCase())?.[1];
}

/** Returns undefined if the spelling names no key. */
export function parseKeySpelling(spelling: string): string | undefined {
  const { modifiers, key } = partsOf(spelling.normalize('NFC'));
  const name = keyOfWord(key) ?? (/^\P{C}$/u.test(key) ? key : undefined);
  if (name === undefined) return undefined;
  const [control, shift, unshifted] = [modifiers.includes('C'), modifiers.includes('S'), modifiers.replace('S-', '')];
  if (name === 'Tab' && shift) return `${unshifted}BTab`;
  if ([...name].length > 1) return shift && /^(Enter|Escape|Backspace|BTab)$/.test(name) ? undefined : modifiers + name;
  // A shifted character has its own name, which is known only for letters.
  if (shift) return name.toUpperCase() === name.toLowerCase() ? undefined : unshifted + name.toUpperCase();
  return modifiers + (control ? name.toLowerCase().replace(' ', '@') : name);
}

/** Valid spellings that resemble this one, as candidates for a "did you mean". */
export function spellingsLike(spelling: string): string[] {
  const { modifiers, key } = partsOf(spelling);
  const keys = [...WORDS.keys(), key.slice(-1)];
  const withEach = [modifiers, 'C-', 'M-', ''].flatMap((prefix) => keys.map((each) => prefix + each));
  return withEach.filter((each) => parseKeySpelling(each) !== undefined);
}
