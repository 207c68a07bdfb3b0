// Decides when news of each session is announced, so that no program can flood the screen or the desktop.

/** The least time between two announcements. What comes meanwhile is announced together. */
export const ANNOUNCE_GAP_MS = 1000;

/** A session's own gap doubles with each announcement, up to this. */
export const SESSION_GAP_MAX_MS = 60_000;

/** A session's gap is reset when the session has been quiet this long after the gap's end. */
const CALM_MS = 10_000;

export class Throttle<News> {
  /** Only the latest of each session. */
  private readonly waiting = new Map<string, News>();
  private readonly gaps = new Map<string, { ms: number; until: number }>();
  private nextAt = 0;

  waitingFor(session: string): News | undefined {
    return this.waiting.get(session);
  }

  add(session: string, news: News): void {
    this.waiting.set(session, news);
  }

  /** Drops the session's news, and keeps its gap. */
  drop(session: string): void {
    this.waiting.delete(session);
  }

  /** Called when someone has looked at the session. */
  forget(session: string): void {
    this.waiting.delete(session);
    this.gaps.delete(session);
  }

  /** When `take` next has something, or Infinity. */
  get dueAt(): number {
    const soonest = Math.min(...Array.from(this.waiting.keys(), (session) => this.gaps.get(session)?.until ?? 0));
    return Math.max(soonest, this.nextAt);
  }

  take(now: number): News[] {
    if (now < this.dueAt) return [];
    for (const [session, { until }] of this.gaps) if (now > until + CALM_MS) this.gaps.delete(session);
    const due = [...this.waiting].filter(([session]) => now >= (this.gaps.get(session)?.until ?? 0));
    for (const [session] of due) {
      const before = this.gaps.get(session)?.ms;
      const ms = before ? Math.min(2 * before, SESSION_GAP_MAX_MS) : ANNOUNCE_GAP_MS;
      this.gaps.set(session, { ms, until: now + ms });
      this.waiting.delete(session);
    }
    this.nextAt = now + ANNOUNCE_GAP_MS;
    return due.map(([, news]) => news);
  }
}
