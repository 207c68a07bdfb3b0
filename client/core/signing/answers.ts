// Answers a daemon's channels for gpg and for git credentials, and records each use. offer.ts has checked the consent.
import { homedir } from 'node:os';
import pLimit from 'p-limit';
import { fillCredential } from '../../../machine/git';
import type { Channel } from '../../../protocol/channels/channel';
import type { CredentialQuery } from '../../../protocol/channels/signing';
import { messageOf } from '../../../protocol/failure';
import type { AgentLogEntry } from '../agent/entry';
import { dialGpgAgent, exportPublicKeys, listSecretKeys } from './gpg-keys';
import { GpgRelay } from './gpg-relay';

/** Programs that hosts can have this client run at once. One that asks a person is not hidden among hundreds. */
const RUNNING_MAX = 8;
const runningGit = pLimit(RUNNING_MAX);
const runningGpg = pLimit(RUNNING_MAX);

export type Use = Omit<AgentLogEntry, 'at' | 'host' | 'session'>;

/** It runs at home, so that the repository in which mux was started has no say. */
export function findCredential(query: CredentialQuery, signal?: AbortSignal): Promise<string | undefined> {
  return fillCredential(query, { cwd: homedir(), signal });
}

export async function answerCredential(channel: Channel, query: CredentialQuery, record: (use: Use) => void) {
  const gone = new AbortController();
  channel.handle({ data: () => channel.close('a credential cannot be stored'), closed: () => gone.abort() });
  let refusal = 'git has none stored there';
  const credential = await runningGit(() => (channel.closed ? undefined : findCredential(query, gone.signal))).catch(
    (error) => {
      refusal = `git cannot be run there (${messageOf(error)})`;
      return undefined;
    },
  );
  // The user's name is not recorded, because with some forges it is the token.
  const granted = credential !== undefined && !channel.closed;
  record({ key: null, signed: false, kind: 'credential', destination: query.forge, granted });
  if (credential === undefined) return channel.close(refusal);
  channel.write(Buffer.from(credential));
  channel.close();
}

export async function answerGpgKeys(channel: Channel): Promise<void> {
  channel.handle({ data: () => {}, closed: () => {} });
  const keys = await runningGpg(() => (channel.closed ? undefined : exportPublicKeys()));
  if (keys) channel.write(keys);
  channel.close();
}

export async function answerGpg(
  channel: Channel,
  record: (use: Use) => void,
  complain: (text: string) => void,
): Promise<void> {
  const relay = new GpgRelay(channel);
  const dialled = await runningGpg(() => (channel.closed ? undefined : dialGpgAgent()));
  if (!dialled) return;
  await relay.run(dialled.agent, dialled.greeting, async ({ operation, keygrip, granted, pinentryError }) => {
    if (pinentryError)
      complain(`gpg could not ask for your passphrase here (${pinentryError}); use a graphical pinentry`);
    const keys = await runningGpg(listSecretKeys).catch(() => []);
    const key = keys.find((each) => each.keygrip === keygrip?.toUpperCase())?.fingerprint ?? null;
    record({ key, signed: granted && operation === 'sign', kind: 'gpg', operation, granted });
  });
  channel.close();
}
