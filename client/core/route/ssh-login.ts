// One ssh login for a link. `mux HOST` begins its first one before it loads the rest of itself.
import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { Pipe } from '../../../protocol/link/pipe';
import type { SshHost } from '../../../protocol/target';
import { Condition } from '../../../protocol/wait';
import { forwardedAgent, loginAgent } from '../../../transport/ssh/agent-choice';
import { freshReport, knownReport, loginSettings, type SshSettings } from '../../../transport/ssh/config';
import { dialSsh, type SshOptions } from '../../../transport/ssh/login';
import { LoginPipe } from '../../../transport/ssh/login-pipe';
import { noteLogin } from '../agent/binds';
import { openTap, type Tap } from '../agent/tap';
import type { Dial } from '../client';
import type { EarlyLogin, RouteOptions } from './dial';

/** There is no tap where there is no agent to offer, nor with an ssh too old to report SessionType, which sends no bind. */
async function tapLogin(host: SshHost, settings: SshSettings): Promise<Tap | undefined> {
  const { destination } = host;
  const agents = [loginAgent, forwardedAgent].map((choose) => choose(destination, settings));
  const useful = settings.has('sessiontype') && agents.some((path) => path && existsSync(path));
  // The settings may be cached ones, which must not choose the keys that sign.
  const findAgent = async () => loginAgent(destination, (await knownReport(host)).settings);
  return useful ? openTap(findAgent).catch(() => undefined) : undefined;
}

type Progress = Pick<SshOptions, 'signal' | 'onStarted' | 'onWritable'>;

export async function logInForLink(
  host: SshHost,
  { muxd, sock, start = false, firstPrompts, prompts, onSshMessage, keepBind }: RouteOptions,
  { after, cached, ...progress }: Partial<Pick<Dial, 'after'>> & Progress & { cached?: SshSettings },
): Promise<Pipe> {
  const settings = cached ?? (await loginSettings(host));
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

/** Logs in with cached settings while `ssh -G` runs, and begins again if its report has others. */
async function logInAhead(
  host: SshHost,
  options: RouteOptions,
  progress: Progress,
  cached: SshSettings,
): Promise<Pipe> {
  const controller = new AbortController();
  const started = new Condition();
  const onStarted = () => started.notify();
  const attempt = logInForLink(host, options, { ...progress, cached, onStarted, signal: controller.signal });
  await Promise.race([started.next(), attempt.catch(() => {})]);
  const asking = freshReport(host);
  progress.onStarted?.();
  const { settings } = await asking;
  if (isDeepStrictEqual(settings, cached)) return attempt;
  controller.abort();
  attempt.then((pipe) => pipe.destroy()).catch(() => {});
  return logInForLink(host, options, { ...progress, cached: settings });
}

/** Resolves once ssh runs, or has failed to start. */
export function beginLogin(host: SshHost, options: RouteOptions, cached: SshSettings | undefined): Promise<EarlyLogin> {
  const pipe = new LoginPipe();
  return new Promise((resolve) => {
    const onStarted = () => resolve({ pipe, done });
    const progress: Progress = { onStarted, onWritable: (write) => pipe.writable(write) };
    const login = cached ? logInAhead(host, options, progress, cached) : logInForLink(host, options, progress);
    const done = login.then((real) => pipe.loggedIn(real));
    done.catch(onStarted);
  });
}
