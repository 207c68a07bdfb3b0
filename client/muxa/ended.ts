// Lists and restores ended sessions for a script.
import { Failure, hasCode } from '../../protocol/failure';
import { ENDED, RESTORE } from '../../protocol/requests';
import { endedWithoutDaemon, startForEnded } from '../core/ended';
import { launchFor } from '../core/environment';
import type { Listing, Restored } from './api';
import type { DaemonClient } from './daemon';
import { endedRowOf } from './row';

/** A daemon that is not running has no live sessions, and may well have ended ones. */
export async function listWithEnded(daemon: DaemonClient, signal?: AbortSignal): Promise<Required<Listing>> {
  const options = { start: startForEnded(daemon.where), signal };
  const withoutDaemon = (error: unknown) => endedWithoutDaemon(error, daemon.where);
  const { sessions, ended, damaged } = await daemon.rows(options).then(
    async (sessions) => ({ sessions, ...(await daemon.ask(ENDED, () => ({}), options).catch(withoutDaemon)) }),
    (error) => ({ sessions: [], ...withoutDaemon(error) }),
  );
  const rows = ended.map((each) => endedRowOf(each, daemon.place));
  return {
    sessions: sessions.filter(({ id }) => !ended.some((each) => each.id === id)),
    unreachable: [],
    ended: rows,
    damaged,
  };
}

function noSuchEnded(session: string): Failure {
  return new Failure('no_such_session', `there is no ended session ${session}`, 'see `muxa ls --ended`');
}

/** Finds ended sessions as a daemon's client finds live ones. */
export function endedSource(daemon: DaemonClient) {
  const rows = async () => (await listWithEnded(daemon)).ended;
  const find = async (session: string) =>
    (await rows()).find(({ id, name }) => id === session || name === session) ?? Promise.reject(noSuchEnded(session));
  return { rows, find };
}

/** With no daemon and nothing saved, no session has ended. */
export function noneEnded(session: string): (error: unknown) => never {
  return (error) => {
    if (!hasCode(error, 'no_daemon', 'unsupported')) throw error;
    throw noSuchEnded(session);
  };
}

export async function restore(daemon: DaemonClient, session: string | undefined): Promise<Restored> {
  const params = { session, launch: launchFor(daemon.where.target) };
  const { restored } = await daemon.callStarting(RESTORE, params, 'saved').catch((error) => {
    if (session !== undefined) return noneEnded(session)(error);
    return hasCode(error, 'no_daemon', 'unsupported') ? { restored: [] } : Promise.reject(error);
  });
  return { restored: restored.map((info) => daemon.row(info)) };
}
