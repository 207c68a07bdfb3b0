// One target of the hub: a client of its daemon, its state, and what the page can ask of it.
import type { EventEmitter } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { VERSION } from '../../../machine/installation';
import type { Scope } from '../../../protocol/directory';
import { Failure, hasTrait } from '../../../protocol/failure';
import type { Size } from '../../../protocol/fields';
import { checkSessionName } from '../../../protocol/names';
import { CREATE, FORGET, KILL, RENAME, RESTORE } from '../../../protocol/requests';
import { ACK, CAPTURE_ENDED, SEND } from '../../../protocol/script';
import type { Launch } from '../../../protocol/session';
import { formatTarget } from '../../../protocol/target';
import { shellQuote, stripControls } from '../../../protocol/text';
import { Condition } from '../../../protocol/wait';
import type { Client, ClientState } from '../../core/client';
import { type OpenOptions, openClient } from '../../core/connect';
import { type AttentionNews, Directory } from '../../core/directory';
import { startForEnded } from '../../core/ended';
import { launchFor } from '../../core/environment';
import type { Destination } from '../../core/route/destination';
import { GONE_LISTED_MAX } from '../limits';
import type { HostView, SessionView } from '../messages';
import { AgentWatch } from './agent-watch';
import { DaemonPoller } from './daemon-poller';
import { goneView, sessionViews } from './host-sessions';
import { HostLaptop, type PageServices } from './laptop/host-laptop';
import type { PageRequest } from './laptop/staging';
import { upload } from './laptop/upload';
import { Questions } from './questions';
import { AGENT_GONE, DaemonRelay, type RelayOptions } from './relay';
import { SavedSessions } from './saved-sessions';

/** A session made here runs in the page's terminal, and not in the one that runs the hub. */
const TERMINAL_ENV = {
  TERM: 'xterm-256color',
  COLORTERM: 'truecolor',
  TERM_PROGRAM: 'muxweb',
  TERM_PROGRAM_VERSION: VERSION,
};

export interface HostOptions extends Destination, RelayOptions {}

export type HostEvents = EventEmitter<{ change: []; notice: [text: string] }>;

export class HubHost {
  client!: Client;
  /** Carries the pages' attachments over that client. */
  relay!: DaemonRelay;
  readonly questions = new Questions(() => this.events.emit('change'));
  private readonly label: string;
  private readonly poller: DaemonPoller;
  private readonly saved: SavedSessions;
  private readonly agent: AgentWatch | undefined;
  private state: HostView['state'] = 'dialling';
  private detail = '';
  private directory!: Directory;
  private laptop!: HostLaptop;
  private scope: Scope = 'all';
  /** The directory's latest list, which stays on the page while the link is down. */
  private sessions: SessionView[] = [];
  private gone: HostView['gone'] = [];
  /** The client is only polling for a daemon. Until it finds one, the host's state stays as it was. */
  private polling = false;
  private readonly stateChanged = new Condition();

  constructor(
    private readonly options: HostOptions,
    private readonly events: HostEvents,
    private readonly pages: PageServices,
  ) {
    this.label = formatTarget(options.target);
    this.poller = new DaemonPoller(options.target);
    this.saved = new SavedSessions(options.sock);
    this.agent = options.agent === undefined ? undefined : new AgentWatch(options.agent, () => this.onAgent());
    this.dial({ redial: 'always', start: startForEnded(options) });
  }

  view(): HostView {
    const { label, state, questions, sessions, gone } = this;
    const [transport, detail] = [this.client.transport, stripControls(this.detail)];
    return { label, state, transport, detail, offers: this.relay.hasAgent, question: questions.open, sessions, gone };
  }

  /** The daemon looks for changes of folders and programs only while someone has a page in view. */
  setInView(inView: boolean): void {
    this.scope = inView ? 'activity' : 'all';
    this.directory.setScope(this.scope);
  }

  /** Checks the agent, and looks for a daemon where none was running. Called while a page is open, even a hidden one. */
  poll(now: number): void {
    if (this.relay.inUse) void this.agent?.check(now);
    if (this.state !== 'empty' || this.client.state.kind !== 'closed' || !this.poller.isDue(now)) return;
    this.dial({ redial: 'lost', firstPrompts: 'none', start: startForEnded(this.options) });
    this.polling = true;
  }

  retry(): void {
    if (this.disconnected) this.replaceClient({ redial: 'always', start: startForEnded(this.options) });
    else this.client.retry();
    if (this.state === 'loggedOut') this.show('reconnecting');
  }

  /** Resolves with the new session's id. */
  async create(name: string | undefined, size: Size): Promise<string> {
    const checked = name === undefined ? undefined : checkSessionName(name);
    const client = await this.reach(true);
    return (await client.call(CREATE, { name: checked, launch: this.launch(), size })).id;
  }

  async rename(id: string, name: string): Promise<void> {
    await (await this.reach(false)).call(RENAME, { session: id, name: checkSessionName(name) });
  }

  async end(id: string): Promise<void> {
    const hasEnded = this.sessions.some((session) => session.id === id && session.ended);
    await (await this.reach(hasEnded && 'saved')).call(hasEnded ? FORGET : KILL, { session: id });
  }

  /** Resolves with the new session's id. */
  async restart(id: string, name: string | undefined): Promise<string> {
    const { restored } = await (await this.reach('saved')).call(RESTORE, { session: id, name, launch: this.launch() });
    return restored[0]?.id ?? id;
  }

  async markSeen(id: string): Promise<void> {
    await (await this.reach('saved')).call(ACK, { session: id });
  }

