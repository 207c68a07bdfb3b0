// Sets a session's command to resume with, and types it at the prompt of a restored shell without running it.

import { identify, listProcesses } from '../../machine/processes/processes';
import { toBytes } from '../../protocol/bytes';
import type { Params } from '../../protocol/requests';
import type { RESUME_WITH } from '../../protocol/script';
import { QUOTED_BYTES_MAX } from '../foreground/message';
import type { Session } from '../session/session';
import { pipelineLine } from './command-line';
import { endedFailure, nextChange, type } from './observe';
import { PROMPT_WAIT_MS } from './run';

/** The first process of the job that `caller` belongs to. A hook is a short-lived descendant of that process. */
async function jobOf(session: Session, caller: number): Promise<number> {
  const parents = new Map((await listProcesses()).map(({ pid, parent }) => [pid, parent]));
  const ancestors = new Set([caller]);
  for (const pid of ancestors) if (pid !== session.pid && parents.has(pid)) ancestors.add(parents.get(pid) as number);
  const { foreground, mechanism } = await session.activity.inspect();
  const line = [...ancestors];
  const inForeground = line.findLast((pid) => foreground?.members.some((member) => member.pid === pid));
  if (inForeground && !foreground?.own) return inForeground;
  if (mechanism === 'settle') return session.pid;
  // A job in the background is a child of the shell. A hook whose parent has gone stands for the foreground job.
  return (line.at(-1) === session.pid ? line.at(-2) : foreground?.members[0]?.pid) ?? session.pid;
}

export async function resumeWith(session: Session, { command, caller }: Params<typeof RESUME_WITH>): Promise<void> {
  const job = identify(await jobOf(session, caller));
  if (session.ended) throw endedFailure(session);
  session.resumeCommand.state.chosen = { words: command, job };
  session.events.emit('change');
}

/** Waits for the shell's first prompt, since a start-up file may read the terminal. Gives up if anything is typed first. */
export async function typeRestoredCommand(session: Session): Promise<void> {
  const { state } = session.resumeCommand;
  const signal = AbortSignal.timeout(PROMPT_WAIT_MS);
  for (; state.restored?.typed === false && !session.ended; await nextChange(session, signal)) {
    const { state: shell, settled, dialect } = await session.activity.inspect();
    const { restored } = state;
    if (!restored || session.ended || session.frozen || shell !== 'idle' || !settled) continue;
    const line = dialect && pipelineLine(restored.pipeline, dialect);
    // Without a line editor, the terminal would cut a long line.
    if (!line || (!session.model.pasteMode && toBytes(line).length > QUOTED_BYTES_MAX)) return;
    type(session, line, { paste: true });
    state.restored = { ...restored, typed: true };
    session.events.emit('change');
  }
}
