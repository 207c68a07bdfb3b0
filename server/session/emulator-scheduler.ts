// Decides when emulators work and when they rest. They run after the clients are served, a slice at a time.
import type { TerminalModel } from '../../terminal/model';

/** A session that has been quiet this long is caught up, so that the next attach finds its screen ready. */
const SETTLE_MS = 1000;

/** Less backlog than this is not worth an emulator: catching it up on demand takes a few milliseconds. */
const SETTLE_BACKLOG = 32 * 1024;

/** A session that has been unused this long gives its emulator back. */
const REST_MS = 20_000;

/** Quiet sessions that may keep an emulator, at up to 20 MB each. More than one person turns between. */
const AWAKE_MAX = 4;

export interface Emulated {
  readonly model: TerminalModel;
  /** Someone is being painted from the model, so it must keep up. */
  readonly watched: boolean;
  /** It is being handed over, so its model must hold still. */
  readonly frozen: boolean;
  /** A slice has been fed. */
  worked(): void;
  compact(): void;
}

export class EmulatorScheduler {
  private readonly due = new Set<Emulated>();
  /** Sessions that may hold more than they need, each with when it was last used. */
  private readonly used = new Map<Emulated, number>();
  /** The one quiet session that is being caught up. One at a time keeps the number of emulators down. */
  private settling: Emulated | undefined;
  private turn: NodeJS.Immediate | undefined;
  private sweeper: NodeJS.Timeout | undefined;

  constructor(private readonly onFault: (error: unknown) => void) {}

  /** Says that the session's model has had output or has been looked at. */
  touch(session: Emulated, now = performance.now()): void {
    this.used.set(session, now);
    this.sweeper ??= setInterval(() => this.guard(() => this.sweep()), SETTLE_MS / 2).unref();
    if (this.settling === session) this.settling = undefined;
    if (this.needsWork(session)) this.schedule(session);
  }

  forget(session: Emulated): void {
    this.due.delete(session);
    this.used.delete(session);
    if (this.settling === session) this.settling = undefined;
  }

  private needsWork(session: Emulated): boolean {
    const { model } = session;
    if (model.full) return true;
    if (session.frozen) return false;
    return model.asked || model.backlogHigh || (model.backlog > 0 && (session.watched || session === this.settling));
  }

  private schedule(session: Emulated): void {
    this.due.add(session);
    this.turn ??= setImmediate(() => {
      this.turn = undefined;
      this.guard(() => this.work());
    });
  }

  /** One slice for one session in each turn of the event loop, so that I/O never waits for more than that. */
  private work(): void {
    const [session] = this.due;
    if (!session) return;
    this.due.delete(session);
    const [next] = this.due;
    if (next) this.schedule(next);
    session.model.work();
    session.worked();
    if (this.needsWork(session)) this.schedule(session);
    else if (session === this.settling) this.sweep();
  }

  private sweep(): void {
    const now = performance.now();
    const quiet = [...this.used].filter(([session, at]) => now - at >= SETTLE_MS && !session.watched);
    quiet.sort(([, a], [, b]) => b - a);
    let expanded = 0;
    const behind = quiet
      .map(([session]) => session)
      .filter(({ model }) => model.backlog > (model.expanded ? 0 : SETTLE_BACKLOG));
    for (const [session, at] of quiet) {
      if (behind.includes(session)) continue;
      if (now - at < REST_MS && (!session.model.expanded || ++expanded <= AWAKE_MAX)) continue;
      this.forget(session);
      session.compact();
    }
    if (!this.settling || !behind.includes(this.settling)) this.settling = behind[0];
    if (this.settling) this.schedule(this.settling);
    if ([...this.used.keys()].every(({ watched }) => watched)) {
      clearInterval(this.sweeper);
      this.sweeper = undefined;
    }
  }

  private guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.onFault(error);
    }
  }
}
