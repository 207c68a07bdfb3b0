// The daemon: its parts put together, and which of serving, handing over and stopping it is doing.
import { hostname } from 'node:os';
import { VERSION } from '../machine/installation';
import { daemonFile } from '../machine/registry';
import type { Link } from '../protocol/link';
import type { Result, Status, UPGRADE } from '../protocol/requests';
import { streamPipe } from '../transport/stream-pipe';
import { LinkAcceptor } from './acceptor';
import { DirectAccess } from './access/direct';
import { Keyring } from './access/keyring';
import type { Listener, ListenerContext } from './access/listener';
import { PublicListeners } from './access/public-listeners';
import type { AgentFolder } from './agent/folder';
import { DaemonFiles } from './files';
import { ExitStatusRelay } from './handover/exit-relay';
import { UPGRADING } from './handover/freeze';
import { handOver } from './handover/give';
import type { Installation } from './handover/successor';
import type { Log } from './log';
import { serveRequests } from './requests';
import { Runs } from './script/runs';
import { Sessions } from './session/sessions';
import { endSessions, STOPPING, shutDown } from './stop';
import { Tenure } from './tenure';

export interface DaemonOptions {
  socket: string;
  /** It stays when its last session ends. */
  foreground: boolean;
  agents: AgentFolder;
  log: Log;
}

export class Daemon {
  readonly sessions: Sessions;
  readonly runs: Runs;
  readonly acceptor: LinkAcceptor;
  readonly files: DaemonFiles;
  readonly listeners: PublicListeners;
  readonly direct: DirectAccess;
  readonly tenure = new Tenure(this, () => this.close());
  /** Resolves when it is the daemon no more: with what is left to do, where it has handed over. */
  readonly done: Promise<ExitStatusRelay | undefined>;
  private state: 'serving' | 'handing over' | 'retired' | 'stopping' = 'serving';
  private finish: (retirement?: ExitStatusRelay) => void = () => {};

  constructor(readonly options: DaemonOptions) {
    const { socket, agents, log } = options;
    this.done = new Promise((resolve) => {
      this.finish = resolve;
    });
    this.sessions = new Sessions(socket, agents, log);
    this.sessions.events.on('change', () => this.tenure.review());
    this.runs = new Runs(this.sessions);
    this.acceptor = new LinkAcceptor(socket, this.sessions, log, {
      changed: () => this.tenure.review(),
      arrived: (peer) => {
        this.tenure.hadLinks = true;
        serveRequests(peer, this);
      },
      left: (client, failure) => this.direct.linkEnded(client, failure),
    });
    this.files = new DaemonFiles(socket, agents, log, (dial) => this.acceptor.accept(streamPipe(dial, dial)));
    const context: ListenerContext = {
      log,
      accept: (pipe, authenticator) => this.acceptor.accept(pipe, authenticator),
    };
    this.listeners = new PublicListeners(new Keyring(daemonFile(socket, 'keys')), context);
    this.direct = new DirectAccess(context);
  }

  get serving(): boolean {
    return this.state === 'serving';
  }

  get gates(): Listener[] {
    return [...this.listeners.listeners, ...this.direct.listeners];
  }

  status(): Status {
    return {
      pid: process.pid,
      version: VERSION,
      host: hostname(),
      socket: this.options.socket,
      startedAt: this.tenure.startedAt,
      listeners: this.gates.map(({ url }) => url),
      sessions: this.sessions.all().map((session) => session.info()),
      agent: this.options.agents.status(),
    };
  }

  /** Ends every session, and resolves with their number. The daemon closes just after. */
  async stop(): Promise<number> {
    if (this.state === 'stopping') return 0;
    if (!this.serving) throw UPGRADING;
    this.state = 'stopping';
    const count = await endSessions(this);
    setImmediate(() => this.close());
    return count;
  }

  /** Hands every session to a new daemon. If that one fails, this one goes on as it was. */
  async upgrade(installation: Installation, requester: Link): Promise<Result<typeof UPGRADE>> {
    if (!this.serving) throw this.state === 'stopping' ? STOPPING : UPGRADING;
    this.state = 'handing over';
    // The outcome is recorded within the turn, before a request that waits for the next can make a session here.
    return this.sessions.serially(async () => {
      try {
        const result = await handOver(this, installation, requester);
        this.state = 'retired';
        this.sessions.refusal = this.acceptor.refusal = UPGRADING;
        setImmediate(() => this.finish(new ExitStatusRelay(this)));
        return result;
      } catch (error) {
        this.state = 'serving';
        throw error;
      }
    });
  }

  private close(): void {
    this.state = 'stopping';
    void shutDown(this).finally(() => this.finish());
  }
}
