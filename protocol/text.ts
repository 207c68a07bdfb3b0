// Makes text from users and programs safe for a terminal or a shell, and words counts and times.

/** Removes control characters, and the marks that reorder text, so that the rest is safe to show on one line. */
export function stripControls(text: string): string {
  return text.replace(/[\t\n\r]+/g, ' ').replace(/[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g, '');
}

/** The range is `\p{Cc}`, spelled out because the first use of a Unicode class slows a start by half a millisecond. */
export function hasControls(text: string): boolean {
  return /[\0-\x1f\x7f-\x9f]/.test(text);
}

/** Quotes one word for sh, bash, zsh or fish. Backslashes go outside the quotes, where fish reads them as sh does. */
export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replace(/['\\]/g, "'\\$&'")}'`;
}

/** For a message that may come again at each retry. The function that it returns skips a text that equals the last one. */
export function withoutRepeats(say: (text: string) => void): (text: string) => void {
  let last: string | undefined;
  return (text) => {
    if (text !== last) say(text);
    last = text;
  };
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
