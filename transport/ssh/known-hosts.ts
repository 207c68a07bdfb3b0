// Looks keys up in known_hosts files, whose format is in sshd(8).

import { homedir } from 'node:os';
import { loadCrypto } from '../../machine/crypto';
import { readText } from '../../machine/files';
import { matchesWildcards } from '../../machine/host-patterns';
import { ignoringErrors } from '../../protocol/failure';
import type { SshSettings } from './config';
import { parseCertificate, plainKey } from './keys';

/** The name under which ssh looks a host up. */
export function knownHostsName(host: string, port: string | undefined): string {
  return (port === undefined || port === '22' ? host : `[${host}]:${port}`).toLowerCase();
}

function isMatch(pattern: string, name: string): boolean {
  const [, salt, hash] = /^\|1\|(.+)\|(.+)$/.exec(pattern) ?? [];
  if (salt) return loadCrypto().createHmac('sha1', Buffer.from(salt, 'base64')).update(name).digest('base64') === hash;
  return matchesWildcards(pattern.toLowerCase(), name.toLowerCase());
}

function coversName(patterns: string[], name: string): boolean {
  const matching = patterns.filter((pattern) => isMatch(pattern.replace(/^!/, ''), name));
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith('!'));
}

export class KnownHosts {
  private readonly lines: string[];

  constructor(text: string) {
    this.lines = text.split('\n');
  }

  /** Reads the files that ssh would. `ssh -G` separates paths by spaces, so a space counts only before `/` or `~`. */
  static read(settings: SshSettings): KnownHosts {
    const lists = ['userknownhostsfile', 'globalknownhostsfile'].map((keyword) => settings.get(keyword) ?? '');
    const paths = lists.flatMap((list) => list.split(/ (?=[/~])/)).map((path) => path.replace(/^~(?=\/)/, homedir));
    return new KnownHosts(paths.map((path) => ignoringErrors(() => readText(path)) ?? '').join('\n'));
  }

  /** These lines and more, such as those from a KnownHostsCommand. */
  with(text: string): KnownHosts {
    return text ? new KnownHosts([...this.lines, text].join('\n')) : this;
  }

  /** Whether any key is listed under this name. An authority does not count. */
  hasEntry(name: string): boolean {
    return this.lines.some((line) => coversName(/^\s*([^#@\s]\S*)\s/.exec(line)?.[1]?.split(',') ?? [], name));
  }

  /** Whether this key is listed for the host, or is a certificate for the host from a listed authority. */
  isKeyOf({ name, principal }: { name: string; principal: string }, blob: Buffer): boolean {
    const certificate = parseCertificate(blob);
    const key = certificate?.key ?? blob;
    if ([key, certificate?.authority].some((each) => each && this.patternsOf(each, '@revoked').length > 0))
      return false;
    if (this.patternsOf(key).some((patterns) => coversName(patterns, name))) return true;
    if (!certificate?.principals.some((pattern) => isMatch(pattern, principal))) return false;
    return this.patternsOf(certificate.authority, '@cert-authority').some((patterns) => coversName(patterns, name));
  }

  /** A name for the host that has this key. A hashed line cannot be read, so the candidates are tried against it. */
  nameOf(blob: Buffer, candidates: string[]): string | undefined {
    const lines = this.patternsOf(plainKey(blob));
    const written = lines.flat().filter((pattern) => !/^[|!]|[*?]/.test(pattern));
    return [...written, ...candidates].find((name) => lines.some((patterns) => coversName(patterns, name)));
  }

  /** The host patterns of each line that has this key and this marker. */
  private patternsOf(key: Buffer, marker?: string): string[][] {
    const base64 = key.toString('base64');
    return this.lines.flatMap((line) => {
      const [, found, hosts, listed] =
        (line.includes(base64) && /^\s*(?:(@\S+)\s+)?([^#\s]\S*)\s+\S+\s+(\S+)/.exec(line)) || [];
      return hosts && found === marker && listed === base64 ? [hosts.split(',')] : [];
    });
  }
}
