// The daemon: puts its parts together, and takes them through an upgrade, a crash or a stop in the right order.
// No other file knows all the parts. lifecycle.ts describes the phases, handover/channel.ts the upgrade, and
// recovery/keeper.ts a crash.

import { EventEmitter } from 'node:events';
import { homedir, hostname } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import { thisDaemon, VERSION } from '../machine/installation';
import { linkStandIn } from '../machine/links/stand-in';
import { Failure, ignoringErrors, messageOf } from '../protocol/failure';
import type { Link } from '../protocol/link/link';
import { type Result, STAY, STOP, type Status, UPGRADE } from '../protocol/requests';
import { plural } from '../protocol/text';
import { REBIND_SIGNAL } from '../transport/find-daemon';
import { streamPipe } from '../transport/stream-pipe';
import { NetworkAccess } from './access/network';
import { AgentFolder } from './agent/folder';
import { DaemonFiles } from './files';
import { ExitStatusRelay } from './handover/exit-relay';
import { watchOrphans } from './handover/orphans';
import type { Predecessor } from './handover/predecessor';
import {
  EARLIER_INSTALLATIONS_MAX,
  HANDOVER_FORMAT,
  type Installation,
  type SavedDaemon,
  type SavedSessionAndRun,
} from './handover/state';
import { Successor } from './handover/successor';
import { serveDownloads } from './laptop/downloads';
import { PortWatcher } from './laptop/port-watcher';
import { serveLaptopRelay } from './laptop/relay';
import { Uploads } from './laptop/uploads';
import { Lifecycle, STOPPING, UPGRADING, type Usage } from './lifecycle';
import { LinkAcceptor } from './link/acceptor';
import type { Peer } from './link/peer';
import { servePorts } from './link/ports';
import { type Log, logFaults } from './log';
import { CrashGuard } from './recovery/guard';
import { EXIT_NOT_NEEDED, type StartingKeeper } from './recovery/keeper';
import { makeProgramsRedraw, Recovery } from './recovery/recover';
import { serveAttention } from './requests/attention';
import { serveDirectory } from './requests/directory';
import { serveEarlySnapshot } from './requests/early-snapshot';
import { serveEnded, serveEndedList } from './requests/ended';
import * as requests from './requests/responder';
import { serveScript } from './requests/script';
import { serveWorkspaces } from './requests/workspaces';
import { typeRestoredCommand } from './script/resume';
import { removeCommandFiles } from './script/run';
import { Runs } from './script/runs';
import type { Services } from './services';
import { ChangeQueue } from './session/change-queue';
import { Endings } from './session/endings';
import { SessionFactory } from './session/factory';
import { Killer } from './session/killer';
import { refreshAll } from './session/refresh';
import type { SessionInit } from './session/saved';
import type { SavedRun } from './session/saved-run';
import { Saves } from './session/saving/saves';
import type { Session } from './session/session';
import { Sessions } from './session/sessions';
import { Signing } from './signing/signing';
import { Scopes } from './systemd/scopes';
import { TmuxHost } from './tmux/host';
import { followSessions } from './workspace/follow';
import { Naming } from './workspace/naming';
import { WorkspaceFile } from './workspace/workspace-file';
import { Workspaces } from './workspace/workspaces';

/** How long a client has to read its last output before the daemon exits. Its terminal may be paused. */
export const LAST_OUTPUT_MS = { idle: 30_000, stopped: 1000 };

export interface DaemonOptions {
  socket: string;
  /** The daemon keeps running when its last session ends. */
  foreground: boolean;
}

export class Daemon {
  /** `done`: this process is no longer the daemon. After an upgrade it still has exit statuses to relay. */
  readonly events = new EventEmitter<{ done: [relay?: ExitStatusRelay] }>();
  private readonly lifecycle: Lifecycle;
  private readonly agents: AgentFolder;
  private readonly services: Services;
  private readonly factory: SessionFactory;
  private readonly killer: Killer;
  private readonly runs: Runs;
  private readonly acceptor: LinkAcceptor;
  private readonly network: NetworkAccess;
  private readonly files: DaemonFiles;
  /** This daemon's installation, and then those of the daemons before it. */
  private readonly installations: Installation[];
  private readonly signing: Signing;
  private readonly tmux: TmuxHost;
  private readonly guard: CrashGuard;
  private readonly workspaceFile: WorkspaceFile;
  private readonly scopes: Scopes | undefined;
  private readonly uploads = new Uploads();

