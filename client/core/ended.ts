// A daemon's ended sessions, whether or not it runs.
import { describeRecord, ENDED_AGE_MAX_MS, readRecords, savesFolder } from '../../machine/session-records';
import { socketPath } from '../../machine/socket';
import { hasCode, hasTrait } from '../../protocol/failure';
import type { ENDED, Result } from '../../protocol/requests';
import type { Destination } from './destination';

export type EndedList = Result<typeof ENDED>;

/**
 * Whether to start a daemon for it. This machine's records are read directly. A host's are read by a daemon that is
 * started if there are any, and that exits when the link closes.
 */
export function startForEnded({ target }: Destination): false | 'saved' {
  return target.kind === 'local' ? false : 'saved';
}

/** The list for a request that has failed because there is no daemon, or only one that saves nothing. */
export function endedWithoutDaemon(error: unknown, { target, sock }: Destination): EndedList {
  // A daemon up to 0.3.0 refuses a read-only link any request that it does not know.
  const tooOld = hasCode(error, 'unsupported', 'read_only');
  if (!tooOld && !hasTrait(error, 'noDaemon')) throw error;
  if (tooOld || target.kind !== 'local') return { ended: [], damaged: [] };
  const { records, damaged } = readRecords(savesFolder(socketPath(sock)));
  // The next daemon erases those that are too old.
  const kept = records.filter(({ record, unstamped }) => unstamped || Date.now() - record.end.at <= ENDED_AGE_MAX_MS);
  const ended = kept.map(({ record }) => describeRecord(record));
  return { ended: ended.sort((a, b) => b.endedAt - a.endedAt), damaged };
}
