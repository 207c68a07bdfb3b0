// A private log file of bounded size: at the limit it is renamed to NAME.old, which replaces the previous one.
import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { readText } from './files';
import { tryLock } from './lock';

/** Several processes may append to one file. Throws where it cannot be written. */
export function appendRotating(path: string, text: string, limit: number): void {
  const size = () => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  if (size() === 0) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // Without the lock, a second process could rename the new, empty file over the old one.
  const lock = size() >= limit ? tryLock(path) : undefined;
  try {
    if (lock && size() >= limit) renameSync(path, `${path}.old`);
  } finally {
    lock?.release();
  }
  appendFileSync(path, text, { mode: 0o600 });
}

/** The text of the old file, and then of the current one. */
export function readRotating(path: string): string {
  return (readText(`${path}.old`) ?? '') + (readText(path) ?? '');
}
