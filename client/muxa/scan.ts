// Asks every daemon of this user at once.

import { knownSockets } from '../../machine/registry';
import { socketPath } from '../../machine/socket';
import { hasTrait, messageOf, usageFailure } from '../../protocol/failure';
import { SOCKETS } from '../../protocol/script';
import type { Listing } from './api';
import { type DaemonAddress, type DaemonClient, withDaemon } from './daemon';
import { withTimeout } from './timeout';

/** How long a daemon has to answer. With the program's start, a scan is over in 2 s. */
export const ANSWER_MS = 1500;

async function listingAt(where: DaemonAddress & { sock: string }, ms: number): Promise<Listing> {
  try {
    const sessions = await withTimeout(
      { timeout: ms / 1000 },
      ['it has not answered', 'see whether it is stopped'],
      (signal) => withDaemon(where, (daemon) => daemon.rows({ signal })),
    );
    return { sessions, unreachable: [] };
  } catch (error) {
    const gone = hasTrait(error, 'noDaemon');
    return { sessions: [], unreachable: gone ? [] : [{ socket: where.sock, reason: messageOf(error) }] };
  }
}

async function scanSockets(where: DaemonAddress, sockets: string[], ms: number): Promise<Listing> {
  const listings = await Promise.all([...new Set(sockets)].map((sock) => listingAt({ ...where, sock }, ms)));
  // Two paths may lead to one daemon.
  const rows = new Map(listings.flatMap(({ sessions }) => sessions).map((row) => [row.id, row]));
  return { sessions: [...rows.values()], unreachable: listings.flatMap(({ unreachable }) => unreachable) };
}

export function scanHere(sock?: string): Promise<Listing> {
  return scanSockets({ target: { kind: 'local' } }, [...knownSockets(), socketPath(sock)], ANSWER_MS);
}

/** On an ssh host, one daemon lists the others. Each of those takes a login, so the time limit allows for that. */
export async function scan(daemon: DaemonClient): Promise<Listing> {
  const { where } = daemon;
  if (where.target.kind === 'local') return scanHere(where.sock);
  if (where.target.kind === 'listener')
    throw usageFailure('a key opens one daemon', 'for --all, reach the host by ssh');
  const began = performance.now();
  const { sockets } = await daemon.ask(SOCKETS, () => ({}), { start: true });
  return scanSockets(where, sockets, ANSWER_MS + Math.ceil(performance.now() - began) * sockets.length);
}
