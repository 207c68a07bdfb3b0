// Learns whether a peer has dealt with all that it has been sent. A pong shows that.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Link } from '../protocol/link';

const POLL_MS = 5;

/** False where the link closes first, or the time is up. */
export async function hasRead(link: Link, limitMs: number): Promise<boolean> {
  const deadline = link.now() + limitMs;
  const ping = link.ping();
  while (!link.closed && link.window.awaits(ping) && link.now() < deadline) await sleep(POLL_MS);
  return !link.window.awaits(ping);
}
