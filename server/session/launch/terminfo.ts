// Picks a TERM that this machine has a terminfo entry for.
import { existsSync } from 'node:fs';
import { join } from 'node:path';

const FALLBACKS = ['xterm-256color', 'xterm', 'vt100'] as const;

const SYSTEM_FOLDERS = ['/etc', '/lib', '/usr/share', '/usr/lib', '/usr/local/share', '/run/current-system/sw/share'];

function isDescribed(term: string, env: Record<string, string>): boolean {
  if (!/^\w[\w.+-]*$/.test(term)) return false;
  const folders = [
    env.TERMINFO,
    env.HOME && join(env.HOME, '.terminfo'),
    ...(env.TERMINFO_DIRS?.split(':') ?? []),
    ...SYSTEM_FOLDERS.map((folder) => join(folder, 'terminfo')),
  ];
  // Entries are filed under their first letter, or on macOS under its code in hex.
  const subfolders = [term.charAt(0), term.charCodeAt(0).toString(16)];
  return folders.some((folder) => folder && subfolders.some((shelf) => existsSync(join(folder, shelf, term))));
}

/** A script's "dumb" says nothing of the terminals that will attach later, so it is replaced too. */
export function usableTerm(env: Record<string, string>): string {
  const wanted = env.TERM && env.TERM !== 'dumb' ? [env.TERM] : [];
  return [...wanted, ...FALLBACKS].find((term) => isDescribed(term, env)) ?? FALLBACKS[0];
}
