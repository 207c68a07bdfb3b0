// The checks of `mux doctor` for gpg and for git's credentials: from this machine to a host, and inside a session.
import { withoutGitConfig } from '../../../machine/git';
import { gpgPaths } from '../../../machine/gpg';
import { SIGNING_STATUS } from '../../../protocol/channels/signing';
import { Failure } from '../../../protocol/failure';
import type { Result } from '../../../protocol/requests';
import { LOCAL } from '../../../protocol/target';
import { plural } from '../../../protocol/text';
import { withClient } from '../../core/connect';
import type { Connection } from '../../core/route/handshake';
import { findCredential } from '../../core/signing/answers';
import { dialGpgAgent, listSecretKeys } from '../../core/signing/gpg-keys';
import type { SigningChoices } from '../../core/signing/offer';
import type { Step } from './steps';

type SigningStatus = Result<typeof SIGNING_STATUS>;

const wrong = (summary: string, advice?: string) => new Failure('failed', summary, advice);

/** What the settings offer to a host. The doctor itself offers nothing. */
export function hostSigningSteps({ gpg, credentials = [] }: SigningChoices, dial: () => Promise<Connection>): Step[] {
  const checkGpg = async () => {
    const keys = await listSecretKeys();
    (await dialGpgAgent()).agent.socket.destroy();
    const { problem } = (await (await dial()).caller.call(SIGNING_STATUS, { checkGpg: true })).gpg;
    if (problem) throw wrong(`on the host: ${problem}`);
    return `${plural(keys.length, 'secret key')} here, and mux can take gpg's socket there`;
  };
  const checkForge = async (forge: string) => {
    if (await findCredential({ forge })) return `git here has one for ${forge}`;
    throw wrong(`git here has no credential for ${forge}`, 'set `credential.helper` here, and push to that forge once');
  };
  return [
    ...(gpg ? [{ name: 'gpg', check: checkGpg }] : []),
    ...credentials.map((forge) => ({ name: 'credentials', check: () => checkForge(forge) })),
  ];
}

async function checkGpgHere({ socket, problem, by }: SigningStatus['gpg']): Promise<string> {
  if (!by) throw wrong('no client offers gpg now', 'attach with `gpg: true` for this host in your settings');
  if (!socket) throw wrong(`${by} offers gpg, but ${problem ?? "the daemon does not hold gpg's socket"}`);
  const used = (await gpgPaths()).socket;
  if (used === socket) return `${by} answers, at ${socket}`;
  throw wrong(
    `gpg here uses ${used}, and the daemon listens at ${socket}`,
    'give GNUPGHOME the value that ssh commands get',
  );
}

async function checkForgeHere({ forge, by }: SigningStatus['forges'][number]): Promise<string> {
  if (!by) throw wrong(`no client offers ${forge} now`, `attach with \`credentials: [${forge}]\` in your settings`);
  const parameters = process.env.GIT_CONFIG_PARAMETERS?.trim() ?? '';
  if (withoutGitConfig(parameters) !== parameters) return `${by} answers for ${forge}`;
  const advice = 'start a new session, and have your start-up files only add to that variable';
  throw wrong("GIT_CONFIG_PARAMETERS does not name the daemon's file, so git does not ask mux", advice);
}

/** What the session's daemon has been offered. An offer that has ended is only a note. Empty if the daemon is away. */
export async function sessionSigningSteps(session: string): Promise<Step[]> {
  const ask = (checkGpg: boolean) =>
    withClient({ target: LOCAL }, (client) => client.call(SIGNING_STATUS, { session, checkGpg }));
  const { gpg, forges = [] } = (await ask(false).catch(() => undefined)) ?? {};
  const gpgStep = { name: 'gpg', check: async () => checkGpgHere((await ask(true)).gpg), optional: !gpg?.by };
  return [
    ...(gpg?.by || gpg?.socket ? [gpgStep] : []),
    ...forges.map((each) => ({ name: 'credentials', check: () => checkForgeHere(each), optional: !each.by })),
  ];
}
