// Decides whether a session that has ended is kept on disk, and as what.
//
// In a shutdown the shells may die before the daemon hears of it, some with status 0 or 1 and no signal. So an exit alone
// never erases a session. Only its owner does.
import { constants } from 'node:os';
import type { SessionEnd } from '../../protocol/session';

/** An exit this soon after typing was caused by it. A shell's logout script may take a moment. */
export const TYPED_BEFORE_MS = 2000;

const { SIGHUP, SIGTERM, SIGKILL } = constants.signals;

export interface Circumstances {
  status: number | null;
  /** Someone asked for this session to be killed. */
  killed: boolean;
  daemonStopping: boolean;
  /** A person's client was showing it, or a script was waiting on it. */
  watched: boolean;
  sinceTypedMs: number;
  /** Its shell was waiting at an empty prompt, as it is after `sudo reboot`. Nobody can have told it to exit. */
  atPrompt: boolean;
  /** Its program is a login shell. */
  login: boolean;
}

/** Whether this is the status of a program that got one of the signals which a shutdown begins with. */
export function endedByShutdown(status: number | null): boolean {
  return status === 128 + SIGHUP || status === 128 + SIGTERM;
}

/** Undefined where its owner ended it. */
export function endToKeep(seen: Circumstances): SessionEnd | undefined {
  const { status: exitCode, killed, daemonStopping, watched, login } = seen;
  if (killed) return undefined;

  if (daemonStopping || (login && endedByShutdown(exitCode))) return { reason: 'lost', exitCode };
  const typed = seen.sinceTypedMs < TYPED_BEFORE_MS && !endedByShutdown(exitCode) && exitCode !== 128 + SIGKILL;
  const byOwner = exitCode === 0 ? typed || watched : typed && watched;
  return byOwner && !seen.atPrompt ? undefined : { reason: 'exited', exitCode };
}
