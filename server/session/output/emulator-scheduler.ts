// Decides when each session's emulator runs, a slice at a time after clients are served, and when it is freed.
// terminal/model.ts explains why it may lag.
import { TYPING_SLICE_MS } from '../../../terminal/limits';
import type { TerminalModel } from '../../../terminal/model';
import { runSliced } from '../../time-slicer';
import { TYPING_BYTES } from './screen-sender';

/** A session that has been quiet this long is caught up, so that the next attach finds its screen ready. */
const QUIET_MS = 1000;

/** Less backlog than this is not worth an emulator: catching it up on demand takes a few milliseconds. */
const CATCH_UP_BYTES = 32 * 1024;

/** A session that has been unused this long has its emulator freed. */
export const IDLE_MS = 20_000;

/** Quiet sessions that may keep an emulator, at up to 20 MB each. A person rarely switches between more. */
const EXPANDED_MAX = 4;

export interface Emulated {
  readonly model: TerminalModel;
  readonly access: { wanted: boolean };
  /** A client is sent painted screens, so the emulator is kept. */
  readonly painted: boolean;
  /** A painted screen is due, so the emulator must catch up. False while the session gives way to an echo in another. */
  readonly wantsScreen: boolean;
  /** Someone is typing in another session, and each keystroke would wait for a slice of this one. */
  readonly besideTyping: boolean;
  /** The session is being handed over in an upgrade, so its model must not change. */
  readonly frozen: boolean;
  /** Called after each slice of emulation. */
  emulatorAdvanced(): void;
  /** Does one step towards freeing the session's memory, and returns whether there are more. */
  compact(): boolean;
}

export class EmulatorScheduler {
  private readonly due = new Set<Emulated>();
  /** Sessions that have not been compacted, each with when it was last used. */
  private readonly used = new Map<Emulated, number>();
  /** The one quiet session that is being caught up. One at a time keeps the number of emulators down. */
  private catchingUp: Emulated | undefined;
  private immediate: NodeJS.Immediate | undefined;
  private sweeper: NodeJS.Timeout | undefined;

  /** `guard` runs an action, and deals with what it throws. */
  constructor(private readonly guard: (action: () => void) => void) {}

  /** Call it when the session's model has had output or has been read. */
  markUsed(session: Emulated, now = performance.now()): void {
    this.used.set(session, now);
    this.sweeper ??= setInterval(() => this.guard(() => this.sweep()), QUIET_MS / 2).unref();
    if (this.catchingUp === session) this.catchingUp = undefined;
    if (this.needsWork(session)) this.schedule(session);
  }

  /** Emulates an echo in this turn of the event loop, and so ahead of any flood's slice. */
  hurry(session: Emulated): void {
    const { length } = session.model.backlog;
    if (length === 0 || length > TYPING_BYTES || session.frozen || !session.wantsScreen) return;
    session.model.work();
    session.emulatorAdvanced();
  }

  forget(session: Emulated): void {
    this.due.delete(session);
    this.used.delete(session);
    if (this.catchingUp === session) this.catchingUp = undefined;
  }

  private needsWork(session: Emulated): boolean {
    const { backlog } = session.model;
    if (backlog.full) return true;
    if (session.frozen) return false;
    return (
      session.access.wanted ||
      backlog.asked ||
      backlog.high ||
      (backlog.length > 0 && (session.wantsScreen || session === this.catchingUp))
    );
  }

  private schedule(session: Emulated): void {
    this.due.add(session);
    this.immediate ??= setImmediate(() => {
      this.immediate = undefined;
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
    // Since it was scheduled, the session may have begun to give way to an echo.
    if (this.needsWork(session)) session.model.work(session.besideTyping ? TYPING_SLICE_MS : undefined);
    session.emulatorAdvanced();
    if (this.needsWork(session)) this.schedule(session);
    else if (session === this.catchingUp) this.sweep();
  }

  private sweep(): void {
    const now = performance.now();
    const quiet = [...this.used].filter(([session, at]) => now - at >= QUIET_MS && !session.painted);
    quiet.sort(([, a], [, b]) => b - a);
    let expanded = 0;
    const isBehind = ({ model }: Emulated) => model.backlog.length > (model.expanded ? 0 : CATCH_UP_BYTES);
    const behind = new Set(quiet.map(([session]) => session).filter(isBehind));
    for (const [session, at] of quiet) {
      if (behind.has(session)) continue;
      if (now - at < IDLE_MS && (!session.model.expanded || ++expanded <= EXPANDED_MAX)) continue;
      this.forget(session);
      runSliced(() => !this.used.has(session) && session.compact());
    }
    if (!this.catchingUp || !behind.has(this.catchingUp)) [this.catchingUp] = behind;
    if (this.catchingUp) this.schedule(this.catchingUp);
    if ([...this.used.keys()].every(({ painted }) => painted)) {
      clearInterval(this.sweeper);
      this.sweeper = undefined;
    }
  }
}
