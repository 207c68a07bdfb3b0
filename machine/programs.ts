// Where a program is looked for.
import { resolve } from 'node:path';

/** The paths that execvp would try, in order. A name with a slash is not searched for. */
export function placesOf(name: string, path: string | undefined, cwd: string): string[] {
  return (name.includes('/') ? [''] : (path ?? '/usr/bin:/bin').split(':')).map((folder) => resolve(cwd, folder, name));
}
