// One ssh login for a link. `mux HOST` begins its first one before it loads the rest of itself.
import { existsSync } from 'node:fs';
import type { Pipe } from '../../../protocol/link/pipe';
import type { SshHost } from '../../../protocol/target';
import { forwardedAgent, loginAgent } from '../../../transport/ssh/agent-choice';
import { loginSettings, type SshSettings } from '../../../transport/ssh/config';
import { dialSsh, type SshOptions } from '../../../transport/ssh/login';
import { LoginPipe } from '../../../transport/ssh/login-pipe';
import { noteLogin } from '../agent/binds';
import { openTap, type Tap } from '../agent/tap';
import type { Dial } from '../client';
import type { EarlyLogin, RouteOptions } from './dial';

/** There is no tap where there is no agent to offer, nor with an ssh too old to report SessionType, which sends no bind. */
async function tapLogin({ destination }: SshHost, settings: SshSettings): Promise<Tap | undefined> {
  const agents = [loginAgent, forwardedAgent].map((choose) => choose(destination, settings));
  const useful = settings.has('sessiontype') && agents.some((path) => path && existsSync(path));
  return useful ? openTap(agents[0]).catch(() => undefined) : undefined;
}

export async function logInForLink(
  host: SshHost,
  { muxd, sock, start = false, firstPrompts, prompts, onSshMessage, keepBind }: RouteOptions,
  { after, ...progress }: Partial<Pick<Dial, 'after'>> & Pick<SshOptions, 'signal' | 'onStarted' | 'onWritable'>,
): Promise<Pipe> {
  const settings = await loginSettings(host);
  const tap = keepBind ? await tapLogin(host, settings) : undefined;
  const pipe = await dialSsh({
    ...{ host, settings, muxd, sock, ...progress },
    start: !after && start,
    prompts: (after ? prompts : (firstPrompts ?? prompts)) ?? 'none',
    onMessage: onSshMessage,
    fresh: after?.code === 'silent',
    identityAgent: tap?.path,
  }).finally(tap?.close);
  if (tap) noteLogin(host, tap.binds);
  return pipe;
}

/** Resolves once ssh runs, or has failed to start. */
export function beginLogin(host: SshHost, options: RouteOptions): Promise<EarlyLogin> {
  const pipe = new LoginPipe();
  return new Promise((resolve) => {
    const onStarted = () => resolve({ pipe, done });
    const done = logInForLink(host, options, { onStarted, onWritable: (write) => pipe.writable(write) }).then((real) =>
      pipe.loggedIn(real),
    );
    done.catch(onStarted);
  });
}
