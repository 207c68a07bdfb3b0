// The daemon's sessions: making them, finding them, and remembering the ones that have just ended.
import { EventEmitter, once } from 'node:events';
import { Failure } from '../../protocol/failure';
import { checkSessionName } from '../../protocol/text';
import type { AgentFolder } from '../agent/folder';
import type { Log } from '../log';
import { SerialQueue } from '../serial-queue';
import { EmulatorScheduler } from './emulator-scheduler';
import type { SessionParts } from './parts';
import { Session } from './session';
import { confirmStart, type SpawnRequest, spawn } from './spawn';
import { terminate } from './terminate';

/** Each costs three descriptors and a thread. Far above what a person or a fleet keeps. */
const SESSIONS_MAX = 2000;

/** Exit statuses that are remembered for scripts. */
const STATUSES_MAX = 1024;

/** An ended session is kept this long for a client that is slow or away, and only so many are. */
const LINGER_MS = 10 * 60_000;
const LINGERING_MAX = 32;

export function noSuchSession(word: string): Failure {
  return new Failure('no_such_session', `there is no session ${word}`, '`mux ls` lists the sessions');
}

export class Sessions {
  /** `change`: something that a listing shows, or that decides whether the daemon stays. */
  readonly events = new EventEmitter<{ change: [] }>().setMaxListeners(0);
  nextNumber = 0;
  /** Whether there has ever been one. */
  used = false;
  /** Calls of `serially` that have not finished. */
  busy = 0;
  /** Requests that the daemon must stay for, though their session may have ended. */
  holds = 0;
  /** While there is one, no session is made. */
  refusal: Failure | undefined;
  private readonly live = new Map<string, Session>();
  private readonly lingering = new Map<Session, NodeJS.Timeout>();
  statuses: { id: string; name: string; status: number | null }[] = [];
  private readonly emulation: EmulatorScheduler;
  /** While there is one, it is told of exits instead. */
  private divertExit: ((id: string, status: number | null) => void) | undefined;
  private heldExits: [id: string, status: number | null][] = [];
  private keepers = 0;
  private readonly kills = new Set<Promise<unknown>>();
  private readonly queue = new SerialQueue();

  constructor(
    private readonly socket: string,
    private readonly agents: AgentFolder,
    private readonly log: Log,
  ) {
    this.emulation = new EmulatorScheduler((error) => log.fault('an emulator', error));
  }

  all(): Session[] {
    return [...this.live.values()];
  }

  /** Ended sessions that a client has yet to see the end of. */
  ending(): Session[] {
    return [...this.lingering.keys()];
  }

  /** Those that run, and then those that are ending. */
  kept(): Session[] {
    return [...this.all(), ...this.ending()];
  }

  lookUp(idOrName: string): Session | undefined {
    const name = idOrName.normalize('NFC');
    const matches = this.all().filter((session) => session.id === idOrName || session.name === name);
    if (matches.length > 1) {
      throw new Failure('ambiguous', `${idOrName} is one session's id and another's name`, "use the second one's id");
    }
    return matches[0];
  }

  find(idOrName: string): Session {
    const session = this.lookUp(idOrName);
    if (!session) throw noSuchSession(idOrName);
    return session;
  }

  /** Undefined where no such session has ended lately. */
  endedStatus(idOrName: string): number | null | undefined {
    return this.statuses.findLast(({ id, name }) => id === idOrName || name === idOrName)?.status;
  }

  /** Keeps the daemon from exiting until the function that this returns is called. */
  hold(): () => void {
    this.holds++;
    return () => {
      this.holds--;
      this.changed();
    };
  }

  /** Keeps the daemon, and each session that ends, for this long. Scripts that were sent away may still want them. */
  keepEnded(ms: number): void {
    const release = this.hold();
    this.keepers++;
    setTimeout(() => {
      this.keepers--;
      release();
    }, ms).unref();
  }

