// `muxd` in the foreground. A service manager such as systemd ends every shell when its main process dies. So this
// process is only a supervisor: the daemon is its child, and it stays through upgrades and crashes while any daemon
// serves.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { programPath } from '../machine/installation';
import { signal } from '../machine/processes/processes';
import { readRecord } from '../machine/registry';
import { Failure } from '../protocol/failure';
import { retryOnDaemon } from './handover/link';

/** Set for the child, which prints a line once it serves. */
export const SUPERVISED_VARIABLE = 'MUX_SUPERVISED';

function startDaemon(socket: string) {
  return spawn(process.execPath, [programPath('muxd'), '--sock', socket], {
    env: { ...process.env, [SUPERVISED_VARIABLE]: '1' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
}

/**
 * Resolves with the exit status. A daemon that fails to start prints the reason itself. `running`: there is a daemon
 * already, and this process supervises that one.
 */
export async function supervise(socket: string, { running = false } = {}): Promise<number> {
  process.on('SIGHUP', () => {});
  const signalled = new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
  const child = running ? undefined : startDaemon(socket);
  if (child) {
    const [started] = await Promise.race([once(child.stdout, 'data'), once(child, 'exit')]);
    if (!Buffer.isBuffer(started)) return started || 1;
  }

  // A stop signal is passed to each daemon in turn, since one may be handing over when it comes.
  const code = await retryOnDaemon(socket, (link) => {
    link.handle({ hello: (_, { pid }) => void signalled.then(() => link.closed || !pid || signal(pid, 'SIGTERM')) });
    return new Promise((_, reject) => link.onClose(reject));
  });
  // After an upgrade the retired child may still run, waiting to relay exit statuses to a daemon that has now gone.
  child?.kill();
  // A daemon that stopped has removed its socket and record. One that died has left them.
  if (code !== 'no_daemon' || !(existsSync(socket) || readRecord(socket))) return 0;
  throw new Failure('no_daemon', 'the daemon has died, and no other could take over', 'see `muxd log`');
}
