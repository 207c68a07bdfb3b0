// Keeps the state of one forward's listener, and tells the user about it without saying the same thing over and over.

import type { Endpoint } from '../../../protocol/endpoint';
import { type Forward, formatEndpoint } from '../../../protocol/forwarding';
import { stripControls, withoutRepeats } from '../../../protocol/text';
import { Condition } from '../../../protocol/wait';

/** One line about failed connections covers this long, since a browser makes dozens at once. */
export const QUIET_MS = 30_000;

/** `shared`: another client has the same listener, and this one takes it over when that client leaves. */
export type ListenerState = 'opening' | 'open' | 'shared' | 'failed';

/** Which states of the listener get a notice. With `none`, the caller reports them. */
export type Reporting = 'all' | 'failures' | 'none';

export class Reporter {
  state: ListenerState = 'opening';
  private problem: string | undefined;
  private readonly settled = new Condition();
  /** Reports the listener's state, unless that is unchanged, as after most redials. */
  private readonly listener = withoutRepeats((text) => this.tell(text));
  private quietUntil = 0;

  constructor(
    private readonly forward: Forward,
    private readonly notify: (text: string) => void,
    private readonly reporting: Reporting,
  ) {}

  /** Resolves after the first attempt to listen, with the reason if that has failed. */
  async outcome(): Promise<string | undefined> {
    await this.settled.until(() => this.state !== 'opening');
    return this.problem;
  }

  /** `chosen` means that the daemon picked the port, so the user has to be told it. */
  listening(at: Endpoint, chosen = false): void {
    this.enter('open');
    if (this.reporting === 'all' || chosen) this.listener(`listening on ${formatEndpoint(at)}`);
  }

  shared(): void {
    this.enter('shared');
    if (this.reporting === 'all') this.listener('another client has it, and this one takes over when that leaves');
  }

  listenFailed(reason: string): void {
    this.enter('failed', reason);
    if (this.reporting !== 'none') this.listener(reason);
  }

  /** A SOCKS client reports its own failures, and a browser has many. */
  connectionFailed(reason: string, now = performance.now()): void {
    const { flag, to } = this.forward;
    if (now < this.quietUntil || !to) return;
    this.quietUntil = now + QUIET_MS;
    const where = flag === 'L' ? "from the daemon's machine" : 'from this machine';
    this.tell(`cannot connect to ${formatEndpoint(to)} (${reason}); check that it can be reached ${where}`);
  }

  private enter(state: ListenerState, problem?: string): void {
    this.state = state;
    this.problem = problem;
    this.settled.notify();
  }

  private tell(text: string): void {
    this.notify(stripControls(`-${this.forward.flag} ${this.forward.spec}: ${text}`));
  }
}
