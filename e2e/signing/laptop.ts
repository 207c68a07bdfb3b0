// A user's machine with a gpg key, or with a credential helper, and what its agent log says.
import { readFileSync } from 'node:fs';
import { type Machine, need } from '../rig';

/** Gives the machine a key that signs, with a subkey that decrypts. Resolves with its fingerprint. */
export async function makeGpgKey(machine: Machine, address: string, passphrase = ''): Promise<string> {
  const gpg = [need('gpg', 'gnupg'), '--batch'];
  await machine.ok([...gpg, '--passphrase', passphrase, '--quick-gen-key', address, 'future-default']);
  return /^fpr:+(\w+)/m.exec(await machine.ok([...gpg, '--with-colons', '-K']))?.[1] ?? '';
}

/** Gives the machine's git a helper that has this account for every forge. Returns what lists the helper's calls. */
export function keepCredential(machine: Machine, account: string): () => string[] {
  const [user, token] = account.split(':');
  const calls = machine.write('helper-calls', '');
  const answer = `printf 'username=${user}\\npassword=${token}\\noauth_refresh_token=forever\\n'`;
  const helper = machine.write('helper', `#!/bin/sh\necho $1 $(grep ^host=) >>${calls}\n${answer}\n`, 0o755);
  machine.write('.gitconfig', `[credential]\nhelper = ${helper}\n`);
  return () => readFileSync(calls, 'utf8').split('\n').filter(Boolean);
}

export async function agentLog(machine: Machine): Promise<unknown[]> {
  const lines = (await machine.ok(['mux', 'agent', 'log', '--json'])).split('\n').filter(Boolean);
  return lines.map((line) => JSON.parse(line));
}

export const AUTHOR = '[user]\nname = A\nemail = a@example.org\n';
