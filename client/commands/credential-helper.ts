// `muxd credential`: git's credential helper in a session. server/signing/credentials.ts says when git runs it.
import { text } from 'node:stream/consumers';
import { fillCredential, parseCredential, withoutGitConfig } from '../../machine/git';
import { type CredentialQuery, GET_CREDENTIAL } from '../../protocol/channels/signing';
import { hasTrait, messageOf } from '../../protocol/failure';
import { normalizeForge } from '../../protocol/forge';
import type { Result } from '../../protocol/requests';
import { LOCAL } from '../../protocol/target';
import { stripControls } from '../../protocol/text';
import { withClient } from '../core/connect';

/** An upgrade or a crash cuts a request off, and the next daemon is then asked. */
const TRIES = 3;

async function askDaemon(sock: string | undefined, query: CredentialQuery): Promise<Result<typeof GET_CREDENTIAL>> {
  const params = { ...query, session: process.env.MUX_SESSION };
  for (let tries = 1; ; tries++) {
    try {
      return await withClient({ target: LOCAL, sock }, (client) => client.call(GET_CREDENTIAL, params));
    } catch (error) {
      if (tries === TRIES || !hasTrait(error, 'redial')) return { refusal: messageOf(error), watched: true };
    }
  }
}

/**
 * Reads git's question, and resolves with the answer for it. `explain` is for a forge that no client has offered, after
 * the host's own helpers have found nothing.
 */
export async function answerGit(sock: string | undefined, { explain }: { explain: boolean }): Promise<string> {
  const fields = parseCredential(await text(process.stdin));
  const forge = fields.get('protocol') === 'https' && normalizeForge(fields.get('host') ?? '');
  if (!forge) return '';
  const say = (line: string) => process.stderr.write(`mux: ${stripControls(line)}\n`);
  if (explain) {
    // git has the host's helpers in its list here, and would give them a client's token to store.
    say(`no client offers a credential for ${forge}; to offer one, add it to \`credentials\` in your settings`);
    return '';
  }
  const query = { forge, path: fields.get('path'), username: fields.get('username') };
  const { credential, refusal = '', watched } = await askDaemon(sock, query);
  if (credential) return credential;
  // The host's own helpers are out of git's list for this forge, but what they have stored still serves.
  const env = { ...process.env, GIT_CONFIG_PARAMETERS: withoutGitConfig(process.env.GIT_CONFIG_PARAMETERS) };
  const own = await fillCredential(query, { env }).catch(() => undefined);
  if (own) return own;
  say(refusal);
  // With nobody attached, git's prompt for a password would wait for ever.
  return watched ? '' : 'quit=1\n';
}
