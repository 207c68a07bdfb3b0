// Decides when to poll a host where no daemon runs.

import type { FailureCode } from '../../../protocol/failure';
import type { Target } from '../../../protocol/target';

/** Polling a far host takes a login, so the interval is long and doubles. Polling this machine is one `stat`. */
const LOGIN_WAIT_MIN_MS = 15_000;
const LOGIN_WAIT_MAX_MS = 600_000;

export class DaemonPoller {
  private misses = 0;
  private dueAt = 0;

  constructor(private readonly target: Target) {}

  isDue(now: number): boolean {
    return now >= this.dueAt;
  }

  /** `code` says why there is no daemon. Refused logins get an address banned, so one ends the polling. */
  missed(code: FailureCode, now: number): void {
    if (this.target.kind === 'local') return;
    const wait = Math.min(LOGIN_WAIT_MIN_MS * 2 ** this.misses++, LOGIN_WAIT_MAX_MS);
    this.dueAt = code === 'denied' ? Infinity : now + wait;
  }

  reset(): void {
    this.misses = this.dueAt = 0;
  }
}
