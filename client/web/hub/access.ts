// Decides which HTTP requests the hub accepts, and gives the headers that protect its page.
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';

/** Any port will do, because `-L` may show the hub on another. Any other name may be a rebound DNS record. */
const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?$/i;

/** Why a request is refused, if it is. A browser names the page behind every upgrade, so there it must be named. */
export function refusalOf({ host = '', origin }: IncomingHttpHeaders, kind: 'request' | 'upgrade'): string | undefined {
  if (!LOOPBACK_HOST.test(host)) return 'this hub answers only to a loopback name; open the URL that muxweb printed';
  if (origin === undefined ? kind === 'request' : origin.toLowerCase() === `http://${host.toLowerCase()}`) return;
  return 'this hub answers only to its own page; open the URL that muxweb printed';
}

export function isToken(given: string, token: string): boolean {
  const digest = (text: string) => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(given), digest(token));
}

/** The nonce is for the style sheets that xterm makes as it runs. */
export function securityHeaders(nonce: string): Record<string, string> {
  const policy = [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ];
  return {
    'Content-Security-Policy': policy.join('; '),
    'Cross-Origin-Opener-Policy': 'same-origin',
    'Cross-Origin-Resource-Policy': 'same-origin',
    'Referrer-Policy': 'no-referrer',
    'X-Content-Type-Options': 'nosniff',
    'Cache-Control': 'no-store',
  };
}
