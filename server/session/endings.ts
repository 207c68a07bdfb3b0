// The one owner of how sessions end. When a program has exited, this:
//
// - judges why, and whether the session is kept on disk or erased; see ending-rules.ts;
// - asks the watchers, where that depends on whether anyone has seen the end;
// - keeps the session in memory while a client has yet to read its last output, and its status for longer.
//
// A watcher is a person's client that shows the session, or a script that has registered with `watch`.

import { EventEmitter } from 'node:events';
import * as v from 'valibot';
import type { EndedRecord } from '../../machine/saved/records';
import { count } from '../../protocol/fields';
import type { SessionEnd } from '../../protocol/session';
import type { Lifecycle } from '../lifecycle';
import type { Log } from '../log';
import { hasRead, SEEN_MS } from './clients/link-read';
import { judgeEnding, type KillOrder, type Verdict } from './ending-rules';
import type { Saves } from './saving/saves';
import type { Session } from './session';
import type { Sessions } from './sessions';

/** Exit statuses that are remembered for scripts. */
export const STATUSES_MAX = 1024;

/** An ended session stays in memory this long for a client that is slow or away, and only so many do. */
export const LINGER_MS = 10 * 60_000;
export const LINGERING_MAX = 32;

export const SavedEndings = v.object({
  statuses: v.array(v.object({ id: v.string(), name: v.string(), status: v.nullable(count) })),
  remaining: v.optional(v.array(v.tuple([v.string(), v.object({ status: v.nullable(count), at: count })]))),
});
type SavedEndings = v.InferOutput<typeof SavedEndings>;

/** Called when the session has ended. Resolves with whether its reader has seen the end. */
export type Watcher = () => Promise<boolean>;

type Exit = [id: string, status: number | null];

/** Until `saved` resolves, a session's record and last output are only in memory. */
export interface UnsavedEnding {
  record: EndedRecord;
  saved: Promise<void>;
}

interface EndingsEvents {
  /** Before clients are told. */
  ending: [Session, UnsavedEnding | undefined];
  ended: [Session];
  /** Its program has exited, and it is one of `remaining`. */
  remains: [Session];
}

export class Endings {
  readonly events = new EventEmitter<EndingsEvents>().setMaxListeners(0);
  /** Sessions that stay listed and in their windows after their program has exited, until they are killed. By id. */
  readonly remaining: Map<string, { status: number | null; at: number }>;
  /** Whether a session whose program has just exited becomes one of `remaining`. This is tmux's `remain-on-exit`. */
  shouldRemain: (session: Session, status: number | null) => boolean = () => false;
  private statuses: SavedEndings['statuses'];
  /** The ended sessions that are still in memory, each with the promise of its last save. */
  private readonly lingering = new Map<Session, { timer: NodeJS.Timeout; saved?: Promise<void> }>();
  private readonly watchers = new WeakMap<Session, Set<Watcher>>();
  private readonly killOrders = new WeakMap<Session, KillOrder>();
  private readonly undecided = new Set<Promise<unknown>>();
  private readonly heldExits: Exit[] = [];
  /** See `deferExit`. An entry has a status once its program has exited. */
  private readonly deferred = new Map<string, { status?: number | null }>();
  private relayExit: ((...exit: Exit) => void) | undefined;
  private pins = 0;

  constructor(
    private readonly sessions: Sessions,
    private readonly saves: Saves,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
    saved?: SavedEndings,
  ) {
    this.statuses = saved?.statuses ?? [];
    this.remaining = new Map(saved?.remaining);
    sessions.events.on('change', () => this.review());
    lifecycle.events.on('change', () => {
      for (const session of this.inMemory()) session.applyLifecycle();
      for (const exit of this.heldExits.splice(0)) this.exited(...exit);
      this.review();
    });
  }

  save(): SavedEndings {
    return { statuses: this.statuses, remaining: [...this.remaining] };
  }

