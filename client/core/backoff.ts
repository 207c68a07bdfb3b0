// Decides whether a lost link is dialled again, and how soon.
import type { Failure } from '../../protocol/failure';

/** Short, since a dial is cheap and someone is waiting. */
const DELAY_MAX_MS = 1000;

/** Repeated failed logins get an address banned. A keystroke tries again sooner. */
const DENIED_DELAY_MS = 60_000;

const PASSING = ['lost', 'silent', 'upgrading', 'unreachable', 'denied'];

/** Undefined for a failure that trying again cannot mend. `attempt` counts from 0. */
export function redialDelay(failure: Failure, attempt: number): number | undefined {
  if (!PASSING.includes(failure.code)) return undefined;
  if (failure.code === 'denied') return DENIED_DELAY_MS;
  return attempt === 0 ? 0 : Math.min(25 * 2 ** attempt, DELAY_MAX_MS);
}
