// The daemon processes of a test, and what they hold.
import { once } from 'node:events';
import { readdirSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import type { Machine } from './machine';
import { commandLine, isAlive } from './processes';
import { accepts } from './sockets';
import { until } from './wait';

/** Daemons that serve, and those that stay behind after an upgrade. */
export function daemonsOf({ site }: Machine): number[] {
  return site.processes().filter((pid) => {
    const [, program = '', first = '--'] = commandLine(pid);
    return basename(program, '.js') === 'muxd' && first.startsWith('--');
  });
}

/** Runs a daemon in the foreground. `exited` resolves with its exit code and its signal. */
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
