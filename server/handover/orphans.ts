// Ends inherited sessions whose exit nobody relays, because their parent has died. Their status is unknown, which is
// never the same as 0.
import { seemsRunning } from '../../machine/processes';
import { TYPED_BEFORE_MS } from '../saving/ending';
import type { Session } from '../session/session';
import type { Sessions } from '../session/sessions';

/** Sessions that have just been typed into are checked at each tick, since someone waits. The others take turns. */
const TICK_MS = 100;
const TICKS_PER_ROUND = 10;

/** How long a parent that still runs gets to relay a status. */
export const RELAY_MS = 10_000;

export function watchOrphans(sessions: Sessions): void {
  let inherited = sessions.all();
  const goneAt = new Map<Session, number>();
  let tick = 0;
  const timer = setInterval(() => {
    const now = performance.now();
    tick++;
    inherited = inherited.filter((session) => sessions.isLive(session));
    if (inherited.length === 0) clearInterval(timer);
    for (const [index, session] of inherited.entries()) {
      const due = (index + tick) % TICKS_PER_ROUND === 0 || now - session.inputAt < TYPED_BEFORE_MS;
      if (!due || seemsRunning(session.facts.leader)) continue;
      const since = goneAt.get(session) ?? now;
      goneAt.set(session, since);
      if (now - since >= RELAY_MS || !seemsRunning(session.facts.parent)) sessions.exited(session.id, null);
    }
  }, TICK_MS).unref();
}
