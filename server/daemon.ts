// The daemon: its parts put together, from its start to its end.
import { hostname } from 'node:os';
import { VERSION } from '../machine/installation';
import { daemonFile } from '../machine/registry';
import { Failure } from '../protocol/failure';
import type { Link } from '../protocol/link';
import type { Result, Status, UPGRADE } from '../protocol/requests';
import { streamPipe } from '../transport/stream-pipe';
import { DirectAccess } from './access/direct';
import type { Gate, Gatehouse } from './access/gate';
import { Keyring } from './access/keyring';
import { Listeners } from './access/listeners';
import type { AgentFolder } from './agent/folder';
import { handOver, UPGRADING } from './handover/give';
import { Retirement } from './handover/retirement';
import type { Installation } from './handover/successor';
import { timeToStay } from './lifetime';
import type { Log } from './log';
import { mayReturnAfter } from './peer';
import { Premises } from './premises';
import { Reception } from './reception';
import { serveRequests } from './requests';
import { Sessions } from './session/sessions';

export interface DaemonOptions {
  socket: string;
  /** It stays when its last session ends. */
  foreground: boolean;
  agents: AgentFolder;
  log: Log;
}

export class Daemon {
  readonly sessions: Sessions;
  readonly reception: Reception;
  readonly premises: Premises;
  readonly listeners: Listeners;
  readonly direct: DirectAccess;
  /** Resolves when it is the daemon no more: with what is left to do, where it has handed over. */
  readonly done: Promise<Retirement | undefined>;
  startedAt = Date.now();
  private state: 'serving' | 'handing over' | 'stopping' | 'closed' = 'serving';
  private hadLinks = false;
  private review: NodeJS.Timeout | undefined;
  private finish: (retirement?: Retirement) => void = () => {};

  constructor(readonly options: DaemonOptions) {
    const { socket, agents, log } = options;
    this.done = new Promise((resolve) => {
      this.finish = resolve;
    });
    this.sessions = new Sessions(socket, agents, log);
    this.sessions.events.on('change', () => this.reviewSoon());
    this.reception = new Reception(socket, this.sessions, log, {
      changed: () => this.reviewSoon(),
      arrived: (peer) => {
        this.hadLinks = true;
        serveRequests(peer, this);
      },
      left: ({ client }, failure) => {
        if (client && failure.code !== 'replaced')
          this.direct.linkEnded(client, { mayReturn: mayReturnAfter(failure) });
      },
    });
    this.premises = new Premises(socket, agents, log, (dial) => this.reception.accept(streamPipe(dial, dial)));
    const house: Gatehouse = { log, accept: (pipe, entrance) => this.reception.accept(pipe, entrance) };
    this.listeners = new Listeners(new Keyring(daemonFile(socket, 'keys')), house);
    this.direct = new DirectAccess(house);
  }

  get gates(): Gate[] {
    return [...this.listeners.gates, ...this.direct.gates];
  }

  status(): Status {
    return {
      pid: process.pid,
      version: VERSION,
      host: hostname(),
      socket: this.options.socket,
      startedAt: this.startedAt,
      listeners: this.gates.map(({ url }) => url),
      sessions: this.sessions.all().map((session) => session.info()),
      agent: this.options.agents.status(),
    };
  }

  /** Ends every session, and resolves with their number. The daemon closes just after. */
  async stop(): Promise<number> {
    if (this.state === 'handing over') throw UPGRADING;
    if (this.state !== 'serving') return 0;
    this.state = 'stopping';
    this.reception.refusal = new Failure('stopped', 'the daemon is stopping; try again');
    this.sessions.refusal = this.reception.refusal;
    const ending = await this.sessions.serially(async () => this.sessions.all());
    await Promise.allSettled(ending.map((session) => this.sessions.kill(session, { whole: false })));
    this.premises.leave();
    setImmediate(() => void this.close());
    return ending.length;
  }

  /** Hands every session to a new daemon. If that one fails, this one goes on as it was. */
  async upgrade(installation: Installation, requester: Link): Promise<Result<typeof UPGRADE>> {
    if (this.state !== 'serving') throw this.reception.refusal ?? UPGRADING;
    this.state = 'handing over';
    try {
      const result = await this.sessions.serially(() => handOver(this, installation, requester));
      this.state = 'closed';
      this.sessions.refusal = this.reception.refusal = UPGRADING;
      setImmediate(() => void this.retire());
      return result;
    } catch (error) {
      this.state = 'serving';
      this.reviewSoon();
      throw error;
    }
  }

  /** Sets going what a handover had stopped. */
  thaw(): void {
    this.hadLinks = true;
    for (const session of this.sessions.all()) {
      session.setFrozen(false);
      session.agent?.release();
    }
    this.reception.release();
  }

  /** Looks, once this turn's replies have left, whether there is still a reason to stay. */
  reviewSoon(delay = 0): void {
    if (this.state !== 'serving') return;
    clearTimeout(this.review);
    this.review = setTimeout(() => {
      const stay = this.state === 'serving' ? this.timeToStay() : Number.POSITIVE_INFINITY;
      if (stay === 0) void this.close();
      else if (Number.isFinite(stay)) this.reviewSoon(stay);
    }, delay);
  }

  private timeToStay(): number {
    const { sessions, reception } = this;
    const ending = sessions.ending();
    const settled = new Set([...reception.peers].filter((peer) => peer.settled).map(({ link }) => link));
    const newcomers = [...reception.links].filter(([link]) => !settled.has(link));
    const absentees = ending.flatMap(({ seats }) => seats.vacant().filter(({ remote }) => remote));
    const youngest = (ages: number[]) => (ages.length > 0 ? Math.min(...ages) : undefined);
    return timeToStay({
      foreground: this.options.foreground,
      listeners: this.listeners.gates.size,
      sessions:
        sessions.all().length +
        sessions.busy +
        sessions.holds +
        ending.filter(({ attachments }) => attachments.size > 0).length,
      hadSessions: sessions.used,
      links: reception.links.size,
      hadLinks: this.hadLinks,
      age: Date.now() - this.startedAt,
      newcomerAge: youngest(newcomers.map(([link, at]) => link.now() - at)),
      absenteeAge: youngest(absentees.map(({ vacatedAt = 0 }) => Date.now() - vacatedAt)),
    });
  }

  private async retire(): Promise<void> {
    const { sessions, reception } = this;
    const children = sessions.all().filter(({ facts }) => facts.parent.pid === process.pid);
    const retirement = new Retirement(this.options.socket, new Set(children.map(({ id }) => id)));
    const dials = sessions.all().map(({ agent }) => agent?.passOn());
    this.premises.leave();
    sessions.letGo();
    sessions.releaseExits((id, status) => void retirement.relay(id, status));
    reception.release();
    await Promise.allSettled([reception.dismiss(UPGRADING), ...dials]);
    this.finish(retirement);
  }

  private async close(): Promise<void> {
    if (this.state === 'closed') return;
    this.state = 'closed';
    try {
      this.premises.leave();
      this.options.agents.remove();
      this.options.log.note('the daemon exits');
      await this.reception.dismiss(new Failure('stopped', 'the daemon has stopped; `mux` starts another'));
    } finally {
      this.finish();
    }
  }
}