  /** With `saved`, the daemon begins frozen and with nothing bound; `takeOver` or `recover` does the rest. */
  constructor(
    private readonly options: DaemonOptions,
    private readonly log: Log,
    saved?: SavedDaemon,
  ) {
    const { socket, foreground } = options;
    const permanent = () => options.foreground || this.network.needsDaemon;
    const scopes = Scopes.find({ foreground, fresh: !saved }, log);
    this.scopes = scopes;
    const lifecycle = new Lifecycle(() => ({ permanent: permanent(), ...this.usage() }), saved);
    const own = thisDaemon();
    const earlier = (saved?.installations ?? []).filter((each) => !isDeepStrictEqual(each, own));
    const installations = [own, ...earlier.slice(0, EARLIER_INSTALLATIONS_MAX)];
    const agents = new AgentFolder(log, saved);
    const sessions = new Sessions();
    const saves = new Saves(socket, lifecycle, log, saved);
    const endings = new Endings(sessions, saves, lifecycle, log, saved);
    const workspaces = new Workspaces(sessions, saved?.arrangement);
    const naming = new Naming(sessions, saves.ended, workspaces, log, saved?.nextNumber);
    this.workspaceFile = new WorkspaceFile(workspaces, sessions, saves, saved);
    const parts = { sessions, endings, saves, lifecycle, log, workspaces, naming };
    this.factory = new SessionFactory({
      ...parts,
      socket,
      agents,
      scopeCommands: (id) => scopes?.sessionCommands(id) ?? [],
      tmuxVariables: (newcomer) => this.tmux.variablesFor(newcomer),
    });
    this.killer = new Killer(endings, lifecycle);
    this.services = {
      ...parts,
      ports: new PortWatcher(sessions),
      changes: new ChangeQueue(this.factory, this.killer, parts),
    };
    this.lifecycle = lifecycle;
    this.agents = agents;
    this.installations = installations;

    const save = () => ({ ...this.ownState(), stopping: lifecycle.phase === 'stopping' });
    const listener = () => this.files.listener;
    const onKeeper = (pid: number) => scopes?.moveKeeper(pid);
    const guard = new CrashGuard({ socket, installations, permanent, save, listener, onKeeper }, log);
    this.guard = guard;
    followSessions(this.services);
    sessions.events.on('added', (session, arrival) => {
      guard.track(session);
      saves.track(session, arrival);
      // It rejects where the shell never shows a prompt.
      if (session.resumeCommand.state.restored) typeRestoredCommand(session).catch(() => {});
    });
    endings.events.on('ending', (session, unsaved) => guard.forget(session, unsaved));
    endings.events.on('ended', removeCommandFiles);
    workspaces.events.on('change', (_, deliberate) => (deliberate ? guard.daemonChanged() : guard.later('daemon')));
    saves.events.on('keys', guard.daemonChanged);
    this.factory.events.on('launching', () => guard.noteLaunches(this.factory.launchTokens));

    this.signing = new Signing(this.services, { socket, agentFolder: agents.path }, guard.daemonChanged, saved);
    const standIn = () => linkStandIn(agents.path);
    this.tmux = new TmuxHost(this.services, { socket, standIn, stop: () => this.stop() }, saved);
    this.runs = new Runs(sessions, lifecycle);
    this.acceptor = new LinkAcceptor(socket, this.services);
    const accept = this.acceptor.accept.bind(this.acceptor);
    const changed = () => {
      guard.daemonChanged();
      lifecycle.review();
    };
    this.network = new NetworkAccess(socket, { log, accept, changed }, saved);
    this.files = new DaemonFiles(
      socket,
      this.agents,
      log,
      (dial) => accept(streamPipe(dial, dial)),
      guard.descriptorsChanged,
    );
    this.acceptor.events.on('peer', (peer) => this.serveRequests(peer));
    this.acceptor.events.on('left', (client, failure) => this.network.direct.linkEnded(client, failure));
    lifecycle.events.on('idle', () => void this.exit(LAST_OUTPUT_MS.idle));
    // Clients may send this signal as soon as the daemon has a record, and without a handler it would kill the daemon.
    process.on(REBIND_SIGNAL, () => void this.files.repair());
  }

