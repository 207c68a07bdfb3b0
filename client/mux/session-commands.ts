// `mux kill`, `mux rename`, `mux switch` and `mux do`.
import { loadSettings } from '../../machine/settings';
import { asFailure, Failure, hasCode } from '../../protocol/failure';
import { DO, FORGET, KILL, type Params, RENAME, SWITCH } from '../../protocol/requests';
import { LOCAL, onTarget } from '../../protocol/target';
import type { Client } from '../core/client';
import { withClient } from '../core/connect';
import { type Destination, resolveDestination } from '../core/destination';
import { currentFolder, localPath } from '../core/environment';
import { whoami } from '../muxa/identity';
import { WallStore } from './wall/store';

async function askAbout<Value>(destination: Destination, session: string, ask: (client: Client) => Promise<Value>) {
  const resolved = resolveDestination(destination, await loadSettings());
  return withClient({ ...resolved, transport: 'ssh', firstPrompts: 'terminal', start: 'saved' }, ask).catch((error) => {
    if (!hasCode(error, 'no_daemon')) throw error;
    const summary = `there is no session ${session}${onTarget(destination.target)}`;
    throw new Failure('no_such_session', summary, 'check its name');
  });
}

/** Ends a session, or forgets one that has ended. */
async function killSession(destination: Destination, session: string, { ended = false }): Promise<void> {
  await askAbout(destination, session, (client) =>
    client.call(ended ? FORGET : KILL, { session }).catch((missing) => {
      if (ended || !hasCode(missing, 'no_such_session')) throw missing;
      return client
        .call(FORGET, { session })
        .catch((error) => Promise.reject(hasCode(error, 'no_such_session', 'unsupported') ? missing : error));
    }),
  );
}

/** One that fails spares none of the others. This process may run inside one of them, and outlives its hang-up. */
export async function killSessions(named: (Destination & { name: string })[], how: { ended: boolean }): Promise<void> {
  const failures: Failure[] = [];
  process.on('SIGHUP', () => {});
  for (const { name, ...destination } of named) {
    await killSession(destination, name, how).catch((error) => failures.push(asFailure(error)));
  }
  const [first] = failures;
  if (first)
    throw new Failure(first.code, failures.map(({ summary }) => summary).join(', and '), first.advice, first.status);
}

export async function renameSession(destination: Destination, session: string, name: string): Promise<void> {
  const { id } = await askAbout(destination, session, (client) => client.call(RENAME, { session, name }));
  const store = new WallStore((text) => process.stderr.write(`mux: ${text}\n`));
  store.rename(id, name);
  await store.written();
}

/** `cwd` is for a session that this creates. Without it, that starts in this process's folder. */
export async function switchTo(session: string, cwd: string | undefined): Promise<void> {
  const { id: from, socket: sock } = await whoami(`run this inside a session, or attach with \`mux -s ${session}\``);
  const params = { from, session, cwd: cwd === undefined ? currentFolder() : localPath(cwd) };
  await withClient({ target: LOCAL, sock }, (client) => client.call(SWITCH, params));
}

export async function askClientTo(action: Params<typeof DO>['action']): Promise<void> {
  const { id: from, socket: sock } = await whoami('run this inside a session');
  await withClient({ target: LOCAL, sock }, (client) => client.call(DO, { from, action }));
}
