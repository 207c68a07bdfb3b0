// The daemons that tiles come from. All tiles of one daemon share one client, and so one link and one login.

import { type AgentChoice, hostDefaults, type PredictMode, type Settings } from '../../machine/settings';
import { ignoringErrors } from '../../protocol/failure';
import { formatTarget, type Target } from '../../protocol/target';
import { stripControls } from '../../protocol/text';
import type { Attachments } from '../core/attachment/attachments';
import { useAttachments } from '../core/attachment/node-attachments';
import type { Client } from '../core/client';
import { type OpenOptions, openClient } from '../core/connect';
import { type AttentionNews, Directory } from '../core/directory';
import type { HostPorts } from '../core/laptop/host-ports';
import { type Destination, daemonKey, resolveDestination } from '../core/route/destination';
import { OfferedSigning, type SigningChoices } from '../core/signing/offer';
import { HostOffer } from './host-offer';
import { LineEditor } from './line-editor';
import { PredictionPolicy } from './predict/policy';
import { HostWorkspaces } from './workspaces/host-workspaces';

export interface HostEvents {
  /** The host's client has been made, and has no link yet. */
  added(host: TileHost): void;
  changed(host: TileHost, news?: AttentionNews): void;
  /** The host's workspaces have changed. */
  rearranged(): void;
  notice(text: string): void;
  /** Whether any tile comes from this host. */
  isHeld(host: TileHost): boolean;
  /** Whether the host's session with this name is on the screen. */
  shows(host: TileHost, session: string): boolean;
}

/** Overrides for how a host is dialled. The defaults suit the wall. */
export type DialOptions = Pick<
  OpenOptions,
  'start' | 'readOnly' | 'redial' | 'firstPrompts' | 'onSshMessage' | 'earlyLogin'
>;

export class TileHost {
  readonly client: Client;
  readonly attachments: Attachments;
  readonly directory: Directory;
  readonly workspaces: HostWorkspaces;
  readonly offer: HostOffer;
  readonly signing: OfferedSigning;
  readonly prediction: PredictionPolicy;
  readonly target: Target;
  readonly label: string;
  /** The user gave --read-only. */
  readonly askedReadOnly: boolean;
  /** The picker has listed this host, which keeps its link open even without a tile. */
  listed = false;
  /** A session here has been refused the ssh agent, so advice that is given only once has been given. */
  refusedBefore = false;
  /** The last line of ssh's pending question. Earlier lines are in `sshMessages`. */
  question: LineEditor | undefined;
  /** What ssh has said during this dial. */
  sshMessages: string[] = [];
  /** Undefined until `openPorts`. */
  ports: HostPorts | undefined;

  constructor(
    /** As the user gave it, without defaults from the settings, so that the wall file does not record those. */
    readonly destination: Destination,
    readonly resolved: Destination,
    private readonly events: HostEvents,
    options: DialOptions & { predict: PredictMode; agent: AgentChoice; signing: SigningChoices },
  ) {
    const { target } = destination;
    this.prediction = new PredictionPolicy(options.predict);
    this.target = target;
    this.label = formatTarget(target);
    this.askedReadOnly = options.readOnly ?? false;
    this.client = openClient({
      ...resolved,
      redial: 'always',
      keepBind: !options.readOnly,
      largeFrames: true,
      ...options,
      prompts: (prompt, { secret, signal }) => this.ask(prompt, secret, signal),
      onSshMessage: (line) => {
        if (this.client.state.kind === 'dialling' && options.onSshMessage) options.onSshMessage(line);
        else this.showMessages([line]);
      },
      onNotice: (text) => events.notice(text),
      onState: () => this.showMessages([]),
      onRoundTrip: (ms) => this.prediction.measured(ms) && events.changed(this),
    });
    // The offer goes ahead of the attachments on each link, so that a new session's first program can use it.
    const inSight = (session: string) => events.shows(this, session);
    this.signing = this.client.useEarly(
      new OfferedSigning({ ...options.signing, host: this.label, notice: events.notice, inSight }),
    );
    this.attachments = useAttachments(this.client, target);
    const { notice, rearranged } = events;
    this.workspaces = this.client.use(new HostWorkspaces(this.client, { changed: rearranged, notice }));
    this.offer = new HostOffer(this, options.agent, { changed: () => events.changed(this), notice });
    this.directory = this.client.use(new Directory('brief', (news) => events.changed(this, news)));
    events.added(this);
  }