  /** What keeps the daemon from exiting, and when a client last lost its link to a session that has since ended. */
  usage(): { pending: number; absentSince: number } {
    const clients = Array.from(this.lingering.keys(), (session) => session.clients);
    return {
      pending: this.pins + this.undecided.size + clients.filter(({ attachments }) => attachments.size > 0).length,
      absentSince: Math.max(0, ...clients.map(({ absentSince }) => absentSince)),
    };
  }

  /** The sessions that run, and then those whose end a client has yet to see. */
  inMemory(): Session[] {
    return [...this.sessions.all(), ...this.lingering.keys()];
  }

  /** Undefined where no such session has ended lately. */
  statusOf(idOrName: string): number | null | undefined {
    return this.statuses.findLast(({ id, name }) => id === idOrName || name === idOrName)?.status;
  }

  /** Registers a watcher until the signal aborts. */
  watch(session: Session, watcher: Watcher, signal: AbortSignal): void {
    const watchers = this.watchers.get(session) ?? new Set();
    this.watchers.set(session, watchers.add(watcher));
    signal.addEventListener('abort', () => watchers.delete(watcher));
  }

  /** Someone has asked for this session to be killed, so nothing is kept of it. */
  expectKill(session: Session, order: KillOrder): void {
    this.killOrders.set(session, order);
  }

  /** Keeps ended sessions in memory until the action is over. A session may end before its creator has attached. */
  async keepingLingering<Value>(action: () => Promise<Value>): Promise<Value> {
    this.pins++;
    try {
      return await action();
    } finally {
      this.pins--;
      this.review();
    }
  }

  /** Resolves when each session that has ended is either listed as ended or being erased. */
  async decided(): Promise<void> {
    await Promise.all(this.undecided);
  }

  /** A session's program has exited. Its status is null where that could not be learnt. */
  exited(id: string, status: number | null): void {
    const session = this.sessions.get(id);
    if (this.relayExit) this.relayExit(id, status);
    else if (this.deferred.has(id)) this.deferred.set(id, { status });
    else if (this.lifecycle.rules.holdsExits) this.heldExits.push([id, status]);
    else if (session && !this.remains(session, status)) this.end(session, this.remaining.get(id)?.status ?? status);
  }

  /** Until `resumeExit`, the session stays as it is even if its program exits, so that a script can finish setting it up. */
  deferExit({ id }: Session): void {
    this.deferred.set(id, {});
  }

  hasDeferredExit({ id }: Session): boolean {
    return this.deferred.get(id)?.status !== undefined;
  }

  resumeExit({ id }: Session): void {
    const { status } = this.deferred.get(id) ?? {};
    this.deferred.delete(id);
    if (status !== undefined) this.exited(id, status);
  }

  /** Ends a session whose program has exited already, and returns whether it was such a one. Call it for a kill or a stop. */
  release(session: Session): boolean {
    const { id } = session;
    const hasExited = this.hasDeferredExit(session);
    this.resumeExit(session);
    if (!this.remaining.has(id)) return hasExited;
    this.exited(id, null);
    return true;
  }

  /** It ended under a daemon that has died. */
  noteRecovered({ id, name, end }: EndedRecord): void {
    if (this.statusOf(id) === undefined) this.noteStatus(id, name, end.exitCode);
  }

  /** Another daemon has the sessions now. Exits, those that were held included, go to `relayExit` from here on. */
  retire(relayExit: (...exit: Exit) => void): void {
    for (const session of this.sessions.all()) {
      this.sessions.remove(session);
      session.dispose();
    }
    for (const session of [...this.lingering.keys()]) this.discard(session);
    this.relayExit = relayExit;
    for (const exit of this.heldExits.splice(0)) relayExit(...exit);
  }

  private remains(session: Session, status: number | null): boolean {
    if (this.killOrders.has(session) || this.lifecycle.phase === 'stopping') return false;
    if (this.remaining.has(session.id)) return true;
    if (!this.shouldRemain(session, status)) return false;
    this.remaining.set(session.id, { status, at: Date.now() });
    session.pty.drain();
    this.events.emit('remains', session);
    return true;
  }

