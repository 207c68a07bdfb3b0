// Tells the user about one forward, without saying the same thing over and over.
import { type Forward, formatEndpoint } from '../../../protocol/forwarding';
import type { Endpoint } from '../../../protocol/messages';
import { stripControls } from '../../../protocol/text';

/** One line about failed connections covers this long, since a browser makes dozens at once. */
export const QUIET_MS = 30_000;

export class Reporter {
  /** Its listener is bound. */
  open = false;
  private lastText: string | undefined;
  private quietUntil = 0;

  constructor(
    private readonly forward: Forward,
    private readonly notify: (text: string) => void,
    private readonly announce: boolean,
  ) {}

  /** `chosen`: the daemon picked the port, so the user does not know it. */
  listening(at: Endpoint, chosen = false): void {
    this.open = true;
    if (this.announce || chosen) this.listener(`listening on ${formatEndpoint(at)}`);
  }

  listenFailed(reason: string): void {
    this.open = false;
    this.listener(reason);
  }

  /** Reports the listener's state, unless that is unchanged, as after most redials. */
  private listener(text: string): void {
    if (text !== this.lastText) this.tell(text);
    this.lastText = text;
  }

  connectionFailed(reason: string, now = performance.now()): void {
    if (now < this.quietUntil) return;
    this.quietUntil = now + QUIET_MS;
    const { flag, to } = this.forward;
    const where = flag === 'L' ? "from the daemon's machine" : 'from this machine';
    this.tell(`cannot connect to ${formatEndpoint(to)} (${reason}); check that it can be reached ${where}`);
  }

  private tell(text: string): void {
    this.notify(stripControls(`-${this.forward.flag} ${this.forward.spec}: ${text}`));
  }
}