  get live(): boolean {
    return this.client.state.kind === 'live';
  }

  nameOf(session: string): string {
    return this.workspaces.nameOf(session);
  }

  async openPorts(): Promise<HostPorts> {
    const { HostPorts } = await import('../core/laptop/host-ports');
    this.ports ??= new HostPorts(this.client, this.resolved, this.events.notice);
    return this.ports;
  }

  private showMessages(lines: string[]): void {
    this.sshMessages = lines.map(stripControls);
    this.events.changed(this);
  }

  private ask(prompt: string, secret: boolean, signal: AbortSignal): Promise<string | undefined> {
    const lines = prompt.trimEnd().split('\n');
    return new Promise((resolve) => {
      const close = (answer?: string) => {
        resolve(answer);
        if (this.question !== question) return;
        this.question = undefined;
        this.showMessages([]);
      };
      const question = new LineEditor(`${stripControls(lines.pop() ?? '')} `, close, secret);
      this.question = question;
      this.showMessages(lines);
      signal.addEventListener('abort', () => {
        // Keep a half-answered question open, or the rest of the password would go to the shell.
        if (question.text === '') close();
      });
    });
  }
}

export class TileHosts {
  private readonly byPlace = new Map<string, TileHost>();
  /** What `-A` or `-a` has said for a daemon. It holds for every later link to that daemon too. */
  private readonly agentFlags = new Map<string, boolean>();

  constructor(
    private readonly settings: Settings,
    private readonly events: HostEvents,
  ) {}

  /** The hosts whose clients are open. */
  get all(): TileHost[] {
    return [...this.byPlace.values()].filter(({ client }) => client.state.kind !== 'closed');
  }

  resolve(destination: Destination): Destination {
    return resolveDestination(destination, this.settings);
  }

  /** Identifies the daemon. Undefined for an invalid destination, which a line of the wall file may be. */
  keyOf(destination: Destination): string | undefined {
    return ignoringErrors(() => daemonKey(this.resolve(destination)));
  }

  find(destination: Destination): TileHost | undefined {
    const host = this.byPlace.get(daemonKey(this.resolve(destination)));
    return host?.client.state.kind === 'closed' ? undefined : host;
  }

  /** Call it before the daemon is reached. */
  setAgentFlag(destination: Destination, offers: boolean): void {
    this.agentFlags.set(daemonKey(this.resolve(destination)), offers);
  }

  /** Dials the daemon, unless there is a client for it already. */
  reach(destination: Destination, options: DialOptions = {}): TileHost {
    const resolved = this.resolve(destination);
    const { predict, agent: setting, gpg, credentials } = hostDefaults(this.settings, destination.target);
    const flag = this.agentFlags.get(daemonKey(resolved));
    const agent = flag === undefined ? setting : flag && (setting || true);
    const host =
      this.find(destination) ??
      new TileHost({ ...destination, sock: resolved.sock }, resolved, this.events, {
        ...options,
        predict,
        agent,
        signing: { gpg, credentials },
      });
    this.byPlace.set(daemonKey(resolved), host);
    return host;
  }

  /** Like `reach`, but replaces a dial that the picker began, since that dial can neither prompt nor start a daemon. */
  reachToWork(destination: Destination, options: DialOptions): TileHost {
    const known = this.find(destination);
    if (known?.listed && !known.live && !this.events.isHeld(known)) void known.client.close();
    return this.reach(destination, options);
  }

  /**
   * Closes the clients that have no tile. A host that the picker has listed is closed only when its link is lost, since
   * nobody would see the login prompt of a redial.
   */
  closeUnused(): void {
    for (const host of this.all) {
      const { state } = host.client;
      const lost = state.kind === 'reconnecting' && !state.expected;
      if (!this.events.isHeld(host) && (!host.listed || lost)) void host.client.close();
    }
  }

  async closeAll(): Promise<void> {
    await Promise.all(this.all.flatMap(({ client, ports }) => [client.close(), ports?.memory.written()]));
  }
}
