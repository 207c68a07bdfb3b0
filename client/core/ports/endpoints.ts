// Small facts about the ends of forwards.
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Endpoint } from '../../../protocol/endpoint';
import { EVERY_ADDRESS, type Forward, LOOPBACK } from '../../../protocol/forwarding';

/** Whether the two would listen at the same place on the same machine. */
export function sameListener(a: Pick<Forward, 'flag' | 'listen'>, b: Pick<Forward, 'flag' | 'listen'>): boolean {
  return (a.flag === 'R') === (b.flag === 'R') && isDeepStrictEqual(a.listen, b.listen);
}

/** Makes a socket path on this machine absolute, so that the forward means the same in another folder. */
export function resolvePaths(forward: Forward): Forward {
  const side = forward.flag === 'R' ? 'to' : 'listen';
  const end = forward[side];
  return end && 'path' in end ? { ...forward, [side]: { path: resolve(end.path) } } : forward;
}

/** The endpoint's port, if a program can reach that at `host`. All the usual names of loopback count as one. */
export function portAt(host: string, endpoint: Endpoint | undefined): number | undefined {
  const usual = (name: string) => [LOOPBACK, '127.0.0.1', '::1', EVERY_ADDRESS].includes(name);
  if (!endpoint || 'path' in endpoint) return undefined;
  return endpoint.host === host || (usual(endpoint.host) && usual(host)) ? endpoint.port : undefined;
}
