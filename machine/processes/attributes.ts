// Reads this process's umask, priority and resource limits.
import { getPriority } from 'node:os';
import type { ProcessAttributes } from '../../protocol/inheritance';
import { procFile } from './proc';

/** Empty where there is no /proc. */
export function limitsOf(pid: number): ProcessAttributes['limits'] {
  const rows = procFile(pid, 'limits').matchAll(/^Max (.+?) +(\d+|unlimited) +(\d+|unlimited)\b/gm);
  return Object.fromEntries(Array.from(rows, ([, name, soft, hard]) => [name, [soft, hard]]));
}

/**
 * The attributes that this process was started with. Node raises its soft limit on open files as it starts, so the
 * original comes from `softOpenFiles`, or else from the parent. The parent's is used only if the two hard limits are
 * equal, since otherwise a shell in between has changed the limits.
 */
export function startingAttributes(softOpenFiles?: string): ProcessAttributes {
  const limits = limitsOf(process.pid);
  const [, hard] = limits['open files'] ?? [];
  const [parentsSoft, parentsHard] = limitsOf(process.ppid)['open files'] ?? [];
  const soft = softOpenFiles?.match(/^\d+$/)?.[0] ?? (parentsHard === hard ? parentsSoft : undefined);
  if (soft && hard) limits['open files'] = [soft, hard];
  return { umask: process.umask(), nice: getPriority(), limits };
}
