// Reads a URL that a host asks to open, and finds the ports on that host's loopback which the URL needs.
import { usageFailure } from '../../protocol/failure';
import { LOOPBACK } from '../../protocol/forwarding';

/** The longest DNS name. A longer host could push its own end, which says whose it is, out of the notice. */
const HOST_MAX = 253;

/** A TCP port on the host's loopback. */
export interface FarPort {
  host: string;
  port: number;
}

export interface WebAddress {
  /** Parsed as a browser parses it. Only its `href` is ever opened, so the host that was shown is the host that opens. */
  url: URL;
  /** Set where the URL itself is on loopback. */
  page: FarPort | undefined;
  /** Set where its `redirect_uri` is. */
  callback: FarPort | undefined;
}

function webUrl(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url && /^https?:$/.test(url.protocol) && url.hostname.length <= HOST_MAX ? url : undefined;
}

/** `URL` has already put each spelling of an address, such as 127.1 or 0x7f000001, into its usual form. */
function loopbackHost(hostname: string): string | undefined {
  if (/^127(\.\d+){3}$/.test(hostname)) return hostname;
  // Servers print the address of every interface as their own, and a browser takes that to mean loopback.
  const isLoopback = /(^|\.)localhost\.?$|^0\.0\.0\.0$|^\[::(1|ffff:7f..:\w+|ffff:0:0)?\]$/.test(hostname);
  return isLoopback ? LOOPBACK : undefined;
}

function loopbackPort(url: URL | undefined): FarPort | undefined {
  const host = url && loopbackHost(url.hostname);
  if (!url || !host || url.port === '0') return undefined;
  return { host, port: Number(url.port || (url.protocol === 'https:' ? 443 : 80)) };
}

export function readWebAddress(text: string): WebAddress {
  const url = webUrl(text);
  if (!url) throw usageFailure(`"${text.slice(0, 80)}" is not a web address`, 'only http:// and https:// URLs open');
  return { url, page: loopbackPort(url), callback: loopbackPort(webUrl(url.searchParams.get('redirect_uri') ?? '')) };
}

/** The URL of a page on the host's loopback, as this machine reaches it through a forward at `port`. */
export function throughForward(url: URL, port: number): URL {
  const near = new URL(url);
  if (!/(^|\.)localhost$|^127\.0\.0\.1$|^\[::1\]$/.test(url.hostname)) near.hostname = LOOPBACK;
  near.port = String(port);
  return near;
}