  /** Runs one action at a time, so that two clients that want the same name get the same session. */
  async serially<Value>(action: () => Promise<Value>): Promise<Value> {
    this.busy++;
    try {
      return await this.queue.run(action);
    } finally {
      this.busy--;
      this.changed();
    }
  }

  /** Call it through `serially`. Without a name, the session gets the next number. */
  async create(order: Omit<SpawnRequest, 'name'> & { name?: string }): Promise<Session> {
    if (this.refusal) throw this.refusal;
    const taken = (name: string) => this.all().some((session) => session.name === name);
    let number = this.nextNumber;
    while (taken(String(number))) number++;
    const name = order.name === undefined ? String(number) : checkSessionName(order.name);
    if (taken(name)) throw new Failure('exists', `there is a session ${name} already`, 'choose another name');
    if (this.live.size >= SESSIONS_MAX) {
      throw new Failure('spawn_failed', `the daemon has ${SESSIONS_MAX} sessions`, 'end some, or use another --sock');
    }
    const context = {
      socket: this.socket,
      agents: this.agents,
      onExit: (id: string, status: number) => this.exited(id, status),
    };
    const session = this.add(await spawn({ ...order, name }, context));
    if (order.probing) session.reportWait.begin();
    session.setFrozen(false);
    await confirmStart(session);
    if (order.name === undefined) this.nextNumber = number + 1;
    this.log.note(`session ${name} (${session.id}) started ${session.facts.command[0]} as ${session.pid}`);
    return session;
  }

  /** Resolves once its processes are gone and its status is in. */
  async kill(session: Session, how: { whole: boolean }): Promise<void> {
    const ended = session.ended || once(session.events, 'exit');
    const killing = terminate(session.facts.leader, how).then(async () => await ended);
    this.kills.add(killing);
    await killing.finally(() => this.kills.delete(killing));
  }

  async killsFinished(): Promise<void> {
    while (this.kills.size > 0) await Promise.allSettled(this.kills);
  }

  add(parts: SessionParts): Session {
    const session = new Session(parts, { emulation: this.emulation, log: this.log, changed: () => this.changed() });
    this.live.set(session.id, session);
    this.used = true;
    this.changed();
    return session;
  }

  exited(id: string, status: number | null): void {
    this.divertExit?.(id, status);
    const session = this.live.get(id);
    if (!session || this.divertExit) return;
    this.live.delete(id);
    this.statuses = [...this.statuses.slice(1 - STATUSES_MAX), { id, name: session.name, status }];
    this.lingering.set(session, setTimeout(() => this.release(session), LINGER_MS).unref());
    this.log.note(`session ${session.name} (${id}) ended with status ${status ?? 'unknown'}`);
    session.end(status);
    for (const oldest of this.ending().slice(0, -LINGERING_MAX)) this.release(oldest);
    this.changed();
  }

  /** During a handover the set of sessions must not change, so exits wait. */
  holdExits(): void {
    this.divertExit = (id, status) => this.heldExits.push([id, status]);
  }

  /** Deals with the exits that waited, and with later ones: here again, or by `relay`. */
  releaseExits(relay?: (id: string, status: number | null) => void): void {
    this.divertExit = relay;
    for (const [id, status] of this.heldExits.splice(0)) this.exited(id, status);
  }

  /** Another daemon has them now. Closing this one's copy of a master hangs nothing up. */
  letGo(): void {
    for (const session of this.all()) {
      session.pty.close();
      session.dispose();
    }
    this.live.clear();
    for (const session of this.ending()) this.release(session);
  }

  private changed(): void {
    // While a session is being made, its client has yet to join it, though its program may be over already.
    for (const session of this.busy + this.keepers > 0 ? [] : this.ending()) {
      const awaited = session.attachments.size > 0 || session.seats.awaited().length > 0;
      if (!awaited) this.release(session);
    }
    this.events.emit('change');
  }

  private release(session: Session): void {
    clearTimeout(this.lingering.get(session));
    if (!this.lingering.delete(session)) return;
    for (const attachment of [...session.attachments]) attachment.finish();
    session.dispose();
    this.events.emit('change');
  }
}
