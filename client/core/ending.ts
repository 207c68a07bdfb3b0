// What the end of an attachment means, and the words for it.

import { hasTrait } from '../../protocol/failure';
import type { Ending } from './attachment';

/** What happened to a session, as it follows the session's name. */
export function describeExit(status: number | null): string {
  if (status === null) return 'ended, and its exit status is unknown';
  return status === 0 ? 'ended' : `ended with status ${status}`;
}

/** The session is known to be no more, as opposed to out of reach. */
export function isGone(ending: Ending): boolean {
  return 'status' in ending || hasTrait(ending.failure, 'sessionGone');
}