  /** Starts a new daemon. Returns false where another has the socket. */
  async start(): Promise<boolean> {
    if (!(await this.files.claim())) return false;
    this.guard.start();
    this.serve();
    return true;
  }

  /** The new daemon's side of an upgrade. */
  static async takeOver(predecessor: Predecessor, log: Log): Promise<Daemon> {
    const saved = await predecessor.receiveDaemon();
    const daemon = new Daemon({ socket: saved.socket, foreground: saved.foreground }, log, saved);
    const { network, files, guard, services } = daemon;
    for (let count = 0; count < saved.sessions; count++) daemon.adopt(await predecessor.receiveSession());
    await daemon.tmux.resume();
    await predecessor.loaded();
    await network.open();
    await services.saves.readMode();
    if (!(await files.claim(saved.pid))) throw new Error(`another daemon has taken ${saved.socket}`);
    await daemon.signing.resume({ inherited: true });
    guard.start();
    await predecessor.bound();
    daemon.serve();
    return daemon;
  }

  /** Takes over from a daemon that has died. */
  static async recover(keeper: StartingKeeper, log: Log): Promise<Daemon> {
    const recovery = new Recovery(keeper, log);
    const { socket, foreground, pid, crashes, stopping } = recovery.daemon;
    const daemon = new Daemon({ socket, foreground }, log, { ...recovery.daemon, scriptsDue: true });
    const { factory, network, files, guard, lifecycle } = daemon;
    const { sessions, saves, endings } = daemon.services;
    if (!(await recovery.claim(() => files.claim(pid)))) {
      throw new Failure('exists', `process ${pid} has died, but another daemon serves`, undefined, EXIT_NOT_NEEDED);
    }
    if (keeper.held.listener !== undefined) files.listener.drain(keeper.held.listener);
    factory.launchTokens = recovery.launchTokens;
    guard.noteLaunches(factory.launchTokens);
    for await (const saved of recovery.restoredSessions(saves.files)) {
      logFaults(log, `the recovery of session ${saved.facts.name}`, () => {
        const session = daemon.adopt(saved);
        const agentFd = keeper.held.agents[session.id];
        if (agentFd !== undefined) session.agentListener?.drain(agentFd);
      });
    }
    for (const { record, recent } of recovery.endings) {
      endings.noteRecovered(record);
      guard.keepUntilSaved({ record, saved: saves.keepRecovered(record, recent) }, recent);
    }
    await daemon.tmux.resume();
    log.note(`the daemon with process ${pid} has died, and ${plural(sessions.count, 'session')} ran on`);
    await Promise.all([files.repair(), daemon.signing.resume({ inherited: false })]);
    guard.start(crashes + 1);
    keeper.dismiss();
    const mayBind = () => lifecycle.phase === 'serving';
    await Promise.all([network.reopen(mayBind), saves.readMode(), makeProgramsRedraw(sessions.all())]);
    daemon.serve();
    if (stopping) void daemon.stop();
    return daemon;
  }

  /** For a signal. An upgrade that is under way finishes first, and if that succeeds there is nothing left to stop. */
  async stopAfterUpgrade(): Promise<void> {
    await this.services.changes.inTurn(() => {});
    if (this.lifecycle.phase !== 'serving') return;
    this.services.saves.ended.noteShutdown();
    await this.stop();
  }

  private adopt({ run, split, ...saved }: SessionInit & { run?: SavedRun }): Session {
    const session = this.factory.adopt(saved);
    this.runs.restore(session, run);
    if (split) this.workspaceFile.inheritedCopies.push(split);
    return session;
  }

  /** Begins to serve. Call it once the daemon has the socket, and all the sessions that it is to take over. */
  private serve(): void {
    const { saves, log } = this.services;
    logFaults(log, 'reading the saved sessions', () => saves.ended.load());
    this.workspaceFile.start();
    watchOrphans(this.services);
    this.files.sweep().catch((error) => log.fault('the sweep', error));
    void this.uploads.sweep();
    this.scopes?.moveDaemon(this.services.sessions.all()).catch((error) => log.fault('leaving the login', error));
    this.lifecycle.enter('serving');
  }

