// Ends sessions for a script, or erases ended ones.
import { hasCode } from '../../protocol/failure';
import { FORGET, KILL } from '../../protocol/requests';
import type { Killed, Mux, Tags } from './api';
import type { DaemonClient } from './daemon';
import { endedSource, noneEnded } from './ended';
import { handle, idsToChange } from './selection';

async function killOne(daemon: DaemonClient, session: string, { tags, ended }: { tags?: Tags; ended?: boolean }) {
  const params = { session, tags };
  const { id } = await (ended
    ? daemon.callStarting(FORGET, params, 'saved').catch(noneEnded(session))
    : daemon.call(KILL, params));
  return id;
}

export async function kill(
  daemon: DaemonClient,
  ...[selection, options = {}]: Parameters<Mux['kill']>
): Promise<Killed> {
  if (typeof selection !== 'object') return { killed: [await killOne(daemon, handle(selection), options)] };
  const chosen = { ...selection, tags: { ...selection?.tags, ...options.tags } };
  const ids = await idsToChange(chosen, options.ended ? endedSource(daemon) : daemon);
  // All are asked for at once, since the caller may run in one of them. One that has ended meanwhile is as good as killed.
  const kills = ids.map((id) =>
    killOne(daemon, id, options).catch((error) => (hasCode(error, 'no_such_session') ? id : Promise.reject(error))),
  );
  return { killed: await Promise.all(kills) };
}
