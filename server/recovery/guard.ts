// Keeps the daemon ready for its own death: the journal up to date, and a keeper that holds it and every pty master.
import { dirname } from 'node:path';
import { pack } from '../../protocol/codec';
import { messageOf } from '../../protocol/failure';
import type { UnixListener } from '../../transport/unix';
import type { SavedDaemon } from '../handover/state';
import { type Log, logFaults } from '../log';
import type { Session } from '../session/session';
import { Journal } from './journal';
import { Keeper } from './keeper';
import { encodeOffset, KEYS, type LiveDaemon } from './live-state';

/** Memory where the system has it, so that the journal's secrets reach no disk. */
const MEMORY_FOLDER = '/dev/shm';

/** Changes that come often are written this much later, and the masters of ended sessions are let go. */
const BATCH_MS = 50;

/** A keeper that could not be started is tried again this often. */
const RETRY_MS = 1000;

/** With more clients than this, their comings and goings are batched too. */
const FEW_CLIENTS = 8;

/** A daemon that has served this long has recovered, and its crashes are counted afresh. */
export const STEADY_MS = 1000;

export interface GuardedDaemon {
  socket: string;

  save(): SavedDaemon;
  /** It has a reason to run without sessions. */
  permanent(): boolean;
  listener(): UnixListener;
}

export class CrashGuard {
  private readonly journal = new Journal();
  private keeper: Keeper | undefined;
  /** The keeper lacks a descriptor, or holds one that it should not. */
  private stale = true;
  private running = false;
  private crashes = 0;
  /** Each with the tokens that have an input offset in the journal. */
  private readonly sessions = new Map<Session, Set<string>>();
  private readonly changed = new Set<Session | 'daemon'>();
  private timer: NodeJS.Timeout | undefined;
  private lastProblem = '';

  constructor(
    private readonly daemon: GuardedDaemon,
    private readonly log: Log,
  ) {}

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

  /** From now on, the daemon's death is the end of what it still has. */
  stop(): void {
    this.running = false;
    clearTimeout(this.timer);
    this.keeper?.dismiss();
    this.keeper = undefined;
    this.journal.close();
  }

  /** Once this returns, the session outlives the daemon. */
  track(session: Session): void {
    const { id, events, shell, clients } = session;
    const tokens = new Set<string>();
    this.sessions.set(session, tokens);
    this.journal.put(KEYS.session(id), pack(session.fixedState()));
    this.writeState(session);
    const later = () => this.later(session);
    const now = () => (clients.attachments.size > FEW_CLIENTS ? later() : this.writeState(session));
    shell.events.on('mark', now);
    events.on('change', now).on('output', later).on('resize', later).on('attention', later);
    events.on('rename', () => this.journal.put(KEYS.session(id), pack(session.fixedState())));
    // This comes before the pty is written, so that no byte is ever typed twice.
    events.on('input', (token, offset) => {
      this.journal.put(KEYS.input(id, token), encodeOffset(offset));
      tokens.add(token);
      later();
    });
    this.descriptorsChanged();
    this.later('daemon');
  }

  forget(session: Session): void {
    const { id } = session;
    const inputs = [...(this.sessions.get(session) ?? [])].map((token) => KEYS.input(id, token));
    for (const key of [KEYS.state(id), KEYS.session(id), ...inputs]) this.journal.delete(key);
    this.sessions.delete(session);
    this.stale = true;
    this.later('daemon');
  }

  /** Its listeners or its keys have changed. */
  readonly daemonChanged = (): void => {
    this.changed.add('daemon');
    this.flush();
  };

  readonly descriptorsChanged = (): void => {
    this.stale = true;
    this.keep();
  };

  private later(what: Session | 'daemon', ms = BATCH_MS): void {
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
        if (what !== 'daemon') this.writeState(what);
        else this.journal.put(KEYS.daemon, pack({ ...this.daemon.save(), crashes: this.crashes } satisfies LiveDaemon));
      }
    });
    this.keep();
  }

  private writeState(session: Session): void {
    const tokens = this.sessions.get(session);
    if (!tokens) return;
    this.journal.put(KEYS.state(session.id), pack(session.liveState()));
    for (const token of tokens) {
      if (!session.clients.knows(token) && tokens.delete(token)) this.journal.delete(KEYS.input(session.id, token));
    }
  }

  /** The new keeper starts before the old one goes, so that there is never none. */
  private keep(): void {
    if (!this.running) return;
    if (this.sessions.size === 0 && !this.daemon.permanent()) {
      this.keeper?.dismiss();
      this.keeper = undefined;
      this.stale = false;
      return;
    }
    if (this.keeper && !this.stale && !this.journal.needsNewFile) return;
    try {
      this.replaceKeeper();
    } catch (error) {
      const problem = `cannot keep the sessions safe from a crash of the daemon: ${messageOf(error)}`;
      if (problem !== this.lastProblem) this.log.note(problem);
      this.lastProblem = problem;
      this.later('daemon', RETRY_MS);
    }
  }

  private replaceKeeper(): void {
    const { journal, daemon } = this;
    this.stale = true;
    if (journal.needsNewFile) journal.renew([MEMORY_FOLDER, dirname(daemon.socket)]);
    const masters = Object.fromEntries(Array.from(this.sessions.keys(), ({ id, pty }) => [id, pty.handle.fd]));
    const held = { journal: journal.fd as number, listener: daemon.listener().fd, masters };
    const keeper = new Keeper(daemon.socket, held, () => {
      this.stale = true;
      this.later('daemon');
    });
    this.keeper?.dismiss();
    this.keeper = keeper;
    this.stale = false;
    daemon.listener().keepNonBlocking();
  }
}
