// Reads this process's umask, priority and resource limits.
import { getPriority } from 'node:os';
import type { ProcessAttributes } from '../protocol/inheritance';
import { procFile } from './proc';

/** Empty where there is no /proc. */
export function limitsOf(pid: number): ProcessAttributes['limits'] {
  const rows = procFile(pid, 'limits').matchAll(/^Max (.+?) +(\d+|unlimited) +(\d+|unlimited)\b/gm);
  return Object.fromEntries(Array.from(rows, ([, name, soft, hard]) => [name, [soft, hard]]));
}

/** As they were when it started. Node raises its own soft limit on open files, so that is taken from the parent. */
export function startingAttributes(): ProcessAttributes {
  const limits = limitsOf(process.pid);
  const [own, parents] = [limits['open files'], limitsOf(process.ppid)['open files']];
  if (own && Number(parents?.[0]) < Number(own[0])) own[0] = parents?.[0] ?? own[0];
  return { umask: process.umask(), nice: getPriority(), limits };
}
