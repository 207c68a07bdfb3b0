// The rules for a session's end: who caused it, and whether the session is kept on disk.
//
// In a shutdown the shells may die before the daemon hears of it, some with status 0 or 1 and no signal. So a session is
// erased only on a positive fact about its owner. An exit alone is none, and neither is an exit whose status is unknown.

import { constants } from 'node:os';
import { endedByShutdown, type SessionEnd } from '../../protocol/session';

/** An exit this soon after typing was caused by it. A shell's logout script may take a moment. */
export const TYPED_BEFORE_MS = 2000;

/** ssh exits with this status when its connection drops. */
const CONNECTION_LOST = 255;

export interface KillOrder {
  /** The id of the client that asked. */
  client: string | undefined;
  /** The program that asked runs inside the session. */
  fromInside: boolean;
  /** Background jobs fare as when a terminal is closed, instead of being ended too. */
  hangUp?: boolean;
}

export interface Circumstances {
  status: number | null;
  killed: KillOrder | undefined;
  daemonStopping: boolean;
  sinceTypedMs: number;
  /** Its shell was waiting at an empty prompt, as it is after `sudo reboot`. Nobody can have told it to exit. */
  atPrompt: boolean;
  /** Its program is a login shell. */
  login: boolean;
  /** It is a popup, or a command that a key runs. Its owner expects it to end by itself. */
  transient?: boolean;
}

/** `typed`: its program exited because of what was typed into it. */
export type Cause = KillOrder | 'typed' | 'other';

export interface Verdict {
  cause: Cause;
  /** As what it is kept, unless it is erased. */
  end: SessionEnd;
  /** `ifSeen`: once a watcher confirms that it has seen the end. */
  erase: 'always' | 'ifSeen' | 'never';
}

export function judgeEnding(circumstances: Circumstances): Verdict {
  const { status, killed, daemonStopping, sinceTypedMs, atPrompt, login, transient } = circumstances;
  const lost = daemonStopping || (login && endedByShutdown(status));
  const end = { reason: lost ? 'lost' : 'exited', exitCode: status } as const;
  if (killed) return { cause: killed, end, erase: 'always' };
  const signalled = endedByShutdown(status) || status === 128 + constants.signals.SIGKILL;
  if (lost || signalled || atPrompt || status === null) return { cause: 'other', end, erase: 'never' };
  const typed = sinceTypedMs < TYPED_BEFORE_MS && status !== CONNECTION_LOST;
  if (!typed && !transient) return { cause: 'other', end, erase: status === 0 ? 'ifSeen' : 'never' };
  return { cause: typed ? 'typed' : 'other', end, erase: status === 0 ? 'always' : 'ifSeen' };
}

/** Whether the person at a client has reason to expect the end, and so is not still typing for that session. */
export function isExpectedBy(
  cause: Cause,
  { client, sinceTypedMs }: { client?: string; sinceTypedMs: number },
): boolean {
  const typing = sinceTypedMs < TYPED_BEFORE_MS;
  if (typeof cause === 'string') return cause === 'typed' && typing;
  return !typing || cause.fromInside || (client !== undefined && cause.client === client);
}

/** How a session has ended. */
export interface Ending {
  status: number | null;
  cause: Cause;
  /** By `performance.now`. */
  at: number;
  /** Set where the session is known to be kept on disk. */
  kept?: SessionEnd;
}
