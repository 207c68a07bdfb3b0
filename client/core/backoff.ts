// Decides whether a lost link is dialled again, and how soon.
import type { Failure } from '../../protocol/failure';

/** Short, since a dial is cheap and someone is waiting. */
const DELAY_MAX_MS = 1000;

const PASSING = ['lost', 'silent', 'upgrading', 'unreachable', 'denied'];

/** Undefined for a failure that trying again cannot mend, and Infinity where the user must ask. `attempt` counts from 0. */
export function redialDelay(failure: Failure, attempt: number): number | undefined {
  if (!PASSING.includes(failure.code)) return undefined;
  // Unattended logins would keep a security key blinking, and enough failed ones get an address banned.
  if (failure.code === 'denied') return Number.POSITIVE_INFINITY;
  return attempt === 0 ? 0 : Math.min(25 * 2 ** attempt, DELAY_MAX_MS);
}
