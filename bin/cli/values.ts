// Parses the flag values that several programs share, and formats their JSON output.
import { usageFailure } from '../../protocol/failure';

/** Also escapes DEL and the C1 controls, which JSON leaves as they are and a terminal would obey. */
export function jsonLine(value: unknown): string {
  return `${JSON.stringify(value).replace(/[\x7f-\x9f]/g, (each) => `\\u00${each.charCodeAt(0).toString(16)}`)}\n`;
}

export function pairsOf(flag: string, words: string[]): Record<string, string> {
  const pairs = new Map<string, string>();
  for (const word of words) {
    const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    if (!key) throw usageFailure(`${flag} ${word} is not a pair`, 'write KEY=VALUE');
    if ((pairs.get(key) ?? value) !== value) throw usageFailure(`${flag} gives ${key} two values`, 'keep one');
    pairs.set(key, value);
  }
  return Object.fromEntries(pairs);
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** Such as 90s, 20m or 1h30m. As in ssh, a bare number is seconds. */
export function durationOf(flag: string, text: string): number {
  const parts = [...text.toLowerCase().matchAll(/(\d+(?:\.\d+)?)([smhdw]|$)/gy)];
  const ms = parts.reduce((sum, [, count, unit]) => sum + Number(count) * (UNIT_MS[unit || 's'] ?? 0), 0);
  if (ms > 0 && parts.map(([whole]) => whole).join('').length === text.length) return ms;
  throw usageFailure(`${flag} ${text} is not a length of time`, 'write one such as 90s, 20m or 8h');
}
