// The daemon's phase, and its reasons to stay alive. The other parts read both from here, and keep no copy.
//
//     serving -> upgradeQueued -> upgradeStarting -> upgradeDraining -> frozen -> retired
//      |  ^                             |                  |              |
//      |  +------ the upgrade failed ---+------------------+--------------+
//      +-> stopping -> exiting
//
// A daemon that takes over, in an upgrade or after a crash, begins in `frozen`.
// One that is no longer needed goes straight from `serving` to `exiting`.
import { EventEmitter } from 'node:events';
import * as v from 'valibot';
import { Failure } from '../protocol/failure';
import { count, flag } from '../protocol/fields';

export const UPGRADING = new Failure('upgrading', 'the daemon is being upgraded', 'try again in a moment');
export const STOPPING = new Failure('stopped', 'the daemon is stopping', 'try again');

/** How a phase differs from normal service. */
interface Rules {
  /** The set of sessions must not change, so a program's exit is dealt with later. */
  holdsExits?: true;
  /** New connections to agent sockets wait. */
  holdsAgents?: true;
  /** Nothing is saved to disk, since the new daemon may be about to take over the files. */
  holdsSaves?: true;
  /** No pty is read or written, and new links wait, so that the state can be saved. */
  frozen?: true;
  refusesSessions?: Failure;
  refusesLinks?: Failure;
}

const FROZEN = { holdsExits: true, holdsAgents: true, holdsSaves: true, frozen: true } as const;

const PHASES = {
  serving: {},
  /** Sessions that are being created or killed get to finish. */
  upgradeQueued: {},
  /** The new daemon is starting, with a copy of each pty master. */
  upgradeStarting: { holdsExits: true },
  /** Open agent connections and saves get to finish. */
  upgradeDraining: { holdsExits: true, holdsAgents: true, holdsSaves: true },
  frozen: FROZEN,
  /** Another daemon has the sessions. */
  retired: { ...FROZEN, refusesSessions: UPGRADING, refusesLinks: UPGRADING },
  /** The sessions are being ended. Links are still accepted, because a retired daemon relays exit statuses on one. */
  stopping: { refusesSessions: STOPPING },
  exiting: { refusesSessions: STOPPING, refusesLinks: STOPPING },
} satisfies Record<string, Rules>;

export type Phase = keyof typeof PHASES;

/** How long clients and scripts get to reconnect after an upgrade. A client may need a new ssh login. */
export const RETURN_MS = { clients: 10_000, scripts: 5000 };

/** How long a daemon that was started on demand waits for the client that started it. */
const FIRST_CLIENT_MS = 10_000;

/** How long a new link may take to ask for a session. */
const NEW_LINK_MS = 1000;

/** How long a client that lost its link is waited for, to tell it how its session ended. */
const ABSENT_CLIENT_MS = 60_000;

/** What the daemon is in use for. Times are by the wall clock, and 0 where there is no such event. */
export interface Usage {
  /** The daemon runs in the foreground, has a listener from `muxd listen`, or has a revocation to store. */
  permanent: boolean;
  /** Sessions that run, are being created or saved, or whose last output is still on its way to a client. */
  sessions: number;
  hadSessions: boolean;
  /** When a client last lost its link to a session that has since ended. */
  absentSince: number;
  links: number;
  hadLinks: boolean;
  /** When the newest link arrived that has not asked for a session yet. */
  newLinkAt: number;
}

/** `scriptsDue` is the stored name of `reconnecting.scripts`. */
export const SavedLifecycle = v.object({ startedAt: count, absentSince: v.optional(count), scriptsDue: flag });
type SavedLifecycle = v.InferOutput<typeof SavedLifecycle>;

export class Lifecycle {
  /** `change`: the phase or `reconnecting` has changed. `idle`: the daemon has no reason left to run. */
  readonly events = new EventEmitter<{ change: []; idle: [] }>();
  readonly startedAt: number;
  /**
   * Whether clients, and scripts, may still be reconnecting after an upgrade. Meanwhile clients keep their rank, and
   * ended sessions stay in memory for scripts.
   */
  readonly reconnecting: Record<keyof typeof RETURN_MS, boolean>;
  /** Changed only by `enter`. */
  phase: Phase;
  private holds = 0;
  private reviewTimer: NodeJS.Timeout | undefined;
  private returnTimers: NodeJS.Timeout[] = [];

  constructor(
    private readonly usage: () => Usage,
    private readonly saved?: SavedLifecycle,
  ) {
    this.phase = saved ? 'frozen' : 'serving';
    this.startedAt = saved?.startedAt ?? Date.now();
    this.reconnecting = { clients: saved !== undefined, scripts: saved?.scriptsDue ?? false };
  }

  save(): SavedLifecycle {
    return {
      startedAt: this.startedAt,
      absentSince: this.absentSince || undefined,
      scriptsDue: this.reconnecting.scripts,
    };
  }

  get rules(): Rules {
    return PHASES[this.phase];
  }

  enter(phase: Phase): void {
    if (phase === 'frozen') this.expectReturns();
    if (phase === 'serving' && this.phase === 'frozen') this.startReturnTimers();
    this.phase = phase;
    this.changed();
  }

  /** Keeps the daemon alive for a script's request, until the function that this returns is called. */
  hold(): () => void {
    this.holds++;
    return () => {
      this.holds--;
      this.review();
    };
  }

  /** Call it when the usage has changed. It checks on a timer, so that pending replies are sent before any exit. */
  review(delay = 0): void {
    clearTimeout(this.reviewTimer);
    this.reviewTimer = setTimeout(() => {
      if (this.phase !== 'serving') return;
      const stay = this.timeToStay();
      if (stay <= 0) this.events.emit('idle');
      else if (Number.isFinite(stay)) this.review(stay);
    }, delay);
  }

  private get absentSince(): number {
    return Math.max(this.saved?.absentSince ?? 0, this.usage().absentSince);
  }

  /** How much longer the daemon is needed, if nothing changes. */
  private timeToStay(): number {
    const { permanent, sessions, hadSessions, links, hadLinks, newLinkAt } = this.usage();
    const inUse =
      permanent || sessions > 0 || this.holds > 0 || this.reconnecting.scripts || (!hadSessions && links > 0);
    if (inUse) return Infinity;
    const firstClientBy = hadLinks || this.saved ? 0 : this.startedAt + FIRST_CLIENT_MS;
    return Math.max(firstClientBy, newLinkAt + NEW_LINK_MS, this.absentSince + ABSENT_CLIENT_MS) - Date.now();
  }

  private expectReturns(): void {
    for (const timer of this.returnTimers) clearTimeout(timer);
    this.reconnecting.clients = true;
    this.reconnecting.scripts ||= this.holds > 0;
  }

  private startReturnTimers(): void {
    this.returnTimers = (['clients', 'scripts'] as const).map((who) =>
      setTimeout(() => {
        this.reconnecting[who] = false;
        this.changed();
      }, RETURN_MS[who]).unref(),
    );
  }

  private changed(): void {
    this.events.emit('change');
    this.review();
  }
}
