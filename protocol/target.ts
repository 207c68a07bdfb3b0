// Where a daemon is (this machine, a host reached by ssh, or a listener's URL), and how users write that.
import { ignoringErrors, usageFailure } from './failure';
import { checkSessionName } from './names';
import { hasControls, shellQuote } from './text';

export const SCHEMES = ['ws', 'wss', 'quic'] as const;
export type Scheme = (typeof SCHEMES)[number];

export interface Address {
  scheme: Scheme;
  /** A name or an IP address, without brackets. */
  host: string;
  port: number;
}

/** The flags of ssh that are kept as they were given. `-p` and `-l` become part of the host's name. */
export const KEPT_SSH_FLAGS = ['-i', '-J', '-F', '-o'] as const;
export type SshFlag = [name: (typeof KEPT_SSH_FLAGS)[number], value: string];

export interface SshHost {
  /** `[user@]host` */
  destination: string;
  port?: number;
  flags?: SshFlag[];
}

export type Target = { kind: 'local' } | ({ kind: 'ssh' } & SshHost) | ({ kind: 'listener' } & Address);

export const LOCAL: Target = { kind: 'local' };

export function parseAddress(url: string): Address {
  const [, word, bracketed, plain, digits] =
    /^([a-z]+):\/\/(?:\[([\da-f:.]+(?:%[\w.-]+)?)\]|([\w.-]+)):(\d{1,5})\/?$/i.exec(url) ?? [];
  const scheme = SCHEMES.find((each) => each === word?.toLowerCase());
  const host = bracketed ?? plain;
  const port = Number(digits);
  if (!scheme || !host || port > 65535) {
    throw usageFailure(`"${url}" is not a listener's URL`, 'write ws://, wss:// or quic://, then host:port');
  }
  return { scheme, host: host.toLowerCase(), port };
}

export function formatHostPort(host: string, port: number): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function formatAddress({ scheme, host, port }: Address): string {
  return `${scheme}://${formatHostPort(host, port)}`;
}

/** A leading dash would be read by ssh as an option. */
function isPlainDestination(text: string): boolean {
  return /^(?!-)([^\s#]+@)?(?!-)[^\s#@/]+$/.test(text) && !hasControls(text);
}

export function hostOf(destination: string): string {
  return destination.slice(destination.lastIndexOf('@') + 1);
}

export function parseSshPort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) >= 1 && Number(text) <= 65535) return Number(text);
  throw usageFailure(`"${text}" is not a port`, 'write a number from 1 to 65535');
}

export function withUser(user: string, host: string): string {
  if (/^(?!-)\P{Cc}+$/u.test(user)) return `${user}@${host}`;
  throw usageFailure(`"${user}" is not a user's name`, 'write one that does not begin with a dash');
}

function parseSshUrl(url: string): Target {
  const [, encoded, bracketed, plain, digits] =
    /^ssh:\/\/(?:([^/]+)@)?(?:\[([\da-f:.]+(?:%[\w.-]+)?)\]|(?!-)([^\s\p{Cc}#@/:[\]]+))(?::(\d+))?\/?$/iu.exec(url) ??
    [];
  const host = bracketed ?? plain;
  if (!host) throw usageFailure(`"${url}" is not an ssh URL`, 'write ssh://[user@]host[:port], with no path');
  const user = encoded && (ignoringErrors(() => decodeURIComponent(encoded)) ?? encoded);
  return {
    kind: 'ssh',
    destination: user ? withUser(user, host) : host,
    ...(digits && { port: parseSshPort(digits) }),
  };
}

export function parseTarget(text: string | undefined): Target {
  if (text === undefined || text === 'local') return LOCAL;
  if (/^ssh:\/\//i.test(text)) return parseSshUrl(text);
  if (text.includes('://')) return { kind: 'listener', ...parseAddress(text) };
  if (isPlainDestination(text)) return { kind: 'ssh', destination: text };
  throw usageFailure(`"${text}" is not a target`, 'write [user@]host, or a URL such as wss://host:port');
}

/** `[user@]host` where that says it all, and else an ssh URL. */
export function formatSshHost({ destination, port }: SshHost): string {
  if (!port && destination !== 'local' && isPlainDestination(destination)) return destination;
  const host = hostOf(destination);
  const user = host === destination ? '' : `${encodeURIComponent(destination.slice(0, -host.length - 1))}@`;
  return `ssh://${user}${formatHostPort(host, port ?? 0).replace(/:0$/, '')}`;
}

/** What `parseTarget` reads. It leaves out ssh's flags. */
export function formatTarget(target: Target): string {
  if (target.kind === 'local') return 'local';
  return target.kind === 'ssh' ? formatSshHost(target) : formatAddress(target);
}

/** A target with its flags, quoted for a shell: what follows `mux` or `ssh` to reach it. */
export function targetWords(target: Target | SshHost): string {
  if (!('destination' in target)) return shellQuote(formatTarget(target));
  return [...(target.flags?.flat() ?? []), formatSshHost(target)].map(shellQuote).join(' ');
}

/** Such as " on box", to follow a word in a message. Empty for this machine. */
export function onTarget(target: Target): string {
  return target.kind === 'local' ? '' : ` on ${formatTarget(target)}`;
}

export interface Spec {
  target: Target;
  /** Without one, every session there. */
  name?: string;
}

export function parseSpec(text: string): Spec {
  const at = text.indexOf('#');
  if (at < 0) return { target: parseTarget(text) };
  return { target: parseTarget(text.slice(0, at) || undefined), name: checkSessionName(text.slice(at + 1)) };
}
