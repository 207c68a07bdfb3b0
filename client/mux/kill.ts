// `mux kill`: ends a session, or forgets one that has ended.
import { loadSettings } from '../../machine/settings';
import { Failure, hasCode } from '../../protocol/failure';
import { FORGET, KILL } from '../../protocol/requests';
import { onTarget } from '../../protocol/target';
import { withClient } from '../core/connect';
import { type Destination, resolveDestination } from '../core/destination';

export async function killSession(destination: Destination, session: string, { ended = false }): Promise<void> {
  const resolved = resolveDestination(destination, await loadSettings());
  const options = { ...resolved, transport: 'ssh', firstPrompts: 'terminal', start: 'saved' } as const;
  await withClient(options, (client) =>
    client.call(ended ? FORGET : KILL, { session }).catch((missing) => {
      if (ended || !hasCode(missing, 'no_such_session')) throw missing;
      return client
        .call(FORGET, { session })
        .catch((error) => Promise.reject(hasCode(error, 'no_such_session', 'unsupported') ? missing : error));
    }),
  ).catch((error) => {
    if (!hasCode(error, 'no_daemon')) throw error;
    throw new Failure(
      'no_such_session',
      `there is no session ${session}${onTarget(destination.target)}`,
      'check its name',
    );
  });
}
