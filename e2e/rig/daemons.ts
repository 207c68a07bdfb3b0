// The daemon processes of a test, and what they hold.

import { once } from 'node:events';
import { readdirSync, readlinkSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import type { Status } from '../../protocol/requests';
import type { Machine } from './machine';
import { accepts } from './network/sockets';
import { removeKeyFilesUnder } from './output-keys';
import { commandLine, hasVariable, isAlive, isStopped, killTogether } from './processes';
import { until } from './wait';

/** Daemons that serve, and those that stay behind after an upgrade. */
export function daemonsOf({ site }: Machine): number[] {
  return site.processes().filter((pid) => {
    const [, program = '', first = '--'] = commandLine(pid);
    return basename(program, '.js') === 'muxd' && first.startsWith('--');
  });
}

/** Runs `muxd` in the foreground, where the daemon is its child. `exited` resolves with its exit code and its signal. */
export async function foregroundDaemon(machine: Machine, argv: readonly string[] = ['muxd']) {
  const child = machine.start(argv);
  const exited = once(child, 'exit');
  await until(() => accepts(machine.socket), 'the daemon to listen');
  return { pid: child.pid as number, exited };
}

export function gone(pid: number): Promise<true> {
  return until(() => !isAlive(pid), `process ${pid} to end`);
}

export function killNow(pid: number): Promise<true> {
  process.kill(pid, 'SIGKILL');
  return gone(pid);
}

/** Sends SIGSTOP, and waits for it to take effect. Until then a daemon's other threads still collect its shells. */
export function stopNow(pid: number): Promise<true> {
  process.kill(pid, 'SIGSTOP');
  return until(() => isStopped(pid), `process ${pid} to stop`);
}

/** What each of a process's descriptors leads to. */
export function openFiles(pid: number): string[] {
  return readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      return [];
    }
  });
}

/** The shells that stand by to start a new daemon. */
export function keepersOf({ site }: Machine): number[] {
  return site.processes().filter((pid) => commandLine(pid).includes('mux-keeper'));
}

/** Kills the daemon, and resolves with the status of the one that takes over. */
export async function crashDaemon(machine: Machine): Promise<Status> {
  await killNow((await machine.status()).pid);
  return machine.status();
}

/** Kills a daemon with its keeper, so that no other takes over. */
export function killForGood(machine: Machine, pid: number): Promise<unknown> {
  const pids = [...keepersOf(machine), pid];
  killTogether(pids);
  return Promise.all(pids.map(gone));
}

/** Ends every process of the test, and empties the machine's runtime folder and its memory, as a power cut would. */
export async function cutPower(machine: Machine): Promise<void> {
  await until(() => machine.site.killAll() === 0, 'every process to end');
  emptyMemory(machine);
}

/** Ends the processes of this machine alone, other than its sshd, and empties what a reboot would. */
export async function reboot(machine: Machine): Promise<void> {
  const own = () => machine.site.processes().filter((pid) => hasVariable(pid, 'MUX_RUNTIME_DIR', machine.runtime));
  await until(
    () => killTogether(own().filter((pid) => !/sshd/.test(commandLine(pid)[0] ?? ''))) === 0,
    'its processes to end',
  );
  emptyMemory(machine);
}

function emptyMemory({ runtime, home }: Machine): void {
  rmSync(runtime, { recursive: true, force: true });
  removeKeyFilesUnder(home);
}
