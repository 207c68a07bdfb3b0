// One target of the hub: a client of its daemon, its state, and what the page can ask of it.
import type { EventEmitter } from 'node:events';
import { VERSION } from '../../../machine/installation';
import { asFailure, Failure, hasTrait, ignoringErrors } from '../../../protocol/failure';
import type { Size } from '../../../protocol/fields';
import { CREATE, FORGET, KILL, RENAME, RESTORE, WATCH } from '../../../protocol/requests';
import { CAPTURE_ENDED } from '../../../protocol/script';
import type { Launch, SessionInfo } from '../../../protocol/session';
import { formatTarget } from '../../../protocol/target';
import { checkSessionName, stripControls } from '../../../protocol/text';
import { Condition } from '../../../protocol/wait';
import type { Client, ClientState } from '../../core/client';
import { type OpenOptions, openClient } from '../../core/connect';
import type { Destination } from '../../core/destination';
import { endedWithoutDaemon, startForEnded } from '../../core/ended';
import { launchFor } from '../../core/environment';
import type { HostView } from '../messages';
import { DaemonPoller } from './daemon-poller';
import { RecentEndings } from './endings';
import { HostSessions } from './host-sessions';
import { Questions } from './questions';
import { DaemonRelay, type RelayOptions } from './relay';

/** A session made here runs in the page's terminal, and not in the one that runs the hub. */
const TERMINAL_ENV = {
  TERM: 'xterm-256color',
  COLORTERM: 'truecolor',
  TERM_PROGRAM: 'muxweb',
  TERM_PROGRAM_VERSION: VERSION,
};

export interface HostOptions extends Destination, RelayOptions {}

export type HostEvents = EventEmitter<{ change: []; notice: [text: string] }>;

/** The advice of a failure is written for `mux`. The page has a button for a login, and `muxweb` lacks two flags. */
function describeForPage({ code, summary, message }: Failure): string {
  if (code === 'denied' && message.includes('run mux again')) return summary;
  return message.replace('use --transport ssh', 'set `transport: ssh`').replace('--muxd', 'the setting `muxd`');
}

export class HubHost {
  client!: Client;
  /** Carries the pages' attachments over that client. */
  relay!: DaemonRelay;
  readonly questions = new Questions(() => this.events.emit('change'));
  private readonly endings = new RecentEndings();
  private readonly label: string;
  private readonly poller: DaemonPoller;
  private state: HostView['state'] = 'dialling';
  private detail = '';
  private readonly sessions = new HostSessions(() => this.events.emit('change'));
  /** The client is only polling for a daemon. Until it finds one, the host's state stays as it was. */
  private polling = false;
  private readonly stateChanged = new Condition();

  constructor(
    private readonly options: HostOptions,
    private readonly events: HostEvents,
  ) {
    this.label = formatTarget(options.target);
    this.poller = new DaemonPoller(options.target);
    this.dial({ redial: 'always', start: startForEnded(options) });
  }

  view(): HostView {
    const { label, state, questions, sessions } = this;
    const detail = state === 'live' ? (this.client.transport ?? '') : stripControls(this.detail);
    const offers = this.options.agent !== undefined;
    return { label, state, detail, offers, question: questions.open, sessions: sessions.views() };
  }

  /** Called while someone has the page in view. */
  poll(now: number): void {
    if (this.client.state.kind === 'live')
      void this.client.live().then(({ caller }) => this.sessions.refreshIfDue(caller));
    if (this.state !== 'empty' || this.client.state.kind !== 'closed' || !this.poller.isDue(now)) return;
    this.dial({ redial: 'lost', firstPrompts: 'none' });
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
    if (!this.sessions.hasEnded(id)) return void (await (await this.reach(false)).call(KILL, { session: id }));
    const client = await this.reach('saved');
    await client.call(FORGET, { session: id });
    await this.sessions.fetchEnded((await client.live()).caller);
  }

  /** Resolves with the new session's id. */
  async restart(id: string): Promise<string> {
    const { restored } = await (await this.reach('saved')).call(RESTORE, { session: id, launch: this.launch() });
    return restored[0]?.id ?? id;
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
    this.relay = client.use(new DaemonRelay(this.options, this.endings));
  }

  private onState(state: ClientState): void {
    if (state.kind === 'live') void this.watch();
    if (state.kind === 'closed' && state.failure) this.lose(state.failure);
    if (state.kind !== 'reconnecting') return;
    // A first login that was refused or cancelled is not asked for again until the user wants it.
    if (state.reason.code === 'denied' && !this.client.daemon) this.giveUp(state.reason);
    else this.show(state.reason.code === 'denied' ? 'loggedOut' : 'reconnecting', describeForPage(state.reason));
  }

  private async watch(): Promise<void> {
    this.polling = false;
    this.poller.reset();
    const { caller, link } = await this.client.live();
    const onEvent = ({ sessions }: { sessions: SessionInfo[] }) => {
      this.sessions.setLive(sessions, caller);
      this.show('live');
    };
    void this.sessions.fetchEnded(caller);
    // Where the link has ended, the client's state says what happens next.
    await caller.call(WATCH, {}, { onEvent }).catch((error) => link.closed || this.giveUp(asFailure(error)));
  }

  private giveUp(failure: Failure): void {
    void this.client.close();
    this.lose(failure);
  }

  private lose(failure: Failure): void {
    this.poller.missed(failure.code, Date.now());
    if (this.polling) return;
    this.sessions.setLive([]);
    // This machine's are read from disk. A far host's stay as they were last listed.
    const onDisk =
      this.options.target.kind === 'local' && ignoringErrors(() => endedWithoutDaemon(failure, this.options));
    if (onDisk) this.sessions.setEnded(onDisk.ended);
    if (hasTrait(failure, 'noDaemon')) this.show('empty');
    else this.show('failed', describeForPage(failure));
  }

  private show(state: HostView['state'], detail = ''): void {
    this.state = state;
    this.detail = detail;
    this.stateChanged.notify();
    this.events.emit('change');
  }
}
