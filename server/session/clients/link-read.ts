// Learns whether a peer has dealt with all that it has been sent. A pong shows that.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Link } from '../../../protocol/link/link';

const POLL_MS = 5;

/** How long a client has to show that it was awake to see something. Several round trips of a bad link. */
export const SEEN_MS = 3000;

/** False where the link closes first, or the time is up. */
export async function hasRead(link: Link, limitMs: number): Promise<boolean> {
  const deadline = link.now() + limitMs;
  const ping = link.ping();
  while (!link.closed && link.window.awaits(ping) && link.now() < deadline) await sleep(POLL_MS);
  return !link.window.awaits(ping);
}

/** Whether any of these links' clients is awake. One that is attached may be on a laptop that has just gone to sleep. */
export async function anyAwake(links: Link[]): Promise<boolean> {
  return (await Promise.all(Array.from(new Set(links), (link) => hasRead(link, SEEN_MS)))).includes(true);
}
