// The bytes of a key that is named as in tmux, as xterm would send them.

import { toBytes } from '../../protocol/bytes';
import { decodeWhole } from './decoder';

const SHIFT = 1;
const ALT = 2;
const CONTROL = 4;
const MODIFIERS: Record<string, number> = { s: SHIFT, m: ALT, c: CONTROL };

function table<Value>(entries: Record<string, Value>): Map<string, Value> {
  return new Map(Object.entries(entries).flatMap(([names, value]) => names.split(' ').map((name) => [name, value])));
}

const CHARACTERS = table({
  enter: '\r',
  tab: '\t',
  'escape esc': '\x1b',
  space: ' ',
  'bspace backspace': '\x7f',
  btab: '\x1b[Z',
  // The keypad, with Num Lock on.
  kpenter: '\r',
  ...Object.fromEntries([...'0123456789/*-+.'].map((key) => [`kp${key}`, key])),
});
const CURSOR_KEYS = table({ up: 'A', down: 'B', right: 'C', left: 'D', end: 'F', home: 'H' });
const FIRST_FUNCTION_KEYS = table({ f1: 'P', f2: 'Q', f3: 'R', f4: 'S' });
const NUMBERED_KEYS = table({
  'ic insert': 2,
  'dc delete': 3,
  'ppage pageup pgup': 5,
  'npage pagedown pgdn': 6,
  ...{ f5: 15, f6: 17, f7: 18, f8: 19, f9: 20, f10: 21, f11: 23, f12: 24 },
});

/** What Ctrl makes of the keys that are not letters or `@[\]^_`. */
const CONTROLLED: Record<string, string> = { ' ': '\0', 2: '\0', 6: '\x1e', '-': '\x1f', '/': '\x1f', '?': '\x7f' };

function sequenceOf(name: string, modifiers: number, cursorKeys: boolean): string | undefined {
  const suffix = modifiers ? `;${modifiers + 1}` : '';
  const number = NUMBERED_KEYS.get(name);
  if (number) return `\x1b[${number}${suffix}~`;
  const final = CURSOR_KEYS.get(name) ?? FIRST_FUNCTION_KEYS.get(name);
  if (!final) return undefined;
  if (modifiers) return `\x1b[1${suffix}${final}`;
  return `\x1b${cursorKeys || FIRST_FUNCTION_KEYS.has(name) ? 'O' : '['}${final}`;
}

function characterOf(key: string, modifiers: number): string | undefined {
  let text = [...key].length === 1 ? key : CHARACTERS.get(key.toLowerCase());
  if (text && modifiers & SHIFT) text = text === '\t' ? CHARACTERS.get('btab') : text.replace(/^\p{L}$/u, upper);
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
  const [, prefixes = '', key = ''] = /^((?:[cms]-)*)(.+)$/is.exec(name.replace(/^\^(?=.)/, 'C-')) ?? [];
  const modifiers = [...prefixes.toLowerCase()].reduce((all, letter) => all | (MODIFIERS[letter] ?? 0), 0);
  return sequenceOf(key.toLowerCase(), modifiers, cursorKeys) ?? characterOf(key, modifiers);
}
