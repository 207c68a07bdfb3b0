// `mux kill`, `mux rename` and `mux move`.
import { loadSettings } from '../../machine/settings';
import { asFailure, Failure, hasCode } from '../../protocol/failure';
import { FORGET, KILL, KILL_WORKSPACE, REARRANGE, RENAME, RENAME_WORKSPACE, STATUS } from '../../protocol/requests';
import { FIND } from '../../protocol/script';
import { onTarget } from '../../protocol/target';
import type { Client } from '../core/client';
import { withClient } from '../core/connect';
import { moveOperation } from '../core/move';
import { type Destination, resolveDestination } from '../core/route/destination';
import { WallStore } from '../core/wall/store';

async function askAbout<Value>(destination: Destination, session: string, ask: (client: Client) => Promise<Value>) {
  const resolved = resolveDestination(destination, await loadSettings());
  return withClient({ ...resolved, transport: 'ssh', firstPrompts: 'terminal', start: 'saved' }, ask).catch((error) => {
    if (!hasCode(error, 'no_daemon')) throw error;
    const summary = `there is no session ${session}${onTarget(destination.target)}`;
    throw new Failure('no_such_session', summary, 'check its name');
  });
}

interface KillChoices {
  ended: boolean;
  /** The names are those of workspaces. */
  workspace: boolean;
}

/** Ends a session or a workspace, or forgets a session that has ended. */
async function killSession(
  destination: Destination,
  session: string,
  { ended, workspace }: KillChoices,
): Promise<void> {
  const from = process.env.MUX_SESSION;
  if (workspace)
    return void (await askAbout(destination, session, (client) =>
      client.call(KILL_WORKSPACE, { workspace: session, from }),
    ));
  await askAbout(destination, session, (client) =>
    client.call(ended ? FORGET : KILL, { session, from }).catch((missing) => {
      if (ended || !hasCode(missing, 'no_such_session')) throw missing;
      return client
        .call(FORGET, { session })
        .catch((error) => Promise.reject(hasCode(error, 'no_such_session') ? missing : error));
    }),
  );
}

/** Tries every session, even if one fails. This process may run inside one of them, so it ignores SIGHUP. */
export async function killSessions(named: (Destination & { name: string })[], how: KillChoices): Promise<void> {
  const failures: Failure[] = [];
  process.on('SIGHUP', () => {});
  for (const { name, ...destination } of named) {
    await killSession(destination, name, how).catch((error) => failures.push(asFailure(error)));
  }
  const [first] = failures;
  if (first)
    throw new Failure(first.code, failures.map(({ summary }) => summary).join(', and '), first.advice, first.status);
}

export async function rename(
  destination: Destination,
  from: string,
  name: string,
  { workspace = false },
): Promise<void> {
  const sessions = await askAbout(destination, from, async (client) =>
    workspace
      ? (await client.call(RENAME_WORKSPACE, { workspace: from, name })).sessions
      : [await client.call(RENAME, { session: from, name })],
  );
  const store = new WallStore((text) => process.stderr.write(`mux: ${text}\n`));
  for (const session of sessions) store.rename(session.id, session.name);
  await store.written();
}

/** `place` is as `moveOperation` reads it. */
export function moveSession(
  destination: Destination,
  name: string,
  place: string,
  { wholeWindow = false },
): Promise<void> {
  return askAbout(destination, name, async (client) => {
    const session = await client.call(FIND, { session: name });
    const { sessions } = await client.call(STATUS, {});
    await client.call(REARRANGE, moveOperation(place, { session, wholeWindow }, sessions));
  });
}
