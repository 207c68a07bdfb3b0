// `muxd` in the foreground. Whoever ran it, such as systemd, takes this process for the daemon, and would end every shell
// if it died. So the daemon is its child, and it stays through upgrades and crashes for as long as any daemon serves.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { programPath } from '../machine/installation';
import { signal } from '../machine/processes';
import { readRecord } from '../machine/registry';
import { Failure } from '../protocol/failure';
import { withDaemon } from './handover/link';

/** Set for the child, which prints a line once it serves. */
export const SUPERVISED_VARIABLE = 'MUX_SUPERVISED';

/** Resolves with the exit status. A daemon that fails to start says why itself. */
export async function supervise(socket: string): Promise<number> {
  process.on('SIGHUP', () => {});
  const signalled = new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
  const child = spawn(process.execPath, [programPath('muxd'), '--sock', socket], {
    env: { ...process.env, [SUPERVISED_VARIABLE]: '1' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [started] = await Promise.race([once(child.stdout, 'data'), once(child, 'exit')]);
  if (!Buffer.isBuffer(started)) return started || 1;

  // A stop signal is passed to each daemon in turn, since one may be handing over when it comes.
  const code = await withDaemon(socket, (link) => {
    link.handle({ hello: (_, { pid }) => void signalled.then(() => link.closed || !pid || signal(pid, 'SIGTERM')) });
    return new Promise((_, reject) => link.onClose(reject));
  });
  // After an upgrade the child may still be here, with nothing left to relay to.
  child.kill();
  // One that stopped has removed its files, and one that died has not.
  if (code !== 'no_daemon' || !(existsSync(socket) || readRecord(socket))) return 0;
  throw new Failure('no_daemon', 'the daemon has died, and no other could take over', 'see `muxd log`');
}