  /** What a peer may ask depends on its key and on how it came in. */
  private serveRequests(peer: Peer): void {
    const { services, runs, network, acceptor } = this;
    const responder = requests.responderFor(peer, this.log);
    requests.serveQueries(responder, peer, services, () => this.status());
    serveEndedList(responder, peer, services);
    serveDirectory(responder, peer, services);
    if (peer.transport === 'ssh') requests.serveDirect(responder, peer, network.direct);
    if (peer.readOnly) return;
    requests.serveSessions(responder, peer, services);
    serveWorkspaces(responder, peer, services);
    serveEnded(responder, peer, services);
    requests.serveHold(responder, services);
    serveAttention(responder, services);
    servePorts(peer.channels, responder);
    this.signing.serve(responder, peer);
    this.uploads.serve(peer.channels);
    serveScript(responder, peer.link, services, runs);
    if (peer.remote) return;
    this.tmux.serve(responder, peer.grant.origin);
    serveLaptopRelay(peer.channels, services);
    serveDownloads(responder, services);
    serveEarlySnapshot(responder, services);
    requests.serveAdministration(responder, network.public, services, acceptor);
    responder.serve(STAY, () => this.stay());
    responder.serve(STOP, async () => ({ sessions: await this.stop() }));
    responder.serve(UPGRADE, (installation) => this.upgrade(installation, peer.link));
  }

  private usage(): Omit<Usage, 'permanent'> {
    const { sessions, endings, saves } = this.services;
    const { pending, absentSince } = endings.usage();
    const busy = sessions.count + pending + this.killer.pending + saves.pending;
    return { sessions: busy, hadSessions: sessions.hasHadAny, absentSince, ...this.acceptor.usage() };
  }

  private status(): Omit<Status, 'sessions'> {
    return {
      pid: process.pid,
      version: VERSION,
      host: hostname(),
      socket: this.options.socket,
      home: ignoringErrors(homedir),
      startedAt: this.lifecycle.startedAt,
      listeners: this.network.listeners.map(({ url }) => url),
      agent: this.agents.status(),
    };
  }

  /** From now on this is a supervisor's daemon. */
  private stay(): Result<typeof STAY> {
    const { lifecycle } = this;
    if (lifecycle.phase !== 'serving') throw lifecycle.rules.refusesSessions ?? UPGRADING;
    this.options.foreground = true;
    this.log.note('a supervisor has taken the daemon over');
    this.guard.daemonChanged();
    return {};
  }

  /** Ends every session, and resolves with their number. The daemon exits once that has been replied. */
  private async stop(): Promise<number> {
    const { lifecycle } = this;
    if (lifecycle.rules.refusesSessions === STOPPING) return 0;
    if (lifecycle.phase !== 'serving') throw UPGRADING;
    lifecycle.enter('stopping');
    // If this daemon dies meanwhile, the next finishes the stop.
    this.guard.daemonChanged();
    const { sessions, changes, endings, saves } = this.services;
    const running = await changes.inTurn(() => sessions.all());
    await refreshAll(running);
    await this.killer.hangUp(running);
    await endings.decided();
    await saves.drained();
    // Whoever asked may power off, or start the next daemon, as soon as this has answered.
    this.saveWorkspaces();
    this.guard.stop();
    this.files.release();
    setImmediate(() => void this.exit(LAST_OUTPUT_MS.stopped));
    return running.length;
  }

  private saveWorkspaces(): void {
    logFaults(this.log, 'saving the workspaces', () => this.workspaceFile.flush());
  }

  private async exit(lastOutputMs: number): Promise<void> {
    this.lifecycle.enter('exiting');
    this.guard.stop();
    this.files.release();
    this.agents.remove();
    this.signing.close({ forGood: true });
    this.saveWorkspaces();
    this.services.saves.close();
    logFaults(this.log, 'storing a revocation, so the key will work again', () => this.network.public.keyring.store());
    // Closing a QUIC listener would end its links too soon.
    for (const listener of this.network.listeners) if (listener.address.scheme !== 'quic') void listener.close();
    this.log.note('the daemon exits');
    await this.acceptor.closeWhenRead(lastOutputMs).finally(() => this.events.emit('done'));
  }

