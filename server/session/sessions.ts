// The daemon's sessions: creating them, finding them, and keeping the ones that have just ended.
import { EventEmitter, once } from 'node:events';
import * as v from 'valibot';
import type { Attention, AttentionReport } from '../../protocol/attention';
import { Failure } from '../../protocol/failure';
import { count } from '../../protocol/fields';

import { checkSessionName } from '../../protocol/text';
import type { SavedModel } from '../../terminal/saved';
import type { AgentFolder } from '../agent/folder';
import type { AgentSocket } from '../agent/socket';
import type { Lifecycle, Usage } from '../lifecycle';
import { type Log, logFaults } from '../log';

import type { Saves } from '../saving/saves';
import { SerialQueue } from '../serial-queue';
import { dialectOf } from '../shell/startup';
import { runInTurn } from '../time-slicer';
import { EmulatorScheduler } from './emulator-scheduler';
import type { SessionInit } from './saved';
import { Session } from './session';
import { confirmStart, type SpawnRequest, spawn } from './spawn';
import { Splits } from './splits';
import { terminate } from './terminate';

/** Each costs three descriptors and a thread. Far above what a person or a fleet keeps. */
export const SESSIONS_MAX = 2000;

/** Exit statuses that are remembered for scripts. */
export const STATUSES_MAX = 1024;

/** An ended session is kept this long for a client that is slow or away, and only so many are. */
export const ENDED_KEPT_MS = 10 * 60_000;
export const ENDED_MAX = 32;

export function noSuchSession(idOrName: string): Failure {
  return new Failure('no_such_session', `there is no session ${idOrName}`, '`mux ls` lists the sessions');
}

export function tagMismatch(session: { name: string; tags: Record<string, string> }, tags: Record<string, string>) {
  const [key, value] = Object.entries(tags).find(([name, wanted]) => session.tags[name] !== wanted) ?? [];
  const summary = `session ${session.name} does not have the tag ${key}=${value}, and was left as it is`;
  return new Failure('tag_mismatch', summary, 'see `muxa ls`');
}

export interface CreateRequest extends Omit<SpawnRequest, 'name'> {
  /** Without one, the next number. */
  name?: string;
  /** That number is not a lost session's, which a person would then not find by it. */
  sparesLost?: boolean;
  probing?: boolean;
  /** The ended session that it replaces, and the output to begin with. */
  earlier?: { id: string; model: SavedModel };
}

export interface SessionsDeps {
  socket: string;
  agents: AgentFolder;
  lifecycle: Lifecycle;
  saves: Saves;
  /** See recovery/guard.ts. */
  guard: { track(session: Session): void; forget(session: Session): void };
  log: Log;
}

export const SavedSessions = v.object({
  nextNumber: count,
  statuses: v.array(v.object({ id: v.string(), name: v.string(), status: v.nullable(count) })),
  /** How many saved sessions follow. */
  sessions: count,
});
type SavedSessions = v.InferOutput<typeof SavedSessions>;

type Exit = [id: string, status: number | null];

interface SessionsEvents {
  /** Of something that a listing shows. */
  change: [];
  /** A new session, before any of its output or agent requests. */
  create: [Session];
  raised: [Session, Attention];
  attention: [AttentionReport];
}

function attentionReport({ id, name, ended, kept, attention }: Session): AttentionReport {
  return { id, name, fate: ended ? (kept ? 'ended' : 'gone') : 'live', attention: attention.list };
}

export class Sessions {
  readonly events = new EventEmitter<SessionsEvents>().setMaxListeners(0);
  private readonly live = new Map<string, Session>();
  readonly splits = new Splits(this.live);
  private readonly liveByName = new Map<string, Session>();
  private readonly ended = new Map<Session, NodeJS.Timeout>();
  private readonly scheduler: EmulatorScheduler;
  private readonly queue = new SerialQueue();
  /** Calls of `serially` that have not finished. */
  private queued = 0;
  private readonly kills = new Set<Promise<unknown>>();
  /** Those that someone has asked to kill. */
  private readonly doomed = new WeakSet<Session>();

  private readonly heldExits: Exit[] = [];
  private relayExit: ((...exit: Exit) => void) | undefined;
  private hadSessions = false;
  private nextNumber: number;
  private statuses: SavedSessions['statuses'];

  constructor(
    private readonly deps: SessionsDeps,
    saved?: SavedSessions,
  ) {
    this.nextNumber = saved?.nextNumber ?? 0;
    this.statuses = saved?.statuses ?? [];
    this.scheduler = new EmulatorScheduler((action) => logFaults(deps.log, 'an emulator', action));
    deps.lifecycle.events.on('change', () => {
      for (const session of this.kept()) session.applyLifecycle();
      this.retryHeldExits();
    });
    deps.saves.ended.events.on('unlisted', ({ id, name, attention }) => {
      this.splits.remove(id);
      if (attention?.length) this.events.emit('attention', { id, name, fate: 'gone', attention: [] });
    });
  }

