// Names a key, however the terminal encoded it: as a legacy sequence, as a kitty event, or by modifyOtherKeys. A name
// is the character typed, or as in tmux: Up, Enter, C-\, M-x.
import { isNotLatin, shifted } from './layouts';

export interface Key {
  /** Empty for a key that has no name here. */
  name: string;
  /** A key going up, or a modifier on its own: nothing was typed. */
  silent: boolean;
  /** For a key that is not Latin, the name of its place on a US keyboard, if the terminal has reported that. */
  latin?: string;
}

export const SHIFT = 1;
export const ALT = 2;
export const CONTROL = 4;
/** Super, hyper and meta. The two bits above them, caps lock and num lock, change nothing. */
const OTHER_MODIFIERS = 8 | 16 | 32;
const RELEASE = 3;

const BY_CODE: Record<number, string> = { 8: 'Backspace', 9: 'Tab', 13: 'Enter', 27: 'Escape', 127: 'Backspace' };
export const BY_FINAL: Record<string, string> = {
  ...{ A: 'Up', B: 'Down', C: 'Right', D: 'Left', F: 'End', H: 'Home' },
  ...{ P: 'F1', Q: 'F2', R: 'F3', S: 'F4' },
};
export const BY_TILDE: Record<number, string> = {
  ...{ 1: 'Home', 2: 'Insert', 3: 'Delete', 4: 'End', 5: 'PageUp', 6: 'PageDown', 7: 'Home', 8: 'End' },
  ...{ 11: 'F1', 12: 'F2', 13: 'F3', 14: 'F4', 15: 'F5', 17: 'F6', 18: 'F7', 19: 'F8', 20: 'F9', 21: 'F10' },
  ...{ 23: 'F11', 24: 'F12' },
};

/** The keys whose names are not characters. */
export const NAMED_KEYS = [...new Set([BY_CODE, BY_FINAL, BY_TILDE, ['BTab']].flatMap(Object.values<string>))];

/** Kitty gives keys without a character a code in Unicode's private use area. */
const KEYPAD_ZERO = 57399;
const KEYPAD_ENTER = 57414;
const isFunctional = (code: number) => code >= 0xe000 && code <= 0xf8ff;
const isModifier = (code: number) => (code >= 57441 && code <= 57454) || (code >= 57358 && code <= 57360);

/** The key that is held with Ctrl to make this control byte. */
export function controlName(byte: number): string {
  return `C-${String.fromCharCode(byte ^ 0x40).toLowerCase()}`;
}

/** A key's name as people write it, such as Ctrl-\ or Alt-a. */
export function keyLabel(name: string): string {
  const [, control, alt, key = ''] = /^(C-)?(M-)?(.+)$/s.exec(name) ?? [];
  const isSpace = key === ' ' || (control && key === '@');
  const shown = isSpace ? 'Space' : control && key.length === 1 ? key.toUpperCase() : key;
  return `${control ? 'Ctrl-' : ''}${alt ? 'Alt-' : ''}${shown}`;
}

/** The name of a character that arrived as itself. */
export function characterName(character: string): string {
  const code = character.charCodeAt(0);
  return BY_CODE[code] ?? (code < 0x20 ? controlName(code) : character);
}

function characterOf(code: number): string {
  if (code >= KEYPAD_ZERO && code < KEYPAD_ZERO + 10) return String(code - KEYPAD_ZERO);
  if (code === KEYPAD_ENTER) return 'Enter';
  return BY_CODE[code] ?? (code < 0x20 || code > 0x10ffff || isFunctional(code) ? '' : String.fromCodePoint(code));
}

function withModifiers(name: string, modifiers: number): string {
  if (!name || modifiers & OTHER_MODIFIERS) return '';
  if (name === 'Tab' && modifiers & SHIFT) return withModifiers('BTab', modifiers);
  const alt = modifiers & ALT ? 'M-' : '';
  if (!(modifiers & CONTROL)) return alt + name;
  // Caps lock gives a capital without shift.
  const key = name.length === 1 && !(modifiers & SHIFT) ? name.toLowerCase() : name;
  return `C-${alt}${key === ' ' ? '@' : key}`;
}

function kittyName([code = 0, shiftedCode, latinCode]: number[], modifiers: number, textCode?: number): string {
  if (modifiers & CONTROL && code > 0x7f && latinCode) return characterOf(latinCode);
  if (textCode) return characterOf(textCode);
  if (!(modifiers & SHIFT)) return characterOf(code);
  return shiftedCode ? characterOf(shiftedCode) : shifted(characterOf(code));
}

/** The key of `CSI parameters final`, or of `SS3 final`. */
export function sequenceKey(parameters: string, final: string): Key {
  const [codes = [], state = [], third = []] = parameters.split(';').map((field) => field.split(':').map(Number));
  const code = codes[0] ?? 0;
  const modifiers = (state[0] || 1) - 1;
  let name = final === '~' ? BY_TILDE[code] : BY_FINAL[final];
  if (name && modifiers & SHIFT) name = `S-${name}`;
  else if (final === 'u') name = kittyName(codes, modifiers, third[0]);
  else if (final === '~' && code === 27) name = characterOf(third[0] ?? 0);
  else if (final === 'Z') name = 'BTab';
  const silent = state[1] === RELEASE || (final === 'u' && isModifier(code));
  const key = { name: withModifiers(name ?? '', modifiers), silent };
  const base = final === 'u' && codes[2] && isNotLatin(characterOf(code)) && characterOf(codes[2]);
  return base ? { ...key, latin: withModifiers(modifiers & SHIFT ? shifted(base) : base, modifiers) } : key;
}
