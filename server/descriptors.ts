// Keeps a few file descriptors free, so that the daemon can still report running out, and passes some to children.
import { closeSync, openSync } from 'node:fs';
import { codeOf, Failure } from '../protocol/failure';

/** A new session must leave room for its own descriptors, and for clients to connect and kill some sessions. */
export const SPARE_FOR_SESSION = 16;

/** A new link must leave room to accept, and refuse, the next. */
export const SPARE_FOR_LINK = 3;

/** For `spawn`: the child has each of these descriptors at the same number. */
export function stdioPassing(fds: number[]): (number | 'ignore' | 'pipe')[] {
  const stdio: (number | 'ignore')[] = Array(Math.max(2, ...fds) + 1).fill('ignore');
  for (const fd of fds) stdio[fd] = fd;
  return stdio;
}

/** Returns a failure unless at least `count` more descriptors could be opened. */
export function descriptorShortage(count: number): Failure | undefined {
  const opened: number[] = [];
  try {
    while (opened.length < count) opened.push(openSync('/dev/null', 'r'));
  } catch (error) {
    if (codeOf(error) === 'EMFILE' || codeOf(error) === 'ENFILE') {
      const summary = 'the daemon has no file descriptors left';
      return new Failure('spawn_failed', summary, 'end a session or a client, and try again');
    }
  } finally {
    for (const fd of opened) closeSync(fd);
  }
  return undefined;
}
