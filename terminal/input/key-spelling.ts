// Reads a key as people spell it, in the manner of tmux, and gives the name that keys.ts has for it.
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

/** Undefined where it is no key. */
export function parseKey(spelling: string): string | undefined {
  const { modifiers, key } = partsOf(spelling.normalize('NFC'));
  const word = [...WORDS].find(([each]) => each.toLowerCase() === key.toLowerCase())?.[1];
  const name = word ?? (/^\P{C}$/u.test(key) ? key : undefined);
  if (name === undefined) return undefined;
  const [control, shift, unshifted] = [modifiers.includes('C'), modifiers.includes('S'), modifiers.replace('S-', '')];
  if (name === 'Tab' && shift) return `${unshifted}BTab`;
  if ([...name].length > 1) return shift && /^(Enter|Escape|Backspace|BTab)$/.test(name) ? undefined : modifiers + name;
  // Shift is part of a character, and only for a letter is it known which.
  if (shift) return name.toUpperCase() === name.toLowerCase() ? undefined : unshifted + name.toUpperCase();
  return modifiers + (control ? name.toLowerCase().replace(' ', '@') : name);
}

/** Right spellings, for finding the one that a wrong one was meant to be. */
export function spellingsLike(spelling: string): string[] {
  const { modifiers, key } = partsOf(spelling);
  const keys = [...WORDS.keys(), key.slice(-1)];
  const withEach = [modifiers, 'C-', 'M-', ''].flatMap((prefix) => keys.map((each) => prefix + each));
  return withEach.filter((each) => parseKey(each) !== undefined);
}
