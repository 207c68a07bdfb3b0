// Brings what the daemon knows of sessions' folders, programs and states up to date, for a reply or a save.
import type { SessionInfo } from '../../protocol/session';
import { within } from '../../protocol/wait';
import { runInTurn } from '../time-slicer';
import type { Session } from './session';

/** Without /proc, each session costs a `ps`. Those not reached in this time are described as they were last seen. */
const REFRESH_MS = 500;

export async function refreshAll(sessions: Session[]): Promise<void> {
  const stale = sessions.filter(({ activity }) => !activity.settled);
  const deadline = performance.now() + REFRESH_MS;
  const refresh = async () => {
    // The least recently seen go first, so that a later listing reaches the rest.
    for (const { activity } of stale.sort((a, b) => a.activity.refreshedAt - b.activity.refreshedAt)) {
      if (performance.now() < deadline) await runInTurn(() => activity.refresh()).catch(() => {});
    }
  };
  if (stale.length > 0) await within(REFRESH_MS, refresh());
}

export async function freshInfo(session: Session): Promise<SessionInfo> {
  await refreshAll([session]);
  return session.info();
}
