// Decides whether a lost link is dialled again, and how soon.
import { type Failure, hasTrait } from '../../../protocol/failure';

/** Short, since a dial is cheap and someone is waiting. */
const DELAY_MAX_MS = 1000;

/** Each try at a blocked direct link costs a login, and perhaps the touch of a key. */
export const NO_DIRECT_DELAY_MS = 30_000;

/** Undefined for a failure that trying again cannot fix, and Infinity where the user must ask. `attempt` counts from 0. */
export function redialDelay(failure: Failure, attempt: number): number | undefined {
  if (!hasTrait(failure, 'redial')) return undefined;
  // Unattended logins would keep a security key blinking, and enough failed ones get an address banned.
  if (failure.code === 'denied') return Infinity;
  if (failure.code === 'no_direct') return NO_DIRECT_DELAY_MS;
  return attempt === 0 ? 0 : Math.min(25 * 2 ** attempt, DELAY_MAX_MS);
}

/** Why a client is waiting to dial again, and what the user can do. */
export function describeWait(reason: Failure): string {
  return reason.code === 'denied' ? `${reason.summary}; press a key to try again` : reason.message;
}
