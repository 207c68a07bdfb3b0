// Turns a sign request into the fields of a log entry, with a name for the host of a login.

import { readText } from '../../../machine/files';
import { DEFAULT_SETTINGS, loadSettings } from '../../../machine/settings';
import { ignoringErrors } from '../../../protocol/failure';
import { hostOf, type Target } from '../../../protocol/target';
import { within } from '../../../protocol/wait';
import { knownReport } from '../../../transport/ssh/config';
import { keyFingerprint } from '../../../transport/ssh/keys';
import { KnownHosts, knownHostsName } from '../../../transport/ssh/known-hosts';
import { parseSignRequest } from './sign-request';

/** The answer waits this long at most for a name. Only an ssh configuration with a slow `Match exec` takes as long. */
const NAME_WAIT_MS = 500;
const FORGES = [
  ...['github.com', '[ssh.github.com]:443', 'gitlab.com', '[altssh.gitlab.com]:443', 'bitbucket.org'],
  ...['codeberg.org', 'git.sr.ht', 'ssh.dev.azure.com', 'hf.co'],
];

/** Each name in the ssh configuration, with each of its ports. */
function configuredNames(files: string[]): string[] {
  const text = files.map((file) => ignoringErrors(() => readText(file)) ?? '').join('\n');
  const valuesOf = (keywords: string) => {
    const lines = text.matchAll(new RegExp(`^[ \\t]*(?:${keywords})[ \\t=]+([^#\\n]+)`, 'gim'));
    return [...new Set([...lines].flatMap(([, values = '']) => values.match(/[^\s"]+/g) ?? []))];
  };
  const ports = [undefined, ...valuesOf('Port')];
  const hosts = valuesOf('Host|HostName|HostKeyAlias').filter((host) => !/[*?!%]/.test(host));
  return ports.flatMap((port) => hosts.map((host) => knownHostsName(host, port)));
}

/** The name comes from this machine's known_hosts, never from the far side. */
async function hostName(hostKey: Buffer, target: Target): Promise<string | undefined> {
  const host = target.kind === 'ssh' ? target : { destination: 'localhost' };
  const { settings, files } = await knownReport(host);
  const { hosts } = await loadSettings().catch(() => DEFAULT_SETTINGS);
  const own = [host.destination, ...hosts.keys()].map((each) => hostOf(each).toLowerCase());
  return KnownHosts.read(settings).nameOf(hostKey, [...FORGES, ...configuredNames(files), ...own]);
}

export async function describeRequest(request: Uint8Array, target: Target) {
  const { key, purpose } = parseSignRequest(request);
  const fingerprint = key ? keyFingerprint(key) : null;
  if (purpose.kind !== 'login') return { key: fingerprint, ...purpose };
  const { hostKey, ...login } = purpose;
  const name = hostKey && (await within(NAME_WAIT_MS, hostName(hostKey, target)));
  return { key: fingerprint, ...login, destination: name ?? (hostKey ? keyFingerprint(hostKey) : null) };
}