  save(): SavedSessions {
    return { nextNumber: this.nextNumber, statuses: this.statuses, sessions: this.live.size };
  }

  get saves(): Saves {
    return this.deps.saves;
  }

  /** Takes over a session that an earlier daemon had. */
  adopt(saved: SessionInit): Session {
    const { facts } = saved;
    // A daemon up to 0.3.0 does not say. A login shell's command is its full path and nothing else.
    const [program = '', ...args] = facts.command;
    const login = facts.login ?? (args.length === 0 && program.startsWith('/') && dialectOf(program) !== undefined);
    return this.add(
      { ...saved, facts: { ...facts, login } },
      saved.hasAgent ? this.deps.agents.socketFor(saved.facts.id) : undefined,
    );
  }

  /** Call it once all sessions of an earlier daemon have been adopted. */
  loadSaved(): void {
    const { ended } = this.saves;
    ended.load(this.all().map(({ facts }) => facts));
    this.splits.load([...this.all(), ...ended.all()]);
  }

  usage(): Pick<Usage, 'sessions' | 'hadSessions' | 'absentSince'> {
    const ended = [...this.ended.keys()].map(({ clients }) => clients);
    const watched = ended.filter(({ attachments }) => attachments.size > 0);
    return {
      sessions: this.live.size + this.queued + this.kills.size + watched.length + this.saves.files.pending,
      hadSessions: this.hadSessions,
      absentSince: Math.max(0, ...ended.map(({ absentSince }) => absentSince)),
    };
  }

  all(): Session[] {
    return [...this.live.values()];
  }

  /** Those that run, and then those whose end a client has yet to see. */
  kept(): Session[] {
    return [...this.live.values(), ...this.ended.keys()];
  }

  isLive({ id }: Session): boolean {
    return this.live.has(id);
  }

  isTaken(name: string): boolean {
    return this.liveByName.has(name);
  }

  lookUp(idOrName: string): Session | undefined {
    const [byId, byName] = [this.live.get(idOrName), this.liveByName.get(idOrName.normalize('NFC'))];
    if (byId && byName && byId !== byName) {
      throw new Failure('ambiguous', `${idOrName} is one session's id and another's name`, "use the second one's id");
    }
    return byId ?? byName;
  }

  find(idOrName: string): Session {
    const session = this.lookUp(idOrName);
    if (!session) throw noSuchSession(idOrName);
    return session;
  }

  /** Of those that have attention, ended ones included. */
  attentionReports(): AttentionReport[] {
    const ended = this.saves.ended.all().map(({ id, name, attention = [] }) => ({ id, name, attention }));
    const reports = [...this.all().map(attentionReport), ...ended.map((each) => ({ ...each, fate: 'ended' as const }))];
    return reports.filter(({ attention }) => attention.length > 0);
  }

  /** Call it through `serially`. */
  rename(session: Session, wanted: string): void {
    const name = checkSessionName(wanted);
    if (name === session.name) return;
    this.checkFree(name);
    this.deps.log.note(`session ${session.name} (${session.id}) is now ${name}`);
    this.liveByName.delete(session.name);
    this.liveByName.set(name, session);
    session.setName(name);
    this.reportAttention(session);
  }

  /** Undefined where no such session has ended lately. */
  endedStatus(idOrName: string): number | null | undefined {
    return this.statuses.findLast(({ id, name }) => id === idOrName || name === idOrName)?.status;
  }

  /** Runs one action at a time, so that two clients that want the same name get the same session. */
  async serially<Value>(action: () => Promise<Value>): Promise<Value> {
    this.queued++;
    try {
      return await this.queue.run(action);
    } finally {
      this.queued--;
      this.changed();
    }
  }

  /** Call it through `serially`. */
  async create(request: CreateRequest): Promise<Session> {
    const { socket, agents, lifecycle, saves, log } = this.deps;
    const { earlier } = request;
    if (lifecycle.rules.refusesSessions) throw lifecycle.rules.refusesSessions;
    const lost = request.sparesLost ? saves.ended.all().filter(({ end }) => end.reason === 'lost') : [];
    let number = this.nextNumber;
    while (this.isTaken(String(number)) || lost.some(({ name }) => name === String(number))) number++;
    const name = request.name === undefined ? String(number) : checkSessionName(request.name);
    this.checkFree(name);
    if (this.live.size >= SESSIONS_MAX) {
      throw new Failure('spawn_failed', `the daemon has ${SESSIONS_MAX} sessions`, 'end some, or use another --sock');
    }
    // Hundreds of programs may end at the same moment.
    const onExit = (...exit: Exit) => void runInTurn(() => logFaults(log, 'an exit', () => this.exited(...exit)));
    await saves.readMode();
    const { init, agent, notice } = await spawn({ ...request, name }, { socket, agents, onExit });
    const session = this.add(
      { ...init, facts: { ...init.facts, restoredFrom: earlier?.id }, model: earlier?.model },
      agent,
      true,
    );
    if (notice) session.print(`${notice}\r\n`);
    if (request.probing) session.expectReport();

    await confirmStart(session).catch((error) => {
      if (!earlier) void saves.ended.erase(session.id);
      throw error;
    });
    if (request.name === undefined) this.nextNumber = number + 1;
    log.note(`session ${name} (${session.id}) started ${session.facts.command[0]} as ${session.pid}`);
    return session;
  }

