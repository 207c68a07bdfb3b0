// Limits a listener's unauthenticated peers in number and in time, without ever locking out one that has a key.
import { UNAUTHENTICATED_BYTES_MAX, UNAUTHENTICATED_MS } from '../protocol/limits';

/** Peers that wait at once. Far more than redial together, and about 20 MB of TLS state. */
export const PENDING_PEERS_MAX = 256;

/** The most bytes accepted from an unauthenticated peer: its hello, and as much again for the transport's framing. */
export const PENDING_BYTES_MAX = 2 * UNAUTHENTICATED_BYTES_MAX;

/** An IPv6 host picks freely from its /64, so that counts as one source. */
export function sourceOf(address: string): string {
  if (address.includes('.')) return address.slice(address.lastIndexOf(':') + 1);
  const [head = [], tail = []] = address.split('::').map((half) => half.split(':').filter(Boolean));
  const zeros = Array<string>(Math.max(0, 8 - head.length - tail.length)).fill('0');
  return [...head, ...zeros, ...tail].slice(0, 4).join(':');
}

export interface PendingPeer {
  readonly waiting: boolean;
  /** Call this when the peer has been admitted, or has gone. */
  leave(): void;
}

export class PendingPeers {
  /** For each source address, the functions that evict its peers, oldest first. */
  private readonly sources = new Map<string, Set<() => void>>();
  private count = 0;

  /** `drop` closes the connection. A new peer may have a key, so it is never refused; an older one is evicted. */
  enter(address: string, drop: () => void): PendingPeer {
    if (this.count >= PENDING_PEERS_MAX) this.makeRoom();
    const source = sourceOf(address);
    const peers = this.sources.get(source) ?? new Set();
    const leave = () => {
      if (!peers.delete(evict)) return;
      clearTimeout(timer);
      this.count--;
      if (peers.size === 0) this.sources.delete(source);
    };
    const evict = () => {
      leave();
      drop();
    };
    const timer = setTimeout(evict, UNAUTHENTICATED_MS);
    this.sources.set(source, peers.add(evict));
    this.count++;
    return {
      get waiting() {
        return peers.has(evict);
      },
      leave,
    };
  }

  clear(): void {
    for (const peers of this.sources.values()) for (const evict of peers) evict();
  }

  private makeRoom(): void {
    const [evictOldest] = [...this.sources.values()].reduce((most, each) => (each.size > most.size ? each : most));
    evictOldest?.();
  }
}
