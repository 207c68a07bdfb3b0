// The daemons that tiles come from. All tiles of one share its client, and so its link and its login.
import type { Settings } from '../../machine/settings';
import { formatTarget, type Target } from '../../protocol/target';
import { stripControls } from '../../protocol/text';
import type { Attachments } from '../core/attachments';
import type { Client } from '../core/client';
import { type OpenOptions, openClient } from '../core/connect';
import { type Destination, resolveDestination } from '../core/destination';
import { useAttachments } from '../core/node-attachments';
import type { Ports } from '../core/ports';
import { LineEditor } from './line-editor';

export interface HostEvents {
  changed(host: TileHost): void;
  notice(text: string): void;
}

/** How the first link is made, where that is not as for the wall. */
export type DialOptions = Pick<OpenOptions, 'start' | 'readOnly' | 'redial' | 'firstPrompts' | 'onSshMessage'>;

export class TileHost {
  readonly client: Client;
  readonly attachments: Attachments;
  readonly target: Target;
  readonly label: string;
  /** What ssh is asking. The lines of its text before the last are in `sshMessages`. */
  question: LineEditor | undefined;
  /** What ssh has said during this dial. */
  sshMessages: string[] = [];
  /** Undefined until a port is forwarded. */
  ports: Ports | undefined;

  constructor(
    /** As the user gave it, so that the wall file does not freeze today's settings. */
    readonly destination: Destination,
    resolved: Destination,
    private readonly events: HostEvents,
    options: DialOptions,
  ) {
    const { target } = destination;
    this.target = target;
    this.label = formatTarget(target);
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
    });
    this.attachments = useAttachments(this.client, target);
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

  /** Dials the daemon, unless there is a client for it already. */
  reach(destination: Destination, options: DialOptions = {}): TileHost {
    const resolved = resolveDestination(destination, this.settings);
    const place = `${formatTarget(resolved.target)} ${resolved.sock ?? ''}`;
    let host = this.byPlace.get(place);
    if (!host || host.client.state.kind === 'closed') {
      host = new TileHost({ ...destination, sock: resolved.sock }, resolved, this.events, options);
      this.byPlace.set(place, host);
    }
    return host;
  }

  /** Closes every client but those of these hosts. */
  async keepOnly(wanted: ReadonlySet<TileHost>): Promise<void> {
    const spare = [...this.byPlace].filter(([, host]) => !wanted.has(host));
    for (const [place] of spare) this.byPlace.delete(place);
    await Promise.all(spare.map(([, host]) => host.client.close()));
  }
}
