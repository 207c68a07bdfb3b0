// How a daemon ends, when it is told to and when nothing is left for it to do.
import { Failure } from '../protocol/failure';
import type { Daemon } from './daemon';

export const STOPPING = new Failure('stopped', 'the daemon is stopping; try again');

/** Resolves with their number. Links are let in until the end, since an earlier daemon brings exit statuses by one. */
export async function endSessions({ sessions, premises }: Daemon): Promise<number> {
  sessions.refusal = STOPPING;
  const ending = await sessions.serially(async () => sessions.all());
  await Promise.allSettled(ending.map((session) => sessions.kill(session, { whole: false })));
  premises.leave();
  return ending.length;
}

/** Gives up the daemon's files, and resolves when every client has been told. */
export async function shutDown({ premises, reception, options }: Daemon): Promise<void> {
  reception.refusal = STOPPING;
  premises.leave();
  options.agents.remove();
  options.log.note('the daemon exits');
  await reception.dismiss(new Failure('stopped', 'the daemon has stopped; `mux` starts another'));
}
