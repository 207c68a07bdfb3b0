// Makes `Session` objects, and adds them to the registry: for new programs, and for those that an earlier daemon had.

import { EventEmitter } from 'node:events';
import { DEFAULT_SETTINGS, loadSettings } from '../../machine/settings';
import { Failure, messageOf } from '../../protocol/failure';
import { checkSessionName, checkWorkspaceName } from '../../protocol/names';
import { PARENT_VARIABLE } from '../../protocol/session';
import type { Placement } from '../../protocol/workspace/workspace';
import type { SavedModel } from '../../terminal/saved';
import type { AgentFolder } from '../agent/folder';
import type { AgentSocket } from '../agent/socket';
import type { Pipeline } from '../foreground/command';
import type { Lifecycle } from '../lifecycle';
import { type Log, logFaults } from '../log';
import { dialectOf } from '../shell/startup';
import { runInTurn } from '../time-slicer';
import type { Endings } from './endings';
import { confirmStart, type SpawnRequest, spawn } from './launch/spawn';
import { EmulatorScheduler } from './output/emulator-scheduler';
import { LastKeystroke } from './output/read-pacer';
import type { SessionInit } from './saved';
import type { Saves } from './saving/saves';
import { Session } from './session';
import { type Arrival, SESSIONS_MAX, type Sessions } from './sessions';

/** Attachments that are remembered to have started a program. Each redials within seconds, if it does at all. */
export const LAUNCH_TOKENS_MAX = 256;

export interface CreateRequest extends Omit<SpawnRequest, 'name' | 'history'> {
  /** Without one, a name is made up. */
  name?: string;
  /** Lines of history, in place of the setting. */
  history?: number;
  placement?: Placement;
  place?: Arrival['place'];
  /** Nothing is kept of it if it succeeds, as with a popup. */
  transient?: boolean;
  /** The token of the attachment that asks. One token never starts a second program. */
  token?: string;
  probing?: boolean;
  /** The ended session that it replaces, and the output to begin with. `locked`: some output could not be decrypted. */
  earlier?: { id: string; model: SavedModel; locked: boolean; command: Pipeline | undefined };
}

/** A session that is about to be started. */
export interface Newcomer {
  name: string;
  placement: Placement | undefined;
  restoredFrom: string | undefined;
}

export interface TmuxVariables {
  env: Record<string, string>;
  /** Gives the session with this id the pane number that `env` names. */
  keep(id: string): void;
}

export interface FactoryDeps {
  socket: string;
  sessions: Sessions;
  endings: Endings;
  agents: AgentFolder;
  scopeCommands(id: string): string[];
  saves: Saves;
  lifecycle: Lifecycle;
  log: Log;
  workspaces: { checkRoom(placement: Placement | undefined): void };
  /** For the setting `tmux: true`. */
  tmuxVariables(newcomer: Newcomer): Promise<TmuxVariables>;
  naming: { nameFor(placement: Placement | undefined): string; noteUsed(name: string): void };
}

export class SessionFactory {
  /** `launching`: `launchTokens` has changed, and the program is about to be started. */
  readonly events = new EventEmitter<{ launching: [] }>();
  /** Oldest first. */
  launchTokens: string[] = [];
  private readonly scheduler: EmulatorScheduler;
  private readonly lastKeystroke = new LastKeystroke();

  constructor(private readonly deps: FactoryDeps) {
    this.scheduler = new EmulatorScheduler((action) => logFaults(deps.log, 'an emulator', action));
  }

  /** Takes over a session that an earlier daemon had. */
  adopt(saved: SessionInit): Session {
    const { facts, hasAgent, onDisk = false } = saved;
    // Format 1 of the handover state may not say. A login shell's command is its full path and nothing else.
    const [program = '', ...args] = facts.command;
    const login = facts.login ?? (args.length === 0 && program.startsWith('/') && dialectOf(program) !== undefined);
    const agent = hasAgent ? this.deps.agents.socketFor(facts.id) : undefined;
    return this.add({ ...saved, facts: { ...facts, login } }, agent, { isNew: false, onDisk });
  }