  private noteStatus(id: string, name: string, status: number | null): void {
    this.statuses = [...this.statuses.slice(1 - STATUSES_MAX), { id, name, status }];
  }

  private end(session: Session, status: number | null): void {
    const { id, name, facts, shell } = session;
    const at = performance.now();
    this.sessions.remove(session);
    this.remaining.delete(id);
    this.noteStatus(id, name, status);
    this.log.note(`session ${name} (${id}) ended with status ${status ?? 'unknown'}`);
    session.closePty();

    const [killed, daemonStopping] = [this.killOrders.get(session), this.lifecycle.phase === 'stopping'];
    const circumstances = { sinceTypedMs: at - session.inputAt, atPrompt: shell.prompt.waiting, login: !!facts.login };
    const verdict = judgeEnding({ status, killed, daemonStopping, transient: facts.transient, ...circumstances });
    if (killed) session.attention.clear();
    else if (verdict.end.reason !== 'lost' && !(facts.transient && status === 0)) session.noteFinished(status);
    const { kept, unsaved } = this.keepOrErase(session, verdict);
    this.events.emit('ending', session, unsaved);
    session.end({ status, cause: verdict.cause, at, kept });
    // A client may attach to it while it lingers, and so see how it ended.
    session.events.on('attention', () => session.attention.main || this.saves.ended.clearAttention(id));

    const timer = setTimeout(() => this.discard(session), LINGER_MS).unref();
    this.lingering.set(session, { timer, saved: unsaved?.saved });
    for (const oldest of [...this.lingering.keys()].slice(0, -LINGERING_MAX)) this.discard(oldest);
    this.events.emit('ended', session);
    this.sessions.events.emit('change', session);
  }

  /** `kept` is set only where that is certain already. */
  private keepOrErase(session: Session, { end, erase }: Verdict): { kept?: SessionEnd; unsaved?: UnsavedEnding } {
    const { saves } = this;
    const record = erase === 'always' || saves.keepsNothing ? undefined : saves.endedRecord(session, end);
    if (!record) {
      saves.erase(session);
      return {};
    }
    const links = new Set(session.clients.watchers.map(({ peer }) => peer.link));
    const watchers = [
      ...Array.from(links, (link) => () => hasRead(link, SEEN_MS)),
      ...(this.watchers.get(session) ?? []),
    ];
    if (erase === 'never' || watchers.length === 0)
      return { kept: end, unsaved: { record, saved: saves.keep(session, record) } };

    const deciding = anyTrue(watchers.map((watcher) => watcher())).then((seen) => {
      this.undecided.delete(deciding);
      this.lifecycle.review();
      return { saved: seen ? saves.erase(session) : saves.keep(session, record) };
    });
    this.undecided.add(deciding);
    return { unsaved: { record, saved: deciding.then(({ saved }) => saved) } };
  }

  /** Lets go of each ended session that no client is showing or is likely to come back to. */
  private review(): void {
    for (const session of this.pins > 0 || this.lifecycle.reconnecting.scripts ? [] : [...this.lingering.keys()]) {
      if (session.clients.attachments.size === 0 && !session.clients.absentSince) this.discard(session);
    }
    this.lifecycle.review();
  }

  private discard(session: Session): void {
    const { timer, saved } = this.lingering.get(session) ?? {};
    if (!this.lingering.delete(session)) return;
    clearTimeout(timer);
    session.clients.finishAll();
    void Promise.resolve(saved).then(() => session.dispose());
    this.lifecycle.review();
  }
}

/** Resolves at the first true answer, without waiting for the others. */
function anyTrue(answers: Promise<boolean>[]): Promise<boolean> {
  return Promise.any(answers.map((answer) => answer.then((yes) => yes || Promise.reject()))).catch(() => false);
}
