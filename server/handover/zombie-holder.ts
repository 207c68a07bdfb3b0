// Turns a retired daemon into a `sleep`, which takes 1 MB where Node takes 70.
//
// The process keeps its pid, and so stays the parent of its shells. `sleep` never collects a child's status, so a shell
// that exits stays a zombie, whose status Linux shows in /proc. The daemon that serves reads it there (orphans.ts), and ends
// the holder after its last shell.

import { existsSync } from 'node:fs';
import { procFile, showsExitStatuses } from '../../machine/processes/proc';
import { isRunning, type ProcessIdentity, signal } from '../../machine/processes/processes';

/** BusyBox chooses what to be by the program's name, so the holder has no name of its own. 68 years suit every `sleep`. */
const COMMAND = ['/bin/sleep', '2147483647'] as const;

/** Node has had it since 22.15. */
const { execve } = process as { execve?(file: string, args: readonly string[], env: object): never };

/** Returns only where this system cannot do it. */
export function becomeHolder(): void {
  if (showsExitStatuses() && existsSync(COMMAND[0])) execve?.(COMMAND[0], COMMAND, {});
}

export function isHolder(parent: ProcessIdentity): boolean {
  return procFile(parent.pid, 'cmdline') === `${COMMAND.join('\0')}\0` && isRunning(parent);
}

export function endHolder(parent: ProcessIdentity): void {
  if (isHolder(parent)) signal(parent.pid, 'SIGKILL');
}
