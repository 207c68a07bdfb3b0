// Reads `-L`, `-R` and `-D` in the forms that ssh takes.

import { toBytes } from './bytes';
import type { Endpoint } from './endpoint';
import { usageFailure } from './failure';
import { UNIX_PATH_MAX } from './limits';
import { formatHostPort } from './target';

export interface Forward {
  /** `L` and `D` listen on the client's machine and dial from the daemon's. `R` is the other way round. */
  flag: 'L' | 'R' | 'D';
  /** As the user wrote it. */
  spec: string;
  listen: Endpoint;
  /** Without one, the listener is a SOCKS proxy, and each connection names its own destination. */
  to?: Endpoint;
  /** For a SOCKS proxy on the daemon's machine: the words of ssh's PermitRemoteOpen. */
  permitted?: string[];
}

/** Looks up the `${VARIABLE}`s and the service names in a forward. */
export interface ForwardNames {
  variable(name: string): string | undefined;
  service(name: string): number | undefined;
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

function portOf(field: string, names: ForwardNames): number | undefined {
  if (/^\d+$/.test(field)) return Number(field);
  return /^[a-z][\w.+-]*$/i.test(field) ? names.service(field) : undefined;
}

/** A path alone, or a host and a port. */
function endpointOf([first = '', second, ...extra]: string[], names: ForwardNames): Endpoint | undefined {
  if (second === undefined) return isPath(first) ? { path: first } : undefined;
  const port = extra.length === 0 && /^[^\s/[\]]+$/.test(first) ? portOf(second, names) : undefined;
  return port === undefined ? undefined : { host: first, port };
}

function listenEndpointOf(fields: string[], names: ForwardNames): Endpoint | undefined {
  const [first = '', ...rest] = fields;
  if (rest.length > 0) return endpointOf([first || EVERY_ADDRESS, ...rest], names);
  return endpointOf(isPath(first) ? [first] : [LOOPBACK, first], names);
}

/** As in ssh, variables are expanded before the text is split, and an unset one is an error. */
function fieldsOf(spec: string, names: ForwardNames): string[] | undefined {
  const expanded = spec.replace(/\$\{([^}]*)\}/g, (_, name: string) => {
    const value = names.variable(name);
    if (value !== undefined) return value;
    throw usageFailure(
      `the forward "${spec.slice(0, 120)}" has a variable that is not set`,
      `set ${name.slice(0, 60)}`,
    );
  });
  const fields = /\p{Cc}/u.test(expanded) ? undefined : splitFields(expanded.trim());
  return fields?.some((field) => !isPath(field) && field.length > HOST_MAX) ? undefined : fields;
}

/** Undefined unless the text is only a place to listen, such as 8080 or 127.0.0.1:8080. */
export function parseListenEndpoint(spec: string, names: ForwardNames): Endpoint | undefined {
  const fields = fieldsOf(spec, names);
  return fields && listenEndpointOf(fields, names);
}

/** A bare port is the same on both sides. For `-R` that departs from ssh, where it asks for a SOCKS proxy. */
function endsOf(flag: Forward['flag'], fields: string[], names: ForwardNames): Partial<Forward> {
  if (flag === 'D') return { listen: listenEndpointOf(fields, names) };
  const toFields = isPath(fields.at(-1) ?? '') ? 1 : 2;
  const bare = fields.length === 1 && toFields === 2 && listenEndpointOf(fields, names);
  if (bare) return { listen: bare, to: bare };
  return {
    listen: listenEndpointOf(fields.slice(0, -toFields), names),
    to: endpointOf(fields.slice(-toFields), names),
  };
}

export function parseForward(flag: Forward['flag'], spec: string, names: ForwardNames): Forward {
  const wrong = (what: string, advice: string) => usageFailure(`-${flag} "${spec.slice(0, 120)}" ${what}`, advice);
  const fields = fieldsOf(spec, names);
  const { listen, to } = fields ? endsOf(flag, fields, names) : {};
  if (!listen || (!to && flag !== 'D')) {
    if (flag === 'R' && fields?.length === 2 && listenEndpointOf(fields, names))
      throw wrong('asks for a SOCKS proxy on the host', 'write that as a RemoteForward in the ssh config');
    const forms = '[BIND:]PORT:HOST:PORT or one PORT, with IPv6 in brackets, or a socket path for either side';
    throw wrong('is not a forward', `write ${flag === 'D' ? '[BIND:]PORT' : forms}`);
  }

  const inRange = (end: Endpoint, least: number) => 'path' in end || (end.port >= least && end.port <= 65535);
  if (!inRange(listen, flag === 'R' ? 0 : 1) || (to && !inRange(to, 1))) {
    throw wrong('has a port out of range', 'use 1 to 65535, or -R 0:HOST:PORT to listen on any free port');
  }
  if ([listen, to].some((end) => end && 'path' in end && toBytes(end.path).length > UNIX_PATH_MAX)) {
    throw wrong(`has a socket path that is too long, past ${UNIX_PATH_MAX} bytes`, 'choose a shorter one');
  }
  return { flag, spec, listen, to };
}

/** Splits a line such as `-L 3000`, as the settings and the prompt take it. Without a flag, it is a `-L`. */
export function splitForwardLine(line: string): { flag: Forward['flag']; spec: string } {
  const [, flag = 'L', spec = ''] = /^(?:-?([LRD])\s*)?(.*)$/s.exec(line.trim()) ?? [];
  return { flag: flag as Forward['flag'], spec };
}

export function parseForwardLine(line: string, names: ForwardNames): Forward {
  const { flag, spec } = splitForwardLine(line);
  return parseForward(flag, spec, names);
}

export function formatEndpoint(endpoint: Endpoint): string {
  return 'path' in endpoint ? endpoint.path : formatHostPort(endpoint.host, endpoint.port);
}
