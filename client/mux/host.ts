// The daemons that tiles come from. All tiles of one share its client, and so its link and its login.
import type { Settings } from '../../machine/settings';
import { formatTarget } from '../../protocol/target';
import { stripControls } from '../../protocol/text';
import { Client, type ClientOptions } from '../core/client';
import { type Destination, resolveDestination } from '../core/destination';
import { LineEditor } from './line-editor';

export interface HostEvents {
  changed(host: Host): void;
  notice(text: string): void;
}

/** How the first link is made, where that is not as for the wall. */
export type Approach = Pick<
  ClientOptions,
  'start' | 'readOnly' | 'redial' | 'forwards' | 'firstPrompts' | 'onSshMessage'
>;

export class Host {
  readonly client: Client;
  readonly label: string;
  /** What ssh is asking. The lines of its text before the last are in `remarks`. */
  question: LineEditor | undefined;
  /** What ssh has said during this dial. */
  remarks: string[] = [];

  constructor(
    /** As the user gave it, so that the wall file does not freeze today's settings. */
    readonly destination: Destination,
    resolved: Destination,
    private readonly events: HostEvents,
    approach: Approach,
  ) {
    this.label = formatTarget(destination.target);
    this.client = new Client({
      ...resolved,
      redial: 'always',
      ...approach,
      prompts: (prompt, { secret, signal }) => this.ask(prompt, secret, signal),
      onSshMessage: (line) => {
        if (this.client.state.kind === 'dialling' && approach.onSshMessage) approach.onSshMessage(line);
        else this.remark([line]);
      },
      onNotice: (text) => events.notice(text),
      onState: () => this.remark([]),
    });
  }

  get live(): boolean {
    return this.client.state.kind === 'live';
  }

  private remark(lines: string[]): void {
    this.remarks = lines.map(stripControls);
    this.events.changed(this);
  }

  private ask(prompt: string, secret: boolean, signal: AbortSignal): Promise<string | undefined> {
    const lines = prompt.trimEnd().split('\n');
    return new Promise((resolve) => {
      const close = (answer?: string) => {
        resolve(answer);
        if (this.question !== question) return;
        this.question = undefined;
        this.remark([]);
      };
      const question = new LineEditor(`${stripControls(lines.pop() ?? '')} `, close, secret);
      this.question = question;
      this.remark(lines);
      signal.addEventListener('abort', () => {
        // The rest of a half-typed password must not go to the shell, so that question stays until it is ended.
        if (question.text === '') close();
      });
    });
  }
}

export class Hosts {
  private readonly byPlace = new Map<string, Host>();

  constructor(
    private readonly settings: Settings,
    private readonly events: HostEvents,
  ) {}

  /** Dials the daemon, unless there is a client for it already. */
  reach(destination: Destination, approach: Approach = {}): Host {
    const resolved = resolveDestination(destination, this.settings);
    const place = `${formatTarget(resolved.target)} ${resolved.sock ?? ''}`;
    let host = this.byPlace.get(place);
    if (!host || host.client.state.kind === 'closed') {
      host = new Host({ ...destination, sock: resolved.sock }, resolved, this.events, approach);
      this.byPlace.set(place, host);
    }
    return host;
  }

  /** Closes every client but those of these hosts. */
  async keepOnly(wanted: ReadonlySet<Host>): Promise<void> {
    const spare = [...this.byPlace].filter(([, host]) => !wanted.has(host));
    for (const [place] of spare) this.byPlace.delete(place);
    await Promise.all(spare.map(([, host]) => host.client.close()));
  }
}
