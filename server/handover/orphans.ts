// Notices the end of sessions that an earlier daemon started, where that daemon is no longer there to tell.
import { isRunning } from '../../machine/processes';
import type { Sessions } from '../session/sessions';

const POLL_MS = 1000;

/** How many polls a parent that still runs gets to relay a status. */
const RELAY_POLLS = 10;

/** Only a parent can learn an exit status. Without its word the status is unknown, which is never the same as 0. */
export function watchOrphans(sessions: Sessions): void {
  const missed = new Map(sessions.all().map(({ id }) => [id, 0]));
  const timer = setInterval(() => {
    const inherited = sessions.all().filter(({ id }) => missed.has(id));
    if (inherited.length === 0) clearInterval(timer);
    for (const { id, facts } of inherited.filter((session) => !isRunning(session.facts.leader))) {
      const polls = (missed.get(id) ?? 0) + 1;
      missed.set(id, polls);
      if (polls > RELAY_POLLS || !isRunning(facts.parent)) sessions.exited(id, null);
    }
  }, POLL_MS).unref();
}
