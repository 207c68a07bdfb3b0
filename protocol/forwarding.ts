// Reads `-L` and `-R` in the forms that ssh takes.
import { toBytes } from './bytes';
import { usageFailure } from './failure';
import { UNIX_PATH_MAX } from './limits';
import type { Endpoint } from './messages';
import { formatHostPort } from './target';

export interface Forward {
  /** `L` listens on the client's machine and dials from the daemon's. `R` is the other way round. */
  flag: 'L' | 'R';
  /** As the user wrote it. */
  spec: string;
  listen: Endpoint;
  to: Endpoint;
}

/** As a place to listen: every loopback address. */
export const LOOPBACK = 'localhost';

/** As a place to listen: every address of the machine. */
export const EVERY_ADDRESS = '*';

/** The longest DNS name. */
const HOST_MAX = 255;

/** Brackets around a field, or a backslash before a character, keep a colon from ending the field. */
const FIELD = /(?:\[([^\]]*)\]|(?!\[)((?:\\.|[^:\\])*)):/gy;

function splitFields(spec: string): string[] | undefined {
  const matches = [...`${spec}:`.matchAll(FIELD)];
  if (matches.map(([whole]) => whole).join('') !== `${spec}:`) return undefined;
  return matches.map(([, bracketed, plain = '']) => bracketed ?? plain.replace(/\\(.)/g, '$1'));
}

function isPath(field: string): boolean {
  return field.includes('/');
}

/** A path alone, or a host and a port. */
function endpointOf([first = '', digits, ...extra]: string[]): Endpoint | undefined {
  if (digits === undefined) return isPath(first) ? { path: first } : undefined;
  const valid = extra.length === 0 && /^[^\s/[\]]+$/.test(first) && /^\d+$/.test(digits);
  return valid ? { host: first, port: Number(digits) } : undefined;
}

function listenEndpointOf(fields: string[]): Endpoint | undefined {
  const [first = '', ...rest] = fields;
  if (rest.length > 0) return endpointOf([first || EVERY_ADDRESS, ...rest]);
  return endpointOf(isPath(first) ? [first] : [LOOPBACK, first]);
}

/** Undefined unless the text is only a place to listen, such as 8080 or 127.0.0.1:8080. */
export function parseListenEndpoint(spec: string): Endpoint | undefined {
  const fields = splitFields(spec);
  return fields && listenEndpointOf(fields);
}

export function parseForward(flag: 'L' | 'R', spec: string): Forward {
  const wrong = (what: string, advice: string) => usageFailure(`-${flag} "${spec.slice(0, 120)}" ${what}`, advice);
  const advice = 'write [BIND:]PORT:HOST:PORT, with IPv6 in brackets, or a socket path for either side';
  const fields = /\p{Cc}/u.test(spec) ? undefined : splitFields(spec.trim());
  if (!fields || fields.some((field) => !isPath(field) && field.length > HOST_MAX))
    throw wrong('is not a forward', advice);

  const toFields = isPath(fields.at(-1) ?? '') ? 1 : 2;
  const listen = listenEndpointOf(fields.slice(0, -toFields));
  const to = endpointOf(fields.slice(-toFields));
  if (!listen || !to) {
    const socks = flag === 'R' && listenEndpointOf(fields) !== undefined;
    throw wrong(socks ? 'asks for a SOCKS proxy, which mux does not have' : 'is not a forward', advice);
  }

  const inRange = (end: Endpoint, least: number) => 'path' in end || (end.port >= least && end.port <= 65535);
  if (!inRange(listen, flag === 'R' ? 0 : 1) || !inRange(to, 1)) {
    throw wrong('has a port out of range', 'use 1 to 65535, or 0 for -R to listen on any free port');
  }
  if ([listen, to].some((end) => 'path' in end && toBytes(end.path).length > UNIX_PATH_MAX)) {
    throw wrong(`has a socket path that is too long, past ${UNIX_PATH_MAX} bytes`, 'choose a shorter one');
  }
  return { flag, spec, listen, to };
}

export function formatEndpoint(endpoint: Endpoint): string {
  return 'path' in endpoint ? endpoint.path : formatHostPort(endpoint.host, endpoint.port);
}
