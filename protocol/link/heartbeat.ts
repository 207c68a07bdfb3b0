// Decides when a quiet link needs a ping, and when it is dead.
import { CLIENT_SILENCE_MS, HEARTBEAT_MS } from '../limits';

export const TICK_MS = 500;

/** A tick this late means that the machine slept, or the process was stopped. */
export const SLEEP_MS = 4000;

export type Verdict = 'fine' | 'ping' | 'dead';

export class Heartbeat {
  private received = 0;
  private quietMs = 0;
  /** How much longer an unanswered ping may take. */
  private graceMs: number | undefined;

  /** Time is counted in ticks, so a client that was blocked on its terminal does not blame the link. */
  tick(received: number, slept: boolean): Verdict {
    if (received !== this.received) {
      this.received = received;
      this.quietMs = 0;
      this.graceMs = undefined;
    }
    this.quietMs += TICK_MS;
    // After a sleep the link has almost surely gone, so it gets only two ticks to answer.
    if (slept) return this.ping(2 * TICK_MS);
    if (this.graceMs === undefined) return this.quietMs >= HEARTBEAT_MS ? this.ping(CLIENT_SILENCE_MS) : 'fine';
    this.graceMs -= TICK_MS;
    return this.graceMs > 0 ? 'fine' : 'dead';
  }

  private ping(graceMs: number): Verdict {
    this.graceMs = graceMs;
    return 'ping';
  }
}
