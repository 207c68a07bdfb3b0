// One target of the hub: a client of its daemon, and the list of its sessions, kept current.
import type { EventEmitter } from 'node:events';
import { VERSION } from '../../../machine/installation';
import { asFailure, Failure, hasTrait } from '../../../protocol/failure';
import type { Size } from '../../../protocol/fields';
import { CREATE, KILL, WATCH } from '../../../protocol/requests';
import type { SessionInfo } from '../../../protocol/session';
import { formatTarget } from '../../../protocol/target';
import { checkSessionName, stripControls } from '../../../protocol/text';
import { Condition } from '../../../protocol/wait';
import { describeWait } from '../../core/backoff';
import type { Client, ClientState } from '../../core/client';
import { type OpenOptions, openClient } from '../../core/connect';
import type { Destination } from '../../core/destination';
import { launchFor } from '../../core/environment';
import type { HostView, SessionView } from '../messages';
import { DaemonPoller } from './daemon-poller';
import { RecentEndings } from './endings';
import { Questions } from './questions';
import { DaemonRelay, type RelayOptions } from './relay';

/** A session made here runs in the page's terminal, and not in the one that runs the hub. */
const TERMINAL_ENV = {
  TERM: 'xterm-256color',
  COLORTERM: 'truecolor',
  TERM_PROGRAM: 'muxweb',
  TERM_PROGRAM_VERSION: VERSION,
};

/** More of a title than a wide window shows. */
const TITLE_MAX = 256;

export interface HostOptions extends Destination, RelayOptions {}

export type HostEvents = EventEmitter<{ change: []; notice: [text: string] }>;

function viewOf({ id, name, title, command, cols, rows, signer }: SessionInfo): SessionView {
  const shown = stripControls((title || command.join(' ')).slice(0, TITLE_MAX));
  return { id, name: stripControls(name), title: shown, cols, rows, signer: signer?.label };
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
  private sessions: SessionInfo[] = [];
  /** The client is only polling for a daemon. Until it finds one, the host's state stays as it was. */
  private polling = false;
  private readonly stateChanged = new Condition();

  constructor(
    private readonly options: HostOptions,
    private readonly events: HostEvents,
  ) {
    this.label = formatTarget(options.target);
    this.poller = new DaemonPoller(options.target);
    this.dial({ redial: 'always' });
  }

  view(): HostView {
    const { label, state, questions, sessions } = this;
    const detail = state === 'live' ? (this.client.transport ?? '') : stripControls(this.detail);
    const offers = this.options.agent !== undefined;
    return { label, state, detail, offers, question: questions.open, sessions: sessions.map(viewOf) };
  }

  /** Called while someone has the page in view. */
  lookForDaemon(now: number): void {
    if (this.state !== 'empty' || this.client.state.kind !== 'closed' || !this.poller.isDue(now)) return;
    this.dial({ redial: 'lost', firstPrompts: 'none' });
    this.polling = true;
  }

  retry(): void {
    if (this.disconnected) this.replaceClient({ redial: 'always' });
    else this.client.retry();
  }

  /** Resolves with the new session's id. */
  async create(name: string | undefined, size: Size): Promise<string> {
    const checked = name === undefined ? undefined : checkSessionName(name);
    await this.stateChanged.until(() => this.state !== 'dialling');
    if (this.disconnected) this.replaceClient({ redial: 'lost', start: true });
    const launch = launchFor(this.options.target);
    launch.terminalEnv = { ...launch.terminalEnv, ...TERMINAL_ENV };
    return (await this.reachable().call(CREATE, { name: checked, launch, size })).id;
  }

  async end(id: string): Promise<void> {
    await this.reachable().call(KILL, { session: id });
  }

  private get disconnected(): boolean {
    return this.state === 'empty' || this.state === 'failed';
  }

  /** A request does not wait for a lost link, or it would take effect long after the user gave up on it. */
  private reachable(): Client {
    if (this.state !== 'reconnecting') return this.client;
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
    else this.show('reconnecting', describeWait(state.reason));
  }

  private async watch(): Promise<void> {
    this.polling = false;
    this.poller.reset();
    const onEvent = ({ sessions }: { sessions: SessionInfo[] }) => {
      this.sessions = sessions;
      this.show('live');
    };
    const { caller, link } = await this.client.live();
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
    this.sessions = [];
    if (hasTrait(failure, 'noDaemon')) this.show('empty');
    else this.show('failed', failure.message);
  }

  private show(state: HostView['state'], detail = ''): void {
    this.state = state;
    this.detail = detail;
    this.stateChanged.notify();
    this.events.emit('change');
  }
}
