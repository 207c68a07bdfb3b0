// Makes text from users and programs safe for a terminal or a shell, words counts and times, and checks session names.
import { usageFailure } from './failure';

/** Removes control characters, and the marks that reorder text, so that the rest is safe to show on one line. */
export function stripControls(text: string): string {
  return text.replace(/[\t\n\r]+/g, ' ').replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, '');
}

/** Quotes one word for sh, bash, zsh or fish. Backslashes go outside the quotes, where fish reads them as sh does. */
export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replace(/['\\]/g, "'\\$&'")}'`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}

/** The ASCII test comes first because compiling the Unicode classes costs a millisecond of every start. */
export function isSessionName(name: string): boolean {
  return /^[\w.-]{1,64}$/.test(name) || /^[\p{L}\p{M}\p{Nd}._-]{1,64}$/u.test(name);
}

/** Returns the name in composed form, so that it matches however a keyboard spelled its accents. */
export function checkSessionName(name: string): string {
  const composed = name.normalize('NFC');
  if (isSessionName(composed)) return composed;
  throw usageFailure(`"${name.slice(0, 80)}" is not a session name`, 'use 1 to 64 letters, digits, ".", "_" or "-"');
}
