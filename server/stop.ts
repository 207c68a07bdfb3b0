// How a daemon ends, when it is told to and when nothing is left for it to do.
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../protocol/failure';
import type { Link } from '../protocol/link';
import type { Daemon } from './daemon';

export const STOPPING = new Failure('stopped', 'the daemon is stopping', 'try again');
const STOPPED = new Failure('stopped', 'the daemon has stopped', '`mux` starts another');

/** How long a client has to take the last output. Its terminal may be paused. A daemon that was told to stop hurries. */
const PATIENCE_MS = { unasked: 30_000, told: 1000 };
const POLL_MS = 5;

/** Resolves with their number. Links are let in until the end, since an earlier daemon brings exit statuses by one. */
export async function endSessions({ sessions, files }: Daemon): Promise<number> {
  sessions.refusal = STOPPING;
  const ending = await sessions.serially(async () => sessions.all());
  await Promise.allSettled(ending.map((session) => sessions.kill(session, { whole: false })));
  files.leave();
  return ending.length;
}

/** Sent is not enough: when a process exits, what a peer has yet to read can go with it. */
async function closeWhenRead(link: Link, patienceMs: number): Promise<void> {
  const deadline = link.now() + patienceMs;
  const ping = link.ping();
  while (!link.closed && link.window.awaits(ping) && link.now() < deadline) await sleep(POLL_MS);
  await link.close(STOPPED);
}

/** Gives up the daemon's files and ports, and resolves when every client has been told. */
export async function shutDown({ files, acceptor, options, sessions, gates }: Daemon): Promise<void> {
  const patienceMs = PATIENCE_MS[sessions.refusal === STOPPING ? 'told' : 'unasked'];
  sessions.refusal = acceptor.refusal = STOPPING;
  files.leave();
  options.agents.remove();
  // QUIC links would end with their listener.
  for (const gate of gates) if (gate.address.scheme !== 'quic') void gate.close();
  options.log.note('the daemon exits');
  await Promise.all([...acceptor.peers].map(({ link }) => closeWhenRead(link, patienceMs)));
  await acceptor.dismiss(STOPPED);
}