  /** Resolves once its processes are gone and its status is known. Nothing is kept of it. */
  kill(session: Session): Promise<void> {
    this.doomed.add(session);
    return this.terminate(session, { whole: true });
  }

  private async terminate(session: Session, how: { whole: boolean }): Promise<void> {
    const ended = session.ended || once(session.events, 'exit');
    const killing = terminate(session.facts.leader, how).then(async () => await ended);
    this.kills.add(killing);
    await killing.finally(() => {
      this.kills.delete(killing);
      this.deps.lifecycle.review();
    });
  }

  /** They are kept as lost. Resolves with their number, once they are on disk. */
  async killAll(): Promise<number> {
    const sessions = await this.serially(async () => this.all());
    await this.saves.observeAll();
    await Promise.allSettled(sessions.map((session) => this.terminate(session, { whole: false })));
    await this.saves.drained();
    return sessions.length;
  }

  async killsFinished(): Promise<void> {
    while (this.kills.size > 0) await Promise.allSettled(this.kills);
  }

  exited(id: string, status: number | null): void {
    const session = this.live.get(id);
    if (this.relayExit) this.relayExit(id, status);
    else if (this.deps.lifecycle.rules.holdsExits) this.heldExits.push([id, status]);
    else if (session) this.end(session, status);
  }

  /** Another daemon has the sessions now. Exits, those that were held included, go to `relayExit` from here on. */
  retire(relayExit: (...exit: Exit) => void): void {
    this.saves.close();
    for (const session of this.all()) session.dispose();
    this.live.clear();
    this.liveByName.clear();
    for (const session of [...this.ended.keys()]) this.discard(session);
    this.relayExit = relayExit;
    this.retryHeldExits();
  }

  private checkFree(name: string): void {
    if (this.isTaken(name)) throw new Failure('exists', `there is a session ${name} already`, 'choose another name');
  }

  private reportAttention(session: Session): void {
    if (session.attention.main) this.events.emit('attention', attentionReport(session));
  }

  private add(init: SessionInit, agent: AgentSocket | undefined, isNew = false): Session {
    const session = new Session(init, agent, {
      ...this.deps,
      scheduler: this.scheduler,
      changed: () => this.changed(),
    });
    this.live.set(session.id, session);
    this.liveByName.set(session.name, session);
    this.hadSessions = true;
    session.events.on('raised', (attention) => this.events.emit('raised', session, attention));
    session.events.on('attention', () => {
      this.events.emit('attention', attentionReport(session));
      this.events.emit('change');
    });
    if (isNew && init.facts.restoredFrom) this.splits.restored(init.facts.restoredFrom, session.id);
    this.deps.guard.track(session);
    this.saves.track(session, { isNew, onDisk: init.onDisk });
    if (isNew) this.events.emit('create', session);
    session.applyLifecycle();
    return session;
  }

  private end(session: Session, status: number | null): void {
    const { id, name } = session;
    this.live.delete(id);
    this.liveByName.delete(name);
    this.statuses = [...this.statuses.slice(1 - STATUSES_MAX), { id, name, status }];
    this.deps.log.note(`session ${name} (${id}) ended with status ${status ?? 'unknown'}`);
    this.deps.guard.forget(session);
    const killed = this.doomed.has(session);
    const asked = killed || this.deps.lifecycle.phase === 'stopping';
    session.end(status, { asked }, () => this.saves.finish(session, { killed }));
    this.splits[session.kept ? 'hide' : 'remove'](id);
    if (asked) session.attention.seenBy([]);
    this.reportAttention(session);
    this.ended.set(session, setTimeout(() => this.discard(session), ENDED_KEPT_MS).unref());
    for (const oldest of [...this.ended.keys()].slice(0, -ENDED_MAX)) this.discard(oldest);
    this.changed();
  }

  private retryHeldExits(): void {
    for (const exit of this.heldExits.splice(0)) this.exited(...exit);
  }

  private changed(): void {
    const { lifecycle } = this.deps;
    // A session that is being created may end before its client has attached.
    const keepsAll = this.queued > 0 || lifecycle.reconnecting.scripts;
    for (const session of keepsAll ? [] : [...this.ended.keys()]) {
      if (session.clients.attachments.size === 0 && !session.clients.absentSince) this.discard(session);
    }
    this.events.emit('change');
    lifecycle.review();
  }

  private discard(session: Session): void {
    clearTimeout(this.ended.get(session));
    if (!this.ended.delete(session)) return;
    session.clients.finishAll();
    void this.saves.doneWith(session).then(() => session.dispose());
    this.deps.lifecycle.review();
  }
}
