// Replaces locales that this machine lacks, which would otherwise leave programs in ASCII.
import { execFile } from 'node:child_process';

const LOCALE_VARIABLE =
  /^(LANG|LC_(ALL|CTYPE|COLLATE|MESSAGES|MONETARY|NUMERIC|TIME|ADDRESS|IDENTIFICATION|MEASUREMENT|NAME|PAPER|TELEPHONE))$/;

const FALLBACKS = ['C.UTF-8', 'en_US.UTF-8'];

/** The list of locales is cached only this long, so that one that the user has just generated is found. */
const FRESH_MS = 60_000;

let known: { at: number; names: Promise<string[]> } | undefined;

/** "en_US.UTF-8" and "en_US.utf8" are one locale. */
const canonical = (name: string) => name.toLowerCase().replace('-', '');

/** Empty where the system cannot say. */
export function installedLocales(): Promise<string[]> {
  if (!known || Date.now() - known.at > FRESH_MS) {
    const names = new Promise<string[]>((resolve) => {
      // The pty masters leak into this child, which is harmless for the moment that it lives.
      const options = { timeout: 2000, env: { PATH: '/usr/bin:/bin:/run/current-system/sw/bin' } };
      execFile('locale', ['-a'], options, (error, stdout) => resolve(error ? [] : stdout.split('\n').filter(Boolean)));
    }).catch(() => []);
    known = { at: Date.now(), names };
  }
  return known.names;
}

/** New values for the variables of `env` that name a locale which is not installed. */
export function localeRepairs(env: Record<string, string>, installed: string[]): Record<string, string> {
  const names = new Set(installed.map(canonical));
  const has = (name: string) => names.has(canonical(name));
  const fallback = FALLBACKS.find(has) ?? installed.find((name) => /utf-?8/i.test(name)) ?? 'C';
  const lacking = Object.entries(env).filter(([name, value]) => LOCALE_VARIABLE.test(name) && value && !has(value));
  return names.size === 0 ? {} : Object.fromEntries(lacking.map(([name]) => [name, fallback]));
}
