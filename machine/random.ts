// Random ids and tokens.
import { closeSync, openSync, readSync } from 'node:fs';

/** Reads the system's generator directly, because loading node:crypto would add milliseconds to every start. */
export function randomId(bytes: number, encoding: 'hex' | 'base64url' = 'hex'): string {
  const word = Buffer.alloc(bytes);
  const fd = openSync('/dev/urandom', 'r');
  try {
    readSync(fd, word);
  } finally {
    closeSync(fd);
  }
  return word.toString(encoding);
}
