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
    async (sessions) => ({ sessions, ...(await daemon.ask(ENDED, {}, options).catch(withoutDaemon)) }),
    (error) => ({ sessions: [], ...withoutDaemon(error) }),
  );
  return {
    sessions: sessions.filter(({ id }) => !ended.some((each) => each.id === id)),
    unreachable: [],
    ended: ended.map((each) => endedRowOf(each, daemon.place)),
    damaged,
  };
}

function noSuchEnded(session: string): Failure {
  return new Failure('no_such_session', `there is no ended session ${session}`, 'see `muxa ls --ended`');
}

/** Looks up ended sessions through the same interface by which `DaemonClient` looks up live ones. */
export function endedSource(daemon: DaemonClient) {
  const rows = async () => (await listWithEnded(daemon)).ended;
  const find = async (session: string) =>
    (await rows()).find(({ id, name }) => id === session || name === session) ?? Promise.reject(noSuchEnded(session));
  return { rows, find };
}

/** Turns `no_daemon` into `no_such_session`: with no daemon and nothing saved, there is no ended session. */
export function noneEnded(session: string): (error: unknown) => never {
  return (error) => {
    if (!hasCode(error, 'no_daemon')) throw error;
    throw noSuchEnded(session);
  };
}

export async function restore(
  daemon: DaemonClient,
  wanted: { session?: string; workspace?: string },
): Promise<Restored> {
  const params = { ...wanted, launch: launchFor(daemon.where.target) };
  const { restored } = await daemon.callStarting(RESTORE, params, 'saved').catch((error) => {
    const name = wanted.session ?? wanted.workspace;
    if (name !== undefined) return noneEnded(name)(error);
    return hasCode(error, 'no_daemon') ? { restored: [] } : Promise.reject(error);
  });
  return { restored: restored.map((info) => daemon.row(info)) };
}
