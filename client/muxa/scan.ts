// Asks every daemon of this user at once.

import { knownSockets } from '../../machine/registry';
import { socketsWithSaves } from '../../machine/saved/records';
import { socketPath } from '../../machine/socket';
import { hasTrait, messageOf, usageFailure } from '../../protocol/failure';
import { SOCKETS } from '../../protocol/script';
import type { Listing, Row } from './api';
import { type DaemonAddress, type DaemonClient, withDaemon } from './daemon';
import { listWithEnded } from './ended';
import { withTimeout } from './timeout';

/** How long a daemon has to answer. Including the start of Node, a scan is then over in 2 s. */
export const ANSWER_MS = 1500;

/** `ended`: also list the sessions that have ended. */
export async function listOne(daemon: DaemonClient, ended: boolean, signal?: AbortSignal): Promise<Listing> {
  return ended ? listWithEnded(daemon, signal) : { sessions: await daemon.rows({ signal }), unreachable: [] };
}

async function listingAt(where: DaemonAddress & { sock: string }, ms: number, ended: boolean): Promise<Listing> {
  try {
    return await withTimeout({ timeout: ms / 1000 }, ['it has not answered', 'see whether it is stopped'], (signal) =>
      withDaemon(where, (daemon) => listOne(daemon, ended, signal)),
    );
  } catch (error) {
    const gone = hasTrait(error, 'noDaemon');
    return { sessions: [], unreachable: gone ? [] : [{ socket: where.sock, reason: messageOf(error) }] };
  }
}

async function scanSockets(where: DaemonAddress, sockets: string[], ms: number, ended: boolean): Promise<Listing> {
  const listings = await Promise.all([...new Set(sockets)].map((sock) => listingAt({ ...where, sock }, ms, ended)));
  // Two paths may lead to one daemon.
  const distinct = <Each extends Row>(rows: Each[]) => [...new Map(rows.map((row) => [row.id, row])).values()];
  return {
    sessions: distinct(listings.flatMap(({ sessions }) => sessions)),
    unreachable: listings.flatMap(({ unreachable }) => unreachable),
    ended: distinct(listings.flatMap((listing) => listing.ended ?? [])),
    damaged: listings.flatMap(({ damaged = [] }) => damaged),
  };
}

export function scanHere(sock?: string, ended = false): Promise<Listing> {
  const sockets = [...knownSockets(), socketPath(sock), ...(ended ? socketsWithSaves() : [])];
  return scanSockets({ target: { kind: 'local' } }, sockets, ANSWER_MS, ended);
}

/** On an ssh host, one daemon lists the others. Each of those takes a login, so the time limit allows for that. */
export async function scan(daemon: DaemonClient, ended: boolean): Promise<Listing> {
  const { where } = daemon;
  if (where.target.kind === 'local') return scanHere(where.sock, ended);
  if (where.target.kind === 'listener')
    throw usageFailure('a key opens one daemon', 'for --all, reach the host by ssh');
  const began = performance.now();
  const { sockets } = await daemon.ask(SOCKETS, { saved: ended }, { start: true });
  return scanSockets(where, sockets, ANSWER_MS + Math.ceil(performance.now() - began) * sockets.length, ended);
}
