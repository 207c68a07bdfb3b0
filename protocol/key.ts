// A key: one string that holds a listener's secret and, where there is TLS, its certificate's fingerprint.
import { Failure } from './failure';

export interface Key {
  /** 32 random bytes, in base64url. */
  secret: string;
  /** The SHA-256 of the certificate's DER, in base64url. */
  fingerprint?: string;
}

export function formatKey({ secret, fingerprint }: Key): string {
  return fingerprint ? `mux1.${secret}.${fingerprint}` : `mux1.${secret}`;
}

/** White space and a byte order mark around the key, as copying and saving add them, are ignored. */
export function parseKey(text: string): Key {
  const [, secret, fingerprint] = /^mux1\.([\w-]{43})(?:\.([\w-]{43}))?$/.exec(text.trim()) ?? [];
  if (!secret) throw new Failure('bad_key', 'that is not a mux key', 'use the whole line that `muxd listen` printed');
  return { secret, fingerprint };
}
