// Turns a request to the agent into the fields of a log entry, with a name for the host of a login.

import { namedTargets } from '../../../machine/host-patterns';
import { DEFAULT_SETTINGS, loadSettings } from '../../../machine/settings';
import { ignoringErrors } from '../../../protocol/failure';
import { hostOf, type Target } from '../../../protocol/target';
import { within } from '../../../protocol/wait';
import { knownReport } from '../../../transport/ssh/config';
import { configuredValues } from '../../../transport/ssh/config-files';
import { keyFingerprint, readPublicPart, SshReader } from '../../../transport/ssh/keys';
import { KnownHosts, knownHostsName } from '../../../transport/ssh/known-hosts';
import type { AgentLogEntry } from './entry';
import { CHANGES } from './messages';
import { parseSignRequest } from './sign-request';

/** How long a signature may be delayed to look up its host's name. Only a slow `Match exec` takes this long. */
const NAME_WAIT_MS = 500;
const FORGES = [
  ...['github.com', '[ssh.github.com]:443', 'gitlab.com', '[altssh.gitlab.com]:443', 'bitbucket.org'],
  ...['codeberg.org', 'git.sr.ht', 'ssh.dev.azure.com', 'hf.co'],
];

/** The known_hosts name for each pair of a host and a port in the ssh configuration. */
async function configuredNames(files: string[]): Promise<string[]> {
  const ports = [undefined, ...(await configuredValues(files, ['Port']))];
  const hosts = (await configuredValues(files, ['Host', 'HostName', 'HostKeyAlias'])).filter(
    (host) => !/[*?!%]/.test(host),
  );
  return ports.flatMap((port) => hosts.map((host) => knownHostsName(host, port)));
}

/** The name comes from this machine's known_hosts, never from the far side. */
async function hostName(hostKey: Buffer, target: Target): Promise<string | undefined> {
  const host = target.kind === 'ssh' ? target : { destination: 'localhost' };
  const { settings, files } = await knownReport(host);
  const { hosts } = await loadSettings().catch(() => DEFAULT_SETTINGS);
  const own = [host.destination, ...namedTargets(hosts.keys())].map((each) => hostOf(each).toLowerCase());
  return KnownHosts.read(settings).nameOf(hostKey, [...FORGES, ...(await configuredNames(files)), ...own]);
}

/** Copies nothing secret from the request, which may hold a private key or a password. */
export function describeChange(request: Uint8Array): Pick<AgentLogEntry, 'key' | 'kind' | 'all'> {
  const { kind = 'other', key: form, all } = CHANGES[request[4] ?? 0] ?? {};
  const reader = new SshReader(request.subarray(5));
  const key = form && ignoringErrors(() => (form === 'public' ? reader.string() : readPublicPart(reader)));
  return { key: key ? keyFingerprint(key) : null, kind, all };
}

export async function describeSignRequest(request: Uint8Array, target: Target) {
  const { key, purpose } = parseSignRequest(request);
  const fingerprint = key ? keyFingerprint(key) : null;
  if (purpose.kind !== 'login') return { key: fingerprint, ...purpose };
  const { hostKey, ...login } = purpose;
  const name = hostKey && (await within(NAME_WAIT_MS, hostName(hostKey, target)));
  return { key: fingerprint, ...login, destination: name ?? (hostKey ? keyFingerprint(hostKey) : null) };
}
