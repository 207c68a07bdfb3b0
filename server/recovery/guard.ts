// Prepares for the daemon's crash: keeps the journal up to date, and runs a keeper that holds it and every pty master.

import { dirname } from 'node:path';
import { messageOf } from '../../protocol/failure';
import { pack } from '../../protocol/link/msgpack';
import { withoutRepeats } from '../../protocol/text';
import type { UnixListener } from '../../transport/unix';
import type { Installation } from '../handover/state';
import { type Log, logFaults } from '../log';
import type { UnsavedEnding } from '../session/endings';
import type { SavedLog } from '../session/output/output-log';
import type { Session } from '../session/session';
import { Journal } from './journal';
import { Keeper } from './keeper';
import { KEYS, type LiveDaemon } from './live-state';
import { encodeRing } from './output-ring';
import { SessionJournal } from './session-journal';

/** A tmpfs, where the system has one, so that the journal's secrets reach no disk. */
const MEMORY_FOLDER = '/dev/shm';

/** Frequent changes are written after this delay. The keeper also lets go of ended sessions' ptys then. */
const BATCH_MS = 50;

/** A keeper that could not be started is tried again this often. */
const RETRY_MS = 1000;

/** A daemon that has served this long has recovered, and its crashes are counted afresh. */
export const STEADY_MS = 1000;

export interface GuardedDaemon {
  socket: string;
  installations: Installation[];
  save(): Omit<LiveDaemon, 'crashes'>;
  /** Whether the daemon has a reason to run without sessions. */
  permanent(): boolean;
  listener(): UnixListener;
  onKeeper(pid: number): void;
}

export class CrashGuard {
  private readonly journal = new Journal();
  private keeper: Keeper | undefined;
  /** The keeper lacks a descriptor, or holds one that it should not. */
  private stale = true;
  private running = false;
  private crashes = 0;
  private readonly sessions = new Map<Session, SessionJournal>();
  /** Sessions whose end is in the journal, and not on disk yet. */
  private unsavedEndings = 0;
  private readonly changed = new Set<Session | 'daemon'>();
  private timer: NodeJS.Timeout | undefined;
  private readonly noteProblem: (text: string) => void;

  constructor(
    private readonly daemon: GuardedDaemon,
    private readonly log: Log,
  ) {
    this.noteProblem = withoutRepeats(log.note);
  }

  /** Call it once the daemon has its socket. `crashes`: how many daemons in a row have just died before it. */
  start(crashes = 0): void {
    this.running = true;
    this.crashes = crashes;
    this.daemonChanged();
    setTimeout(() => {
      this.crashes = 0;
      this.later('daemon');
    }, STEADY_MS).unref();
  }

  /** Dismisses the keeper. After this, no daemon takes over if this one dies. */
  stop(): void {
    this.running = false;
    clearTimeout(this.timer);
    this.keeper?.dismiss();
    this.keeper = undefined;
    this.journal.close();
  }

  /** Once this returns, the session outlives the daemon. */
  track(session: Session): void {
    this.sessions.set(session, new SessionJournal(this.journal, session, () => this.later(session)));
    this.descriptorsChanged();
    this.later('daemon');
  }

  /** Removes a session that has ended. An `unsaved` ending stays in the journal until it is on disk. */
  forget(session: Session, unsaved: UnsavedEnding | undefined): void {
    if (unsaved) this.keepUntilSaved(unsaved);
    else this.journal.delete(KEYS.output(session.id));
    this.sessions.get(session)?.close();
    this.sessions.delete(session);
    this.stale = true;
    this.later('daemon');
  }

  /** `recent` is given for a session that has no output in this journal. */
  keepUntilSaved({ record, saved }: UnsavedEnding, recent?: SavedLog): void {
    const { journal } = this;
    if (recent) journal.put(KEYS.output(record.id), encodeRing(recent));
    journal.put(KEYS.ended(record.id), pack(record));
    this.unsavedEndings++;
    void saved.then(() => {
      for (const key of [KEYS.ended(record.id), KEYS.output(record.id)]) journal.delete(key);
      this.unsavedEndings--;
      this.later('daemon');
    });
  }

  noteLaunches(tokens: string[]): void {
    this.journal.put(KEYS.launches, pack(tokens));
  }

  /** Call it when the daemon's listeners, keys or phase have changed. */
  readonly daemonChanged = (): void => {
    this.changed.add('daemon');
    this.flush();
  };

  readonly descriptorsChanged = (): void => {
    this.stale = true;
    this.keep();
  };

  later(what: Session | 'daemon', ms = BATCH_MS): void {
    this.changed.add(what);
    if (this.running) this.timer ??= setTimeout(() => this.flush(), ms).unref();
  }

  private flush(): void {
    if (!this.running) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    logFaults(this.log, 'the journal', () => {
      for (const what of this.changed) {
        this.changed.delete(what);
        if (what !== 'daemon') this.sessions.get(what)?.writeState();
        else this.journal.put(KEYS.daemon, pack({ ...this.daemon.save(), crashes: this.crashes } satisfies LiveDaemon));
      }
    });
    this.keep();
  }

  /** The new keeper starts before the old one goes, so that there is never none. */
  private keep(): void {
    if (!this.running) return;
    if (this.sessions.size + this.unsavedEndings === 0 && !this.daemon.permanent()) {
      this.keeper?.dismiss();
      this.keeper = undefined;
      this.stale = false;
      return;
    }
    if (this.keeper && !this.stale && !this.journal.needsNewFile) return;
    try {
      this.replaceKeeper();
    } catch (error) {
      this.noteProblem(`cannot keep the sessions safe from a crash of the daemon: ${messageOf(error)}`);
      this.later('daemon', RETRY_MS);
    }
  }

  private replaceKeeper(): void {
    const { journal, daemon } = this;
    this.stale = true;
    if (journal.needsNewFile) journal.renew([MEMORY_FOLDER, dirname(daemon.socket)]);
    const sessions = [...this.sessions.keys()];
    const masters = Object.fromEntries(sessions.map(({ id, pty }) => [id, pty.handle.fd]));
    const agents = Object.fromEntries(
      sessions.flatMap(({ id, agentListener }) => (agentListener?.fd ? [[id, agentListener.fd]] : [])),
    );
    const listeners = [daemon.listener(), ...sessions.flatMap(({ agentListener }) => agentListener ?? [])];
    const unwanted = listeners.flatMap(({ draining }) => draining ?? []);
    const held = { journal: journal.fd as number, listener: daemon.listener().fd, masters, agents, unwanted };
    const orders = {
      socket: daemon.socket,
      installations: daemon.installations,
      shells: sessions.map(({ pid }) => pid),
    };
    const keeper = new Keeper(orders, held, () => {
      this.stale = true;
      this.later('daemon');
    });
    this.keeper?.dismiss();
    this.keeper = keeper;
    daemon.onKeeper(keeper.pid);
    this.stale = false;
    for (const listener of listeners) listener.keepNonBlocking();
  }
}
