// Ends sessions for a script, or erases ended ones.
import { hasCode } from '../../protocol/failure';
import { FORGET, KILL } from '../../protocol/requests';
import type { Killed, Selection, Tags } from './api';
import type { DaemonClient } from './daemon';
import { endedSource, noneEnded } from './ended';
import { handle, idsToChange } from './selection';

type KillOptions = { tags?: Tags; ended?: boolean };

async function killOne(daemon: DaemonClient, session: string, { tags, ended }: KillOptions) {
  const params = { session, tags, from: process.env.MUX_SESSION };
  const { id } = await (ended
    ? daemon.callStarting(FORGET, params, 'saved').catch(noneEnded(session))
    : daemon.call(KILL, params));
  return id;
}

export async function kill(daemon: DaemonClient, selection: Selection, options: KillOptions = {}): Promise<Killed> {
  if (typeof selection !== 'object') return { killed: [await killOne(daemon, handle(selection), options)] };
  const chosen = { ...selection, tags: { ...selection?.tags, ...options.tags } };
  const ids = await idsToChange(chosen, options.ended ? endedSource(daemon) : daemon);
  // Request all kills at once, since the caller may run in one of the sessions. One that has ended counts as killed.
  const kills = ids.map((id) =>
    killOne(daemon, id, options).catch((error) => (hasCode(error, 'no_such_session') ? id : Promise.reject(error))),
  );
  return { killed: await Promise.all(kills) };
}
