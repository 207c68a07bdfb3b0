// How a program's status is worded in `mux ls`, the picker, tile titles and the status line.
import type { EndedSession, SessionInfo } from '../../protocol/session';
import type { ProgramStatus } from '../../protocol/status';
import { stripControls } from '../../protocol/text';

/** Such as "blocked" or "working 40%". */
export function statusWord({ state, progress }: ProgramStatus): string {
  return progress === null ? state : `${state} ${progress}%`;
}

/** What a person needs beside the state. A blocked program that gives no message may still say what it waits for. */
export function statusMessage({ message, kind }: ProgramStatus): string {
  const waitsFor = { permission: 'needs permission', question: 'has a question', auth: 'needs a login' };
  return stripControls(message ?? (kind ? waitsFor[kind] : ''));
}

/** Such as "blocked: Run the migration?". */
export function describeStatus(status: ProgramStatus): string {
  return [statusWord(status), statusMessage(status)].filter(Boolean).join(': ');
}

export function isBlocked(status: ProgramStatus | null | undefined): boolean {
  return status?.state === 'blocked';
}

/** A session's status message, or else the title of a running program. A shell's title only repeats its folder. */
export function sessionMessage(session: SessionInfo | EndedSession): string {
  const status = 'reason' in session ? session.status : session.shownStatus;
  if (status) return statusMessage(status);
  return 'state' in session && session.state === 'running' ? stripControls(session.title) : '';
}
