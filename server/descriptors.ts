// Keeps a few file descriptors free, so that a daemon which has run out can still say so to a client.
import { closeSync, openSync } from 'node:fs';
import { codeOf, Failure } from '../protocol/failure';

/** A new session must leave room for its own descriptors, and for clients to come and end some. */
export const SPARE_FOR_SESSION = 16;

/** A new link must leave room to accept, and refuse, the next. */
export const SPARE_FOR_LINK = 3;

/** Undefined where at least `count` more could be opened. */
export function descriptorShortage(count: number): Failure | undefined {
  const opened: number[] = [];
  try {
    while (opened.length < count) opened.push(openSync('/dev/null', 'r'));
  } catch (error) {
    if (codeOf(error) === 'EMFILE' || codeOf(error) === 'ENFILE') {
      return new Failure(
        'spawn_failed',
        'the daemon has no file descriptors left',
        'end a session or a client, and try again',
      );
    }
  } finally {
    for (const fd of opened) closeSync(fd);
  }
  return undefined;
}