  /** Only `ChangeQueue` calls this, since two at once could take one name. */
  async create(request: CreateRequest): Promise<Session> {
    const { socket, sessions, endings, agents, lifecycle, saves, log, workspaces, naming } = this.deps;
    const { earlier, token, placement } = request;
    if (lifecycle.rules.refusesSessions) throw lifecycle.rules.refusesSessions;
    if (placement?.kind === 'workspace') checkWorkspaceName(placement.name);
    const name = request.name === undefined ? naming.nameFor(placement) : checkSessionName(request.name);
    sessions.checkFree(name);
    workspaces.checkRoom(placement);
    if (sessions.count >= SESSIONS_MAX) {
      throw new Failure('spawn_failed', `the daemon has ${SESSIONS_MAX} sessions`, 'end some, or use another --sock');
    }
    if (token !== undefined && request.launch.command?.length) this.noteLaunch(token);
    // Hundreds of programs may end at the same moment.
    const onExit = (id: string, status: number) =>
      void runInTurn(() => logFaults(log, 'an exit', () => endings.exited(id, status)));
    await saves.readMode();
    const parent = placement?.kind === 'popup' || placement?.kind === 'job' ? placement.session : undefined;
    // A client reports a mistake in the settings. Here it must not keep a session from starting.
    const settings = await loadSettings().catch(() => DEFAULT_SETTINGS);
    const hasTmux = request.launch.extraEnv?.TMUX?.startsWith(`${socket},`);
    const newcomer = { name, placement, restoredFrom: earlier?.id };
    const tmux = settings.tmux && !hasTmux ? await this.tmuxVariables(newcomer) : undefined;
    const { history = settings.history, withStandIn = hasTmux || tmux !== undefined } = request;
    const extraEnv = { ...tmux?.env, ...request.launch.extraEnv, ...(parent && { [PARENT_VARIABLE]: parent }) };
    const launch = { ...request.launch, extraEnv };
    const { init, agent, notice } = await spawn(
      { ...request, name, launch, history, withStandIn },
      { socket, agents, scopeCommands: this.deps.scopeCommands, onExit },
    );
    tmux?.keep(init.facts.id);
    const restored = { restoredFrom: earlier?.id, keepsEarlier: earlier?.locked };
    const facts = { ...init.facts, ...restored, launchToken: token, transient: parent ? true : request.transient };
    const resumeCommand = { restored: earlier?.command && { pipeline: earlier.command, typed: false } };
    const session = this.add({ ...init, facts, resumeCommand, model: earlier?.model }, agent, {
      isNew: true,
      onDisk: false,
      placement,
      place: request.place,
    });
    if (notice) session.print(`${notice}\r\n`);
    if (request.probing) session.expectReport();
    await confirmStart(session, () => endings.hasDeferredExit(session)).catch((error) => {
      if (!earlier) void saves.ended.erase(session.id);
      throw error;
    });
    if (request.name === undefined) naming.noteUsed(name);
    log.note(`session ${name} (${session.id}) started ${session.facts.command[0]} as ${session.pid}`);
    return session;
  }

  /** A full disk has no room for a new pane number. The session then starts without the variables. */
  private tmuxVariables(newcomer: Newcomer): Promise<TmuxVariables | undefined> {
    const { tmuxVariables, log } = this.deps;
    return tmuxVariables(newcomer).catch((error) => void log.note(`${newcomer.name} has no TMUX: ${messageOf(error)}`));
  }

  private noteLaunch(token: string): void {
    if (this.launchTokens.includes(token)) {
      const summary = 'the link or the daemon was lost just as the command started, so it was not started again';
      throw new Failure('spawn_failed', summary, 'see whether it has done its work');
    }
    this.launchTokens = [...this.launchTokens.slice(1 - LAUNCH_TOKENS_MAX), token];
    this.events.emit('launching');
  }

  private add(init: SessionInit, agent: AgentSocket | undefined, arrival: Arrival): Session {
    const { sessions, lifecycle, log } = this.deps;
    const session = new Session(init, agent, {
      lifecycle,
      log,
      scheduler: this.scheduler,
      lastKeystroke: this.lastKeystroke,
    });
    sessions.add(session, arrival);
    session.applyLifecycle();
    return session;
  }
}
