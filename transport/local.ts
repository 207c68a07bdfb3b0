// Dials this machine's daemon at its socket. The code that looks further is loaded only where the socket does not answer.

import type { Socket } from 'node:net';
import type { Start } from './find-daemon';
import { tryDial } from './unix';

export async function dialDaemon(path: string, { start }: { start: Start }): Promise<Socket> {
  return (await tryDial(path)) ?? (await import('./find-daemon')).findOrStartDaemon(path, start);
}
