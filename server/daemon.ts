// The daemon: puts its parts together, and takes them through an upgrade, a crash or a stop in the right order.
// No other file knows all the parts. lifecycle.ts describes the phases, handover/channel.ts the upgrade, and
// recovery/keeper.ts a crash.
import { EventEmitter } from 'node:events';
import { homedir, hostname } from 'node:os';
import { VERSION } from '../machine/installation';
import { Failure, ignoringErrors, messageOf } from '../protocol/failure';
import type { Link } from '../protocol/link';
import { type Result, STOP, type Status, UPGRADE } from '../protocol/requests';
import { plural } from '../protocol/text';
import { REBIND_SIGNAL } from '../transport/local';
import { streamPipe } from '../transport/stream-pipe';
import { LinkAcceptor } from './acceptor';
import { NetworkAccess } from './access/network';
import { AgentFolder } from './agent/folder';
import { DaemonFiles } from './files';
import { ExitStatusRelay } from './handover/exit-relay';
import { watchOrphans } from './handover/orphans';
import type { Predecessor } from './handover/predecessor';
import { HANDOVER_FORMAT, type SavedDaemon, type SavedSessionAndRun } from './handover/state';
import { type Installation, Successor } from './handover/successor';
import { Lifecycle, STOPPING, UPGRADING } from './lifecycle';
import { type Log, logFaults } from './log';
import type { Peer } from './peer';
import { servePorts } from './ports';
import { CrashGuard } from './recovery/guard';
import type { StartingKeeper } from './recovery/keeper';
import { makeProgramsRedraw, Recovery } from './recovery/recover';
import { responderFor, serveAdministration, serveDirect, serveHold, serveQueries, serveSessions } from './requests';
import { Saves } from './saving/saves';
import { serveEnded, serveEndedList } from './saving/serve';
import { Runs } from './script/runs';
import { serveScript } from './script/serve';
import { serveAttention, serveAttentionWatch } from './session/serve-attention';
import { Sessions } from './session/sessions';

/** How long a client has to read its last output before the daemon exits. Its terminal may be paused. */
export const LAST_OUTPUT_MS = { idle: 30_000, stopped: 1000 };

export interface DaemonOptions {
  socket: string;
  /** It stays when its last session ends. */
  foreground: boolean;
}

export class Daemon {
  /** `done`: this process is no longer the daemon. After an upgrade it still has the relay's work to do. */
  readonly events = new EventEmitter<{ done: [relay?: ExitStatusRelay] }>();
  private readonly lifecycle: Lifecycle;
  private readonly agents: AgentFolder;
  private readonly sessions: Sessions;
  private readonly runs: Runs;
  private readonly acceptor: LinkAcceptor;
  private readonly network: NetworkAccess;
  private readonly files: DaemonFiles;
  private readonly saves: Saves;
  private readonly guard: CrashGuard;

  /** With `saved`, it begins frozen and with nothing bound; `takeOver` or `recover` does the rest. */
  constructor(
    private readonly options: DaemonOptions,
    private readonly log: Log,
    saved?: SavedDaemon,
  ) {
    const { socket, foreground } = options;
    const permanent = () => foreground || this.network.needsDaemon;
    const usage = () => ({ permanent: permanent(), ...this.sessions.usage(), ...this.acceptor.usage() });
    const lifecycle = new Lifecycle(usage, saved);
    this.lifecycle = lifecycle;
    this.agents = new AgentFolder(log, saved);
    this.saves = new Saves(socket, lifecycle, log);
    const guard = new CrashGuard(
      { socket, permanent, save: () => this.ownState(), listener: () => this.files.listener },
      log,
    );
    this.guard = guard;
    this.sessions = new Sessions({ socket, agents: this.agents, lifecycle, saves: this.saves, guard, log }, saved);
    this.runs = new Runs(this.sessions, lifecycle);
    this.acceptor = new LinkAcceptor(socket, this.sessions, lifecycle, log);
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
    // Clients may send this signal as soon as the daemon has a record, and by default it kills.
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
    const { sessions, runs, network, files, guard, saves } = daemon;
    for (let count = 0; count < saved.sessions; count++) {
      const { run, ...session } = await predecessor.receiveSession();
      runs.restore(sessions.adopt(session), run);
    }
    await predecessor.loaded();
    await network.open();
    await saves.readMode();
    if (!(await files.claim(saved.pid))) throw new Error(`another daemon has taken ${saved.socket}`);
    guard.start();
    await predecessor.bound();
    daemon.serve();
    return daemon;
  }

  /** Takes over from a daemon that has died. */
  static async recover(keeper: StartingKeeper, log: Log): Promise<Daemon> {
    const recovery = new Recovery(keeper, log);
    const { socket, foreground, pid, crashes } = recovery.daemon;
    const daemon = new Daemon({ socket, foreground }, log, recovery.daemon);
    const { sessions, network, files, guard, saves, lifecycle } = daemon;
    if (!(await recovery.claim(() => files.claim(pid))))
      throw new Error(`process ${pid} has died, but another daemon serves`);
    if (keeper.held.listener !== undefined) files.listener.drain(keeper.held.listener);
    for await (const session of recovery.restoredSessions(saves.files)) {
      logFaults(log, `the recovery of session ${session.facts.name}`, () => sessions.adopt(session));
    }
    log.note(`the daemon with process ${pid} has died, and ${plural(sessions.all().length, 'session')} ran on`);
    guard.start(crashes + 1);
    keeper.dismiss();
    const mayBind = () => lifecycle.phase === 'serving';
    await Promise.all([files.repair(), network.reopen(mayBind), saves.readMode(), makeProgramsRedraw(sessions.all())]);
    daemon.serve();
    return daemon;
  }