  /** Runs alone in the queue of changes, so that no session is half created, and none is created here afterwards. */
  private upgrade(installation: Installation, requester: Link): Promise<Result<typeof UPGRADE>> {
    const { lifecycle } = this;
    if (lifecycle.phase !== 'serving') throw lifecycle.rules.refusesSessions ?? UPGRADING;
    lifecycle.enter('upgradeQueued');
    return this.services.changes.alone(() => this.handOver(installation, requester));
  }

  /** The old daemon's side of an upgrade. If any step fails, this daemon goes on as it was. */
  private async handOver(installation: Installation, requester: Link): Promise<Result<typeof UPGRADE>> {
    const { lifecycle, sessions, log } = this.services;
    let successor: Successor | undefined;
    await this.killer.finished();
    lifecycle.enter('upgradeStarting');
    try {
      const masters = sessions.all().map(({ pty }) => pty.handle.fd);
      successor = new Successor(installation, this.options.socket, masters);
      const version = await successor.ready();
      await this.freeze(requester);
      await successor.load(this.save());
      await this.network.close();
      await successor.bindAndServe();
      log.note(`handed over to muxd ${version}, process ${successor.pid}`);
      this.guard.stop();
      lifecycle.enter('retired');
      setImmediate(() => this.retire());
      return { pid: successor.pid, version, sessions: masters.length };
    } catch (error) {
      const reason = successor ? await successor.abort(error) : messageOf(error);
      log.note(`an upgrade failed: ${reason}`);
      await this.files.startRepairs();
      await this.signing.reclaim();
      await this.network.reopen(() => lifecycle.phase === 'serving');
      lifecycle.enter('serving');
      const summary = `the new daemon failed (${reason})`;
      throw new Failure('failed', summary, 'the old one goes on, so fix that and try again');
    }
  }

  private async freeze(requester: Link): Promise<void> {
    this.lifecycle.enter('upgradeDraining');
    const { endings, saves } = this.services;
    const connections = [this.agents.drained(), this.signing.gpgConnections.drained()];
    await Promise.all([...connections, endings.decided().then(() => saves.drained())]);
    if (saves.ended.unsaved > 0)
      throw new Error('the output of a session that has ended is waiting for room on the disk');
    await this.files.stopRepairs();
    this.lifecycle.enter('frozen');
    const closed = this.acceptor.closeLinks(UPGRADING, (link) => link !== requester);
    // QUIC links end with their listener, so their `bye` has to leave first.
    if (this.network.listeners.some(({ address }) => address.scheme === 'quic')) await closed;
  }

  /** Yields one value at a time, so that only one session's state is in memory at once. */
  private *save(): Generator<SavedDaemon | SavedSessionAndRun> {
    const { sessions, saves } = this.services;
    yield this.ownState();
    for (const session of sessions.all())
      yield { ...session.save(), onDisk: saves.isOnDisk(session), run: this.runs.save(session) };
  }

  private ownState(): SavedDaemon {
    const { options, lifecycle, agents, network, installations } = this;
    const { sessions, endings, saves, naming } = this.services;
    const parts = { ...lifecycle.save(), ...agents.save(), ...endings.save(), ...saves.save(), ...network.save() };
    const own = { pid: process.pid, installations, nextNumber: naming.nextNumber, sessions: sessions.count };
    return {
      format: HANDOVER_FORMAT,
      ...options,
      ...own,
      ...parts,
      ...this.workspaceFile.save(),
      ...this.signing.save(),
      ...this.tmux.save(),
    };
  }

  private retire(): void {
    this.services.saves.close();
    const relay = new ExitStatusRelay(this.options.socket, this.services);
    this.files.release();
    this.network.public.keyring.stopTrying();
    this.signing.close({ forGood: false });
    relay.stayFor(this.agents.forwardWaiting());
    relay.stayFor(this.signing.gpgConnections.finished());
    relay.stayFor(this.acceptor.closeLinks(UPGRADING));
    this.events.emit('done', relay);
  }
}
