// The bytes of a key that is named as in tmux, as xterm would send them.

import { toBytes } from '../../protocol/bytes';
import { decodeWhole } from './decoder';
import { keyOfWord } from './key-spelling';
import { ALT, BY_FINAL, BY_TILDE, CONTROL, SHIFT } from './keys';

const MODIFIERS: Record<string, number> = { s: SHIFT, m: ALT, c: CONTROL };

const CHARACTERS = new Map(
  Object.entries({ Enter: '\r', Tab: '\t', Escape: '\x1b', Backspace: '\x7f', BTab: '\x1b[Z' }),
);

/** The start of a name such as KP7. With Num Lock on, a key of the keypad sends what the ordinary key does. */
const KEYPAD = /^kp(?=[\d/*+.-]$|enter$)/i;

/** What Ctrl makes of the keys that are not letters or `@[\]^_`. */
const CONTROLLED: Record<string, string> = { ' ': '\0', 2: '\0', 6: '\x1e', '-': '\x1f', '/': '\x1f', '?': '\x7f' };

function sequenceOf(name: string, modifiers: number, cursorKeys: boolean): string | undefined {
  const codeIn = (table: Record<string, string>) => Object.keys(table).find((code) => table[code] === name);
  const [final, number] = [codeIn(BY_FINAL), codeIn(BY_TILDE)];
  const suffix = modifiers ? `;${modifiers + 1}` : '';
  if (!final) return number && `\x1b[${number}${suffix}~`;
  if (modifiers) return `\x1b[1${suffix}${final}`;
  return `\x1b${cursorKeys || name.startsWith('F') ? 'O' : '['}${final}`;
}

function characterOf(key: string, modifiers: number): string | undefined {
  let text = [...key].length === 1 ? key : CHARACTERS.get(key);
  if (text && modifiers & SHIFT) text = text === '\t' ? CHARACTERS.get('BTab') : text.replace(/^\p{L}$/u, upper);
  if (text && modifiers & CONTROL) {
    text = /^[@-_a-z]$/.test(text) ? String.fromCharCode(text.charCodeAt(0) & 0x1f) : CONTROLLED[text];
  }
  return text && modifiers & ALT ? `\x1b${text}` : text;
}

/** What the key that sent this input would send with Ctrl held. Input that Ctrl does not change is returned as it is. */
export function withControl(input: string): string {
  const [event] = decodeWhole(toBytes(input));
  const name = event?.kind === 'key' ? event.name : input.length === 1 && input;
  return (name && encodeKey(`C-${name}`, false)) || input;
}

function upper(letter: string): string {
  return letter.toUpperCase();
}

/** `cursorKeys`: the program has asked for application cursor keys. */
export function encodeKey(name: string, cursorKeys: boolean): string | undefined {
  const [, prefixes = '', word = ''] = /^((?:[cms]-)*)(.+)$/is.exec(name.replace(/^\^(?=.)/, 'C-')) ?? [];
  const modifiers = [...prefixes.toLowerCase()].reduce((all, letter) => all | (MODIFIERS[letter] ?? 0), 0);
  const ordinary = word.replace(KEYPAD, '');
  const key = keyOfWord(ordinary) ?? ordinary;
  return sequenceOf(key, modifiers, cursorKeys) ?? characterOf(key, modifiers);
}
