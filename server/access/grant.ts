// What a link is allowed to do, which depends on how it was authenticated.
import { createHash, timingSafeEqual } from 'node:crypto';
import type { Origin } from '../../protocol/inheritance';

export interface Grant {
  /** No input, no resize, no agent, no ports, and no request that changes anything. */
  readOnly: boolean;
  sees(sessionId: string): boolean;
  origin: Origin;
  /** The id of the access key that the link authenticated with. */
  keyId?: string;
  /** The id of the one client that its key was issued to. It overrides the id in the hello. */
  client?: string;
}

function daemonOrigin(): Origin {
  const { MUX_KEY: _, ...env } = process.env;
  return { env: env as Origin['env'] };
}

export function fullGrant(origin = daemonOrigin()): Grant {
  return { readOnly: false, sees: () => true, origin };
}

/** Only a secret's digest is kept, so a stored key lets nobody in. */
export function digestOf(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}

/** Compares the secret with every key, each in constant time, so that timing reveals nothing. */
export function keyWithSecret<Key extends { digest: string }>(keys: Iterable<Key>, secret: string): Key | undefined {
  const offered = Buffer.from(digestOf(secret));
  return [...keys].filter(
    ({ digest }) => digest.length === offered.length && timingSafeEqual(Buffer.from(digest), offered),
  )[0];
}
