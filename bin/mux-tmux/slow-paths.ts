// What `mux-tmux` needs only now and then. The build gives this a file of its own, so that a plain command starts sooner.
import type { Socket } from 'node:net';
import { dirname } from 'node:path';
import { withClient } from '../../client/core/connect';
import { runtimeFolder } from '../../machine/folders';
import { programPath } from '../../machine/installation';
import { readRecord } from '../../machine/registry';
import { hasCode } from '../../protocol/failure';
import type { DraftResult } from '../../protocol/requests';
import { LOCAL } from '../../protocol/target';
import { tmuxFailure } from '../../protocol/tmux/failure';
import type { TMUX } from '../../protocol/tmux/request';
import type { Start } from '../../transport/find-daemon';
import { dialDaemon } from '../../transport/local';

export { refuseIfIsolated } from '../../client/tmux/with';
export { runOwnForm } from './own-forms';

/** Whether the socket is that of a mux daemon, as opposed to a tmux server. */
export function isDaemonSocket(path: string): boolean {
  return dirname(path) === runtimeFolder() || readRecord(path) !== undefined;
}

export function dial(path: string, start: Start): Promise<Socket> {
  return dialDaemon(path, { start }).catch((error) => {
    if (!hasCode(error, 'no_daemon') || start === true) throw error;
    throw tmuxFailure(start === 'saved' ? 'no sessions' : `no server running on ${path}`);
  });
}

/** Every client upgrades an older daemon as it connects. */
export async function upgradeDaemon(sock: string): Promise<void> {
  await withClient({ target: LOCAL, sock }, (client) => client.live());
}

/** Runs `mux attach` in this process, which then ends with that command's status. */
export function becomeMux(
  sock: string,
  { session, readOnly }: NonNullable<DraftResult<typeof TMUX>['attach']>,
): Promise<never> {
  const args = ['attach', '--sock', sock, '-t', session, ...(readOnly ? ['--read-only'] : [])];
  process.argv = [process.execPath, programPath('mux'), ...args];
  require(programPath('mux'));
  return new Promise(() => {});
}
