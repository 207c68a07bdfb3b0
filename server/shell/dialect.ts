// Tells a shell by its program's name.
import { basename } from 'node:path';

/** The languages that a command can be quoted for. All but `sh` can have marks. */
export const DIALECTS = ['bash', 'zsh', 'fish', 'sh'] as const;
export type Dialect = (typeof DIALECTS)[number];

const LIKE_SH = ['dash', 'ash', 'ksh', 'mksh', 'oksh', 'yash'];

/** A login shell's name may begin with a dash, and any may end with a version. */
export function dialectOf(program: string): Dialect | undefined {
  const name = basename(program).replace(/^-|-?[\d.]+$/g, '');
  return LIKE_SH.includes(name) ? 'sh' : DIALECTS.find((dialect) => dialect === name);
}