  async savedOutput(id: string): Promise<string> {
    const client = await this.reach('saved');
    const { lines, wrapped } = await client.call(CAPTURE_ENDED, { session: id, history: true, ansi: true });
    const continues = new Set(wrapped);
    return lines
      .map((line, row) => (row === 0 || continues.has(row) ? line : `\r\n${line}`))
      .join('')
      .trimEnd();
  }

  async forwardPage(url: string): Promise<string> {
    await this.reach(false);
    return this.laptop.forwardPage(url);
  }

  /** Resolves with the file's path on the host. */
  async upload(file: { name: string; size: number }, page: PageRequest): Promise<string> {
    return upload(await this.reach(false), file, { page, tickets: this.pages.tickets });
  }

  /** Each path is a paste of its own, which is how coding agents recognise a file. */
  async pastePath(session: string, path: string, followsPath: boolean): Promise<void> {
    const client = await this.reach(false);
    const send = (text: string, paste: boolean) => client.call(SEND, { session, text, paste });
    await Promise.all([followsPath && send(' ', false), send(shellQuote(stripControls(path)), true)]);
  }

  private get disconnected(): boolean {
    return this.state === 'empty' || this.state === 'failed';
  }

  private launch(): Launch {
    const launch = launchFor(this.options.target);
    return { ...launch, terminalEnv: { ...launch.terminalEnv, ...TERMINAL_ENV } };
  }

  /** A request does not wait for a lost link, or it would take effect long after the user gave up on it. */
  private async reach(start: OpenOptions['start']): Promise<Client> {
    await this.stateChanged.until(() => this.state !== 'dialling');
    if (this.disconnected && start) this.replaceClient({ redial: 'lost', start });
    if (this.state !== 'reconnecting' && this.state !== 'loggedOut') return this.client;
    throw new Failure('unreachable', `${this.label} cannot be reached just now`, 'try again when it is back');
  }

  private replaceClient(how: Partial<OpenOptions>): void {
    const before = this.client;
    this.dial(how);
    this.polling = false;
    void before.close();
    this.show('dialling');
  }

  private dial(how: Partial<OpenOptions>): void {
    const client: Client = openClient({
      ...this.options,
      prompts: this.questions.ask,
      keepBind: this.options.agent !== undefined,
      ...how,
      onState: (state) => client === this.client && this.onState(state),
      onNotice: (text) => this.events.emit('notice', `${this.label}: ${text}`),
      onMoved: () => this.events.emit('change'),
      onSshMessage: (line) => this.show(this.state, line),
    });
    this.client = client;
    this.relay = client.use(new DaemonRelay(this.options, () => this.agent?.answers ?? false));
    this.directory = client.use(new Directory(this.scope, (news) => client === this.client && this.onList(news)));
    this.laptop = new HostLaptop(client, this.options, {
      ...this.pages,
      notice: (text) => this.events.emit('notice', text),
      nameOf: (id) => this.sessions.find((session) => session.id === id)?.name ?? '',
      inUse: () => this.relay.inUse,
    });
  }

  private onState(state: ClientState): void {
    if (state.kind === 'live') {
      this.polling = false;
      this.poller.reset();
    }
    if (state.kind === 'closed' && state.failure) this.lose(state.failure);
    if (state.kind !== 'reconnecting') return;
    // A first login that was refused or cancelled is not asked for again until the user wants it.
    if (state.reason.code === 'denied' && !this.client.daemon) this.giveUp(state.reason);
    else this.show(state.reason.code === 'denied' ? 'loggedOut' : 'reconnecting', state.reason.message);
  }

  private onAgent(): void {
    this.relay.renewOffers();
    if (!this.agent?.answers) this.events.emit('notice', AGENT_GONE);
    this.events.emit('change');
  }

  private onList(news: AttentionNews | undefined): void {
    const { failure, list, rows } = this.directory;
    const gone = (news?.raised ?? []).flatMap(({ row }) => (row.fate === 'gone' ? goneView(row) : []));
    this.gone = [...this.gone, ...gone].slice(-GONE_LISTED_MAX);
    if (list) this.sessions = sessionViews(list, rows);
    if (failure) this.giveUp(failure);
    else this.show('live');
  }

  private giveUp(failure: Failure): void {
    void this.client.close();
    this.lose(failure);
  }

  private lose(failure: Failure): void {
    const noDaemon = hasTrait(failure, 'noDaemon');
    const before = this.sessions;
    this.poller.missed(failure.code, Date.now());
    this.sessions = (noDaemon && this.endedWithoutDaemon()) || before.filter(({ ended }) => ended);
    if (this.polling) {
      if (!isDeepStrictEqual(this.sessions, before)) this.events.emit('change');
    } else if (!noDaemon) {
      this.show('failed', failure.message);
    } else if (this.options.target.kind === 'ssh' && before.some(({ ended }) => !ended)) {
      // Only a daemon on that host can say how the sessions that were running have ended.
      this.replaceClient({ redial: 'always', start: 'saved' });
    } else {
      this.show('empty');
    }
  }

  /** Undefined where they are not known. A first dial over ssh starts a daemon if the host has any. */
  private endedWithoutDaemon(): SessionView[] | undefined {
    const { kind } = this.options.target;
    const ended = kind === 'local' ? this.saved.list() : kind === 'ssh' && !this.client.daemon ? [] : undefined;
    return ended && sessionViews({ sessions: [], ended });
  }

  private show(state: HostView['state'], detail = ''): void {
    this.state = state;
    this.detail = detail;
    this.stateChanged.notify();
    this.events.emit('change');
  }
}
