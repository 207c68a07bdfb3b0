// A daemon's ended sessions, whether or not it runs.
import { listWithoutDaemon } from '../../machine/saved/records';
import { socketPath } from '../../machine/socket';
import { hasTrait } from '../../protocol/failure';
import type { ENDED, Result } from '../../protocol/requests';
import type { Destination } from './route/destination';

export type EndedList = Result<typeof ENDED>;

/**
 * Whether to start a daemon for it. This machine's records are read directly. A host's are read by a daemon that is
 * started if there are any, and that exits when the link closes.
 */
export function startForEnded({ target }: Destination): false | 'saved' {
  return target.kind === 'local' ? false : 'saved';
}

/** The list for a request that has failed because there is no daemon. */
export function endedWithoutDaemon(error: unknown, { target, sock }: Destination): EndedList {
  if (!hasTrait(error, 'noDaemon')) throw error;
  if (target.kind !== 'local') return { ended: [], damaged: [] };
  return listWithoutDaemon(socketPath(sock));
}
