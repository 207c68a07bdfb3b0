// Where a daemon is (this machine, a host reached by ssh, or a listener's URL), and how users write that.
import { usageFailure } from './failure';
import { checkSessionName } from './text';

export const SCHEMES = ['ws', 'wss', 'quic'] as const;
export type Scheme = (typeof SCHEMES)[number];

export interface Address {
  scheme: Scheme;
  /** A name or an IP address, without brackets. */
  host: string;
  port: number;
}

export type Target = { kind: 'local' } | { kind: 'ssh'; destination: string } | ({ kind: 'listener' } & Address);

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

export function parseTarget(text: string | undefined): Target {
  if (text === undefined || text === 'local') return LOCAL;
  if (text.includes('://')) return { kind: 'listener', ...parseAddress(text) };
  // A leading dash would be read by ssh as an option.
  if (/^(?!-)([^\s\p{Cc}#]+@)?(?!-)[^\s\p{Cc}#@/]+$/u.test(text)) return { kind: 'ssh', destination: text };
  throw usageFailure(`"${text}" is not a target`, 'write [user@]host, or a URL such as wss://host:port');
}

export function formatTarget(target: Target): string {
  if (target.kind === 'local') return 'local';
  return target.kind === 'ssh' ? target.destination : formatAddress(target);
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
