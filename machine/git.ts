// Asks git for a credential, and has a session's git read the configuration that its daemon writes.
import { spawn } from 'node:child_process';
import { basename, join } from 'node:path';
import { CREDENTIAL_MAX, type CredentialQuery } from '../protocol/channels/signing';
import { stateFolder } from './folders';

/** How long git's helpers may take. One may wait for a person to unlock a keychain or to log in. */
const FILL_MS = 300_000;

const INCLUDE = / ?'include\.path=(?:[^']|'\\'')*\/git\/mux-agent-[\w-]+\.config'/g;

/** Not in the agent folder: if a cleaner removed that from /tmp, another user could put commands for git there. */
export function gitConfigPath(agentFolder: string): string {
  return join(stateFolder(), 'git', `${basename(agentFolder)}.config`);
}

/** The value of GIT_CONFIG_PARAMETERS without the file of any daemon. */
export function withoutGitConfig(parameters = ''): string {
  return parameters.replace(INCLUDE, '').trim();
}

/**
 * The value of GIT_CONFIG_PARAMETERS for a session. git skips the file while it is missing. This is the variable of
 * `git -c`, which git reads last. GIT_CONFIG_COUNT would not do, since a profile that sets it would replace ours.
 */
export function withGitConfig(parameters: string | undefined, agentFolder: string): string {
  const include = `include.path=${gitConfigPath(agentFolder)}`.replaceAll("'", "'\\''");
  return `${withoutGitConfig(parameters)} '${include}'`.trim();
}

export function parseCredential(text: string): Map<string, string> {
  return new Map([...text.matchAll(/^([^=\n]+)=([^\n]*)/gm)].map(([, name = '', value = '']) => [name, value]));
}

function formatCredential(fields: [name: string, value: string | undefined][]): string {
  return fields.map(([name, value]) => (value === undefined ? '' : `${name}=${value}\n`)).join('');
}

/**
 * Runs `git credential fill` with no way to prompt. Resolves to undefined if no helper has a credential. Only the name,
 * the password and its expiry are returned: a refresh token would let a host make new passwords for good.
 */
export async function fillCredential(
  { forge, path, username }: CredentialQuery,
  { env = process.env, cwd, signal }: { env?: NodeJS.ProcessEnv; cwd?: string; signal?: AbortSignal },
): Promise<string | undefined> {
  const git = spawn('git', ['credential', 'fill'], {
    ...{ cwd, signal, timeout: FILL_MS },
    env: { ...env, GIT_TERMINAL_PROMPT: '0', GIT_ASKPASS: '' },
    stdio: ['pipe', 'pipe', 'ignore'],
    // With no controlling terminal, a helper cannot read keystrokes that are meant for a session.
    detached: true,
  });
  let output = '';
  git.stdout.setEncoding('utf8').on('data', (text) => {
    output += text;
    if (output.length > CREDENTIAL_MAX) git.kill();
  });
  git.stdin
    .on('error', () => {})
    .end(formatCredential(Object.entries({ protocol: 'https', host: forge, path, username })));
  const status = await new Promise((resolve, reject) => git.on('error', reject).on('close', resolve));
  if (status !== 0 || output.length > CREDENTIAL_MAX) return undefined;
  const fields = parseCredential(output);
  return formatCredential(['username', 'password', 'password_expiry_utc'].map((name) => [name, fields.get(name)]));
}
