// Watches what a daemon is in use for, and says when it has no reason left to stay.
import type { Daemon } from './daemon';
import { type Occupancy, timeToStay } from './lifetime';

const least = (numbers: number[]) => (numbers.length > 0 ? Math.min(...numbers) : undefined);

export class Tenure {
  startedAt = Date.now();
  hadLinks = false;
  /** What `absentSince` was for the daemon that handed over to this one. */
  inheritedAbsence: number | undefined;
  /** An upgrade sent away scripts that were waiting for a session's end. */
  scriptsDue = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly daemon: Daemon,
    private readonly onOver: () => void,
  ) {}

  /** When a client that has yet to learn how its session ended last lost its link. */
  get absentSince(): number | undefined {
    const absentees = this.daemon.sessions.ending().flatMap(({ seats }) => seats.awaited());
    const since = Math.max(this.inheritedAbsence ?? 0, ...absentees.map(({ vacatedAt = 0 }) => vacatedAt));
    return since || undefined;
  }

  /** Looks once this turn's replies have left. */
  review(delay = 0): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      if (!this.daemon.serving) return;
      const stay = timeToStay(this.occupancy());
      if (stay === 0) this.onOver();
      else if (Number.isFinite(stay)) this.review(stay);
    }, delay);
  }

  private occupancy(): Occupancy {
    const { sessions, acceptor, listeners, options } = this.daemon;
    const { absentSince } = this;
    const watched = sessions.ending().filter(({ attachments }) => attachments.size > 0);
    const settled = new Set([...acceptor.peers].filter((peer) => peer.settled).map(({ link }) => link));
    const newcomers = [...acceptor.links].filter(([link]) => !settled.has(link));
    return {
      foreground: options.foreground,
      listeners: listeners.listeners.size,
      sessions: sessions.all().length + sessions.busy + sessions.holds + watched.length,
      hadSessions: sessions.used,
      links: acceptor.links.size,
      hadLinks: this.hadLinks,
      age: Date.now() - this.startedAt,
      newcomerAge: least(newcomers.map(([link, at]) => link.now() - at)),
      absenteeAge: absentSince && Date.now() - absentSince,
    };
  }
}
