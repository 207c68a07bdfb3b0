// One daemon's sessions, live and ended, for `mux ls`.
import { homedir, hostname } from 'node:os';
import { ENDED, STATUS, type Status } from '../../../protocol/requests';
import type { Client } from '../../core/client';
import { type EndedList, endedWithoutDaemon } from '../../core/ended';
import type { Destination } from '../../core/route/destination';

export type DaemonListing = Pick<Status, 'sessions' | 'home' | 'host' | 'socket'> & EndedList;

/** `destination` has been resolved. A daemon that is not running has no live sessions, and may well have ended ones. */
export async function fetchListing(client: Client, destination: Destination): Promise<DaemonListing> {
  const withoutDaemon = (error: unknown) => endedWithoutDaemon(error, destination);
  try {
    const [status, ended] = await Promise.all([client.call(STATUS, {}), client.call(ENDED, {}).catch(withoutDaemon)]);
    // A session may have ended between the two replies, and would then be in both.
    return {
      ...status,
      ...ended,
      sessions: status.sessions.filter(({ id }) => !ended.ended.some((each) => each.id === id)),
    };
  } catch (error) {
    return { sessions: [], home: homedir(), host: hostname(), socket: destination.sock ?? '', ...withoutDaemon(error) };
  }
}
