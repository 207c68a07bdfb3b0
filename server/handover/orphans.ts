// Detects the end of sessions that this daemon took over, where the program's parent does not relay the exit status. The
// parent may have become a holder of zombies (zombie-holder.ts). If it has died the status is unknown, which is never treated as 0.

import { procFacts, zombieStatus } from '../../machine/processes/proc';
import { seemsRunning } from '../../machine/processes/processes';
import type { Services } from '../services';
import { TYPED_BEFORE_MS } from '../session/ending-rules';
import type { Session } from '../session/session';
import { endHolder, isHolder } from './zombie-holder';

/** A session that was just typed into is checked at each tick, since someone may be waiting. Others take turns. */
const TICK_MS = 100;
const TICKS_PER_ROUND = 10;

/** How long a parent that still runs gets to relay a status. */
export const RELAY_MS = 10_000;

/** A zombie that init has adopted is not read, since its status would then depend on how soon init collects it. */
function heldStatus({ leader, parent }: Session['facts']): number | undefined {
  const zombie = procFacts(leader.pid);
  return zombie?.start === leader.start && zombie.parent === parent.pid ? zombieStatus(leader.pid) : undefined;
}

export function watchOrphans({ sessions, endings }: Services): void {
  let inherited = sessions.all();
  const goneAt = new Map<Session, number>();
  let tick = 0;
  const timer = setInterval(() => {
    const now = performance.now();
    tick++;
    inherited = inherited.filter((session) => sessions.get(session.id));
    if (inherited.length === 0) clearInterval(timer);
    for (const [index, session] of inherited.entries()) {
      const due = (index + tick) % TICKS_PER_ROUND === 0 || now - session.inputAt < TYPED_BEFORE_MS;
      if (!due || seemsRunning(session.facts.leader)) continue;
      const since = goneAt.get(session) ?? now;
      goneAt.set(session, since);
      const { parent } = session.facts;
      const status = heldStatus(session.facts);
      const mayBeRelayed = () => now - since < RELAY_MS && seemsRunning(parent) && !isHolder(parent);
      if (status !== undefined || !mayBeRelayed()) endings.exited(session.id, status ?? null);
    }
  }, TICK_MS).unref();
  endings.events.on('ending', ({ facts: { parent } }) => {
    const isNeeded = () => sessions.all().some(({ facts }) => facts.parent.pid === parent.pid);
    if (parent.pid !== process.pid && !isNeeded()) endHolder(parent);
  });
}
