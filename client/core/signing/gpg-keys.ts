// The user's gpg keys on this machine, and the way to their agent.
import { AssuanClient, gpgPaths, runGpg } from '../../../machine/gpg';
import { Failure } from '../../../protocol/failure';
import { dialUnix } from '../../../transport/unix';

export interface SecretKey {
  fingerprint: string;
  /** The agent's name for the key. */
  keygrip: string;
}

/** Subkeys too. The format is in GnuPG's doc/DETAILS. Rejects if there is no key. */
export async function listSecretKeys(): Promise<SecretKey[]> {
  const listing = await runGpg(['gpg', '--batch', '--with-colons', '--with-keygrip', '--list-secret-keys']);
  const records = [...listing.toString().matchAll(/^fpr:+(\w+):\n(?:fp2:.*\n)?grp:+(\w+)/gm)];
  if (records.length === 0) throw new Failure('no_agent', 'this machine has no secret gpg key', 'see `gpg -K` here');
  return records.map(([, fingerprint = '', keygrip = '']) => ({ fingerprint, keygrip }));
}

/** Only the user's own keys, without the signatures that would show whom the user knows. */
export async function exportPublicKeys(): Promise<Buffer> {
  const fingerprints = (await listSecretKeys()).map(({ fingerprint }) => fingerprint);
  return runGpg(['gpg', '--batch', '--export-options', 'export-minimal', '--export', ...fingerprints]);
}

/** Dials the agent's restricted socket, where it neither exports nor changes keys. Starts the agent if need be. */
export async function dialGpgAgent(): Promise<{ agent: AssuanClient; greeting: string }> {
  const { extra } = await gpgPaths();
  const advice = 'remove `extra-socket` from gpg-agent.conf, and run `gpgconf --kill gpg-agent`';
  const launchAndDial = async () => {
    await runGpg(['gpgconf', '--launch', 'gpg-agent']);
    return dialUnix(extra).catch(() => Promise.reject(new Failure('no_agent', `no gpg-agent is at ${extra}`, advice)));
  };
  const agent = new AssuanClient(await dialUnix(extra).catch(launchAndDial));
  const { text: greeting } = await agent.reply();
  if (await agent.isRestricted()) return { agent, greeting };
  agent.socket.destroy();
  throw new Failure('no_agent', `the gpg-agent at ${extra} is not restricted, so mux does not offer it`, advice);
}
