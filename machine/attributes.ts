// Reads this process's umask, priority and resource limits.
import { getPriority } from 'node:os';
import type { ProcessAttributes } from '../protocol/inheritance';
import { procFile } from './proc';

/** Empty where there is no /proc. */
export function limitsOf(pid: number): ProcessAttributes['limits'] {
  const rows = procFile(pid, 'limits').matchAll(/^Max (.+?) +(\d+|unlimited) +(\d+|unlimited)\b/gm);
  return Object.fromEntries(Array.from(rows, ([, name, soft, hard]) => [name, [soft, hard]]));
}

/**
 * As they were when it started. Node raises its own soft limit on open files to the hard one. Unless the caller knows
 * what that was, it is taken from the parent, provided that no shell has set both limits in between.
 */
export function startingAttributes(softOpenFiles?: string): ProcessAttributes {
  const limits = limitsOf(process.pid);
  const [, hard] = limits['open files'] ?? [];
  const [parentsSoft, parentsHard] = limitsOf(process.ppid)['open files'] ?? [];
  const soft = softOpenFiles?.match(/^\d+$/)?.[0] ?? (parentsHard === hard ? parentsSoft : undefined);
  if (soft && hard) limits['open files'] = [soft, hard];
  return { umask: process.umask(), nice: getPriority(), limits };
}
