// The daemon's file descriptors: keeping a few free, so that it can still say that it has run out, and passing some on.
import { closeSync, openSync } from 'node:fs';
import { codeOf, Failure } from '../protocol/failure';

/** A new session must leave room for its own descriptors, and for clients to come and end some. */
export const SPARE_FOR_SESSION = 16;

/** A new link must leave room to accept, and refuse, the next. */
export const SPARE_FOR_LINK = 3;

/** For `spawn`: the child has each of these descriptors at the same number. */
export function inheriting(fds: number[]): (number | 'ignore' | 'pipe')[] {
  const stdio: (number | 'ignore')[] = Array(Math.max(2, ...fds) + 1).fill('ignore');
  for (const fd of fds) stdio[fd] = fd;
  return stdio;
}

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
