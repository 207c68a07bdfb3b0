// Keeps each session's `ports` current: the TCP ports that its processes listen on.
//
// The system sends no event when a program begins to listen, so the watcher looks after output, and a few more times at
// growing intervals. Then it stops, and quiet sessions cost nothing. A listing also looks. One look serves all sessions,
// and has three steps, each of which is taken only if the one before has found a change:
//
//     count the TCP sockets  >  read the table of listeners  >  find the session that holds each new one
import pLimit from 'p-limit';
import { heldBy, type ListeningSocket, listeningSockets, socketCounts } from '../../machine/processes/listeners';
import { childrenOf } from '../../machine/processes/proc';
import { LISTED_PORTS_MAX } from '../../protocol/limits';
import { within } from '../../protocol/wait';
import type { Session } from '../session/session';
import type { Sessions } from '../session/sessions';
import { nextTable } from '../session/terminate';

/** The pause before a look is at least `ms`, `rest` times what the table last took, and `share` of the silence so far. */
const PAUSE = { ms: 500, rest: 50, share: 0.5 };

/** How long looks go on after the last output. A job may compile in silence before it listens. */
const WATCH_MS = { job: 120_000, prompt: 2000 };

/** A socket that closes as another opens leaves the count as it was, so the count is trusted only for this long. */
const COUNT_TRUSTED_MS = 4000;

/** A listing waits this long for a look, and otherwise has the ports as they were last seen. */
const LISTING_WAIT_MS = 300;

/** Whether anything but an idle shell runs in the session. */
function hasJob({ pid, ports, facts, shell }: Session): boolean {
  return ports.length > 0 || !(facts.login || shell.marks) || childrenOf(pid).length > 0;
}

export class PortWatcher {
  /** Each listening socket by its id, with the id of the session that holds it, if one does. */
  private sockets = new Map<string, { port: number; session?: string }>();
  /** The sessions that have printed within `WATCH_MS`. */
  private readonly watched = new Set<Session>();
  private readonly oneAtATime = pLimit(1);
  private timer: NodeJS.Timeout | undefined;
  /** The timer is set for the shortest pause, so more output changes nothing. */
  private soon = false;
  private table = { counts: undefined as string | undefined, readAt: -Infinity, tookMs: 0 };

  constructor(private readonly sessions: Pick<Sessions, 'all' | 'events'>) {
    sessions.events.on('added', (session) => {
      session.events.on('output', () => this.watch(session)).on('exit', () => this.watched.delete(session));
      this.watch(session);
    });
  }

  /** For a listing. */
  async refresh(): Promise<void> {
    await within(LISTING_WAIT_MS, this.look(this.sessions.all()));
  }

  private watch(session: Session): void {
    this.watched.add(session);
    if (!this.soon) this.schedule(0);
  }

  private schedule(silenceMs: number): void {
    clearTimeout(this.timer);
    this.soon = silenceMs * PAUSE.share <= PAUSE.ms;
    const pauseMs = Math.max(
      PAUSE.ms,
      Math.min(this.table.tookMs * PAUSE.rest, COUNT_TRUSTED_MS),
      silenceMs * PAUSE.share,
    );
    this.timer = setTimeout(() => void this.lookAndGoOn(), pauseMs).unref();
  }

  private async lookAndGoOn(): Promise<void> {
    this.soon = true;
    await this.look([...this.watched].filter(({ outputAt }) => outputAt + PAUSE.ms > this.table.readAt));
    let silenceMs = Infinity;
    for (const session of this.watched) {
      const ownMs = performance.now() - session.outputAt;
      if (ownMs < WATCH_MS.prompt || (ownMs < WATCH_MS.job && hasJob(session))) silenceMs = Math.min(silenceMs, ownMs);
      else this.watched.delete(session);
    }
    if (silenceMs < Infinity) this.schedule(silenceMs);
    else this.soon = false;
  }

  /** `suspects` are the sessions for whose sake an old count is not trusted. A look that fails changes nothing. */
  private look(suspects: Session[]): Promise<void> {
    return this.oneAtATime(async () => {
      const [began, counts] = [performance.now(), socketCounts()];
      const isOld = began - this.table.readAt > COUNT_TRUSTED_MS;
      const changed = counts === undefined ? isOld : counts !== this.table.counts || (isOld && suspects.some(hasJob));
      if (!changed) return;
      const listening = await listeningSockets();
      const tookMs = performance.now() - began;
      const owners = await this.findOwners(listening.filter(({ id }) => !this.sockets.has(id)));
      this.sockets = new Map(
        listening.map(({ id, port }) => [id, this.sockets.get(id) ?? { port, session: owners.get(id) }]),
      );
      this.table = { counts, readAt: began, tookMs };
      this.publish();
    }).catch(() => {});
  }

  /** Session ids by socket id. The session that printed last is the likeliest, and is searched first. */
  private async findOwners(sockets: ListeningSocket[]): Promise<Map<string, string>> {
    const owners = new Map<string, string>();
    if (sockets.length === 0) return owners;
    const ownSockets = await heldBy(process.pid, sockets);
    const wanted = sockets.filter((socket) => !ownSockets.includes(socket));
    const processes = wanted.length > 0 ? await nextTable() : undefined;
    for (const session of this.sessions.all().sort((a, b) => b.outputAt - a.outputAt)) {
      if (!processes || owners.size === wanted.length) break;
      for (const { pid } of processes.family(session.pid, []))
        for (const { id } of await heldBy(pid, wanted)) if (!owners.has(id)) owners.set(id, session.id);
    }
    return owners;
  }

  private publish(): void {
    const bySession = new Map<string | undefined, Set<number>>();
    for (const { session, port } of this.sockets.values())
      bySession.set(session, (bySession.get(session) ?? new Set<number>()).add(port));
    for (const session of this.sessions.all()) {
      const ports = [...(bySession.get(session.id) ?? [])].sort((a, b) => a - b).slice(0, LISTED_PORTS_MAX);
      if (ports.join() === session.ports.join()) continue;
      session.ports = ports;
      session.events.emit('activity');
    }
  }
}
