// The daemons that tiles come from. All tiles of one share its client, and so its link and its login.
import { hostDefaults, type PredictMode, type Settings } from '../../machine/settings';
import type { Attention, AttentionReport } from '../../protocol/attention';
import { ignoringErrors } from '../../protocol/failure';
import { formatTarget, type Target } from '../../protocol/target';
import { stripControls } from '../../protocol/text';
import type { Attachments } from '../core/attachments';
import { AttentionWatch } from '../core/attention';
import type { Client } from '../core/client';
import { type OpenOptions, openClient } from '../core/connect';
import { type Destination, daemonKey, resolveDestination } from '../core/destination';
import { useAttachments } from '../core/node-attachments';
import type { Ports } from '../core/ports';
import { LineEditor } from './line-editor';
import { PredictionPolicy } from './predict/policy';
import { HostSplits } from './splits/host-splits';

export interface HostEvents {
  changed(host: TileHost): void;
  notice(text: string): void;
  attention: {
    found(host: TileHost, reports: AttentionReport[]): void;
    raised(host: TileHost, report: AttentionReport, attention: Attention): void;
    cleared(id: string): void;
  };
  /** Whether any tile comes from it. */
  isHeld(host: TileHost): boolean;
}

/** How the first link is made, where that is not as for the wall. */
export type DialOptions = Pick<OpenOptions, 'start' | 'readOnly' | 'redial' | 'firstPrompts' | 'onSshMessage'>;

export class TileHost {
  readonly client: Client;
  readonly attachments: Attachments;
  readonly attention: AttentionWatch;
  readonly splits: HostSplits;
  readonly prediction: PredictionPolicy;
  readonly target: Target;
  readonly label: string;
  /** The user gave --read-only. */
  readonly askedReadOnly: boolean;
  /** The picker has listed it, so it stays linked with no tile, for as long as its link lasts. */
  listed = false;
  /** What ssh is asking. The lines of its text before the last are in `sshMessages`. */
  question: LineEditor | undefined;
  /** What ssh has said during this dial. */
  sshMessages: string[] = [];
  /** Undefined until a port is forwarded. */
  ports: Ports | undefined;

  constructor(
    /** As the user gave it, so that the wall file does not freeze today's settings. */
    readonly destination: Destination,
    readonly resolved: Destination,
    private readonly events: HostEvents,
    options: DialOptions & { predict: PredictMode },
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
    this.attachments = useAttachments(this.client, target);
    this.splits = new HostSplits(this.client, { changed: () => events.changed(this), notice: events.notice });
    const { attention } = events;
    this.attention = this.client.use(
      new AttentionWatch({
        found: (reports) => attention.found(this, reports),
        raised: (report, raised) => attention.raised(this, report, raised),
        cleared: (id) => attention.cleared(id),
      }),
    );
  }

  get live(): boolean {
    return this.client.state.kind === 'live';
  }

  async openPorts(): Promise<Ports> {
    const { Ports } = await import('../core/ports');
    this.ports ??= this.client.use(new Ports(this.target, this.events.notice));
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
        // The rest of a half-typed password must not go to the shell, so that question stays until it is ended.
        if (question.text === '') close();
      });
    });
  }
}

export class TileHosts {
  private readonly byPlace = new Map<string, TileHost>();

  constructor(
    private readonly settings: Settings,
    private readonly events: HostEvents,
  ) {}

  /** Those whose clients are open. */
  get all(): TileHost[] {
    return [...this.byPlace.values()].filter(({ client }) => client.state.kind !== 'closed');
  }

  resolve(destination: Destination): Destination {
    return resolveDestination(destination, this.settings);
  }

  /** Undefined where it is wrong usage, as a line of the wall file may be. */
  keyOf(destination: Destination): string | undefined {
    return ignoringErrors(() => daemonKey(this.resolve(destination)));
  }

  find(destination: Destination): TileHost | undefined {
    const host = this.byPlace.get(daemonKey(this.resolve(destination)));
    return host?.client.state.kind === 'closed' ? undefined : host;
  }

  /** Dials the daemon, unless there is a client for it already. */
  reach(destination: Destination, options: DialOptions = {}): TileHost {
    const resolved = this.resolve(destination);
    const { predict } = hostDefaults(this.settings, destination.target);
    const host =
      this.find(destination) ??
      new TileHost({ ...destination, sock: resolved.sock }, resolved, this.events, { ...options, predict });
    this.byPlace.set(daemonKey(resolved), host);
    return host;
  }

  /** As `reach`, for a tile. A dial that only the picker has begun may neither ask nor start a daemon, and is replaced. */
  reachToWork(destination: Destination, options: DialOptions): TileHost {
    const known = this.find(destination);
    if (known?.listed && !known.live && !this.events.isHeld(known)) void known.client.close();
    return this.reach(destination, options);
  }

  /** Closes the clients that have no tile. One that is listed goes only when its link does: nobody could answer a login. */
  closeUnused(): void {
    for (const host of this.all) {
      const { state } = host.client;
      const lost = state.kind === 'reconnecting' && !state.expected;
      if (!this.events.isHeld(host) && (!host.listed || lost)) void host.client.close();
    }
  }

  async closeAll(): Promise<void> {
    await Promise.all(this.all.map(({ client }) => client.close()));
  }
}