  /** For a signal. An upgrade that is under way finishes first, and if that succeeds there is nothing left to stop. */
  async stopAfterUpgrade(): Promise<void> {
    await this.sessions.serially(async () => {});
    if (this.lifecycle.phase !== 'serving') return;
    this.saves.ended.noteShutdown();
    await this.stop();
  }

  /** It has the socket, and all the sessions that it is to take over. */
  private serve(): void {
    const { sessions, log } = this;
    logFaults(log, 'reading the saved sessions', () => sessions.loadSaved());
    watchOrphans(sessions);
    this.files.sweep().catch((error) => log.fault('the sweep', error));
    this.lifecycle.enter('serving');
  }

  /** What a peer may ask depends on its key and on how it came in. */
  private serveRequests(peer: Peer): void {
    const { sessions, runs, lifecycle, network, acceptor } = this;
    const responder = responderFor(peer, this.log);
    serveQueries(responder, peer, sessions, () => this.status());
    serveEndedList(responder, peer, sessions);
    serveAttentionWatch(responder, peer, sessions);
    if (peer.transport === 'ssh') serveDirect(responder, peer, network.direct);
    if (peer.readOnly) return;
    serveSessions(responder, peer, sessions);
    serveEnded(responder, peer, sessions);
    serveHold(responder, sessions, lifecycle);
    serveAttention(responder, sessions, lifecycle);
    servePorts(peer.link, responder);
    serveScript(responder, peer.link, { sessions, runs, lifecycle });
    if (peer.remote) return;
    serveAdministration(responder, network.public, sessions, acceptor);
    responder.serve(STOP, async () => ({ sessions: await this.stop() }));
    responder.serve(UPGRADE, (installation) => this.upgrade(installation, peer.link));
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

  /** Ends every session, and resolves with their number. The daemon exits once that has been replied. */
  private async stop(): Promise<number> {
    const { lifecycle } = this;
    if (lifecycle.rules.refusesSessions === STOPPING) return 0;
    if (lifecycle.phase !== 'serving') throw UPGRADING;
    lifecycle.enter('stopping');
    this.guard.stop();
    const count = await this.sessions.killAll();
    this.files.release();
    setImmediate(() => void this.exit(LAST_OUTPUT_MS.stopped));
    return count;
  }

  private async exit(lastOutputMs: number): Promise<void> {
    this.lifecycle.enter('exiting');
    this.guard.stop();
    this.files.release();
    this.agents.remove();
    logFaults(this.log, 'storing a revocation, so the key will work again', () => this.network.public.keyring.store());
    // Closing a QUIC listener would end its links too soon.
    for (const listener of this.network.listeners) if (listener.address.scheme !== 'quic') void listener.close();
    this.log.note('the daemon exits');
    await this.acceptor.closeWhenRead(lastOutputMs).finally(() => this.events.emit('done'));
  }

  /** Runs in the sessions' queue, so that no session is half created, and none is created here afterwards. */
  private upgrade(installation: Installation, requester: Link): Promise<Result<typeof UPGRADE>> {
    const { lifecycle } = this;
    if (lifecycle.phase !== 'serving') throw lifecycle.rules.refusesSessions ?? UPGRADING;
    lifecycle.enter('upgradeQueued');
    return this.sessions.serially(() => this.handOver(installation, requester));
  }

  /** The old daemon's side of an upgrade. If any step fails, this daemon goes on as it was. */
  private async handOver(installation: Installation, requester: Link): Promise<Result<typeof UPGRADE>> {
    const { lifecycle, sessions, log } = this;
    let successor: Successor | undefined;
    await sessions.killsFinished();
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
      await this.network.reopen(() => lifecycle.phase === 'serving');
      lifecycle.enter('serving');
      throw new Failure(
        'failed',
        `the new daemon failed (${reason})`,
        'the old one goes on, so fix that and try again',
      );
    }
  }

  private async freeze(requester: Link): Promise<void> {
    this.lifecycle.enter('upgradeDraining');
    await Promise.all([this.agents.drained(), this.saves.drained()]);
    await this.files.stopRepairs();
    this.lifecycle.enter('frozen');
    const closed = this.acceptor.closeLinks(UPGRADING, (link) => link !== requester);
    // QUIC links end with their listener, so their `bye` has to leave first.
    if (this.network.listeners.some(({ address }) => address.scheme === 'quic')) await closed;
  }

  /** Yields one value at a time, so that only one session's state is in memory at once. */
  private *save(): Generator<SavedDaemon | SavedSessionAndRun> {
    const { sessions, runs, saves } = this;
    yield this.ownState();
    for (const session of sessions.all())
      yield { ...session.save(), onDisk: saves.isOnDisk(session), run: runs.save(session) };
  }

  private ownState(): SavedDaemon {
    const { options, lifecycle, agents, sessions, network } = this;
    const parts = { ...lifecycle.save(), ...agents.save(), ...sessions.save(), ...network.save() };
    return { format: HANDOVER_FORMAT, pid: process.pid, ...options, ...parts };
  }

  private retire(): void {
    const relay = new ExitStatusRelay(this.options.socket, this.sessions);
    this.files.release();
    this.network.public.keyring.stopTrying();
    relay.stayFor(this.agents.forwardWaiting());
    relay.stayFor(this.acceptor.closeLinks(UPGRADING));
    this.events.emit('done', relay);
  }
}
