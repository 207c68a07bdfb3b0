// The steps from this machine's agent to a daemon.
import { VERSION } from '../../../machine/installation';
import { randomWord } from '../../../machine/random';
import { causeIn, codeOf, Failure } from '../../../protocol/failure';
import { STATUS } from '../../../protocol/requests';
import { formatAddress, formatTarget, type Target } from '../../../protocol/target';
import { plural } from '../../../protocol/text';
import { sshConfig } from '../../../transport/ssh/config';
import { findAgent } from '../../core/agent/find';
import { dialListener } from '../../core/dial-listener';
import type { Greeted } from '../../core/greeting';
import { type RouteOptions, routeTo } from '../../core/route';
import { requestDirect } from '../../core/ssh-route';
import { upgradeHint } from '../../core/versions';
import { countKeys } from './keys';
import type { Step } from './step';

/** Failures of a dial that show that ssh itself got in. */
const PAST_SSH = ['no_muxd', 'no_daemon', 'host_failed', 'unsafe_folder', 'usage'];

export function agentSteps(target: Target): Step[] {
  let keys: number | undefined;
  const checkAgent = async () => {
    const path = await findAgent(target);
    keys = await countKeys(path);
    if (keys !== undefined) return path;
    throw new Failure('no_agent', `the ssh agent at ${path} does not answer; start one with \`eval $(ssh-agent)\``);
  };
  const checkKeys = async () => {
    if (keys) return plural(keys, 'key');
    throw new Failure('no_agent', 'the agent holds no keys, or is locked; add one with `ssh-add`');
  };
  return [
    { name: 'local agent', check: checkAgent },
    { name: 'keys', check: checkKeys },
  ];
}

async function checkDirect(greeted: Greeted, destination: string, signal: AbortSignal): Promise<string> {
  const { hostname, proxied } = await sshConfig(destination);
  if (proxied) throw new Error('a jump host is in the way; mux stays on ssh, and logs in again for each redial');
  try {
    const { address, key } = await requestDirect(greeted, 'wss', hostname);
    (await dialListener(address, key, signal)).destroy();
    return `${formatAddress(address)} can be reached`;
  } catch (error) {
    if (codeOf(error) === 'refused') throw error;
    const fix = 'mux stays on ssh; to redial without a login, open a range of ports there and name it in `direct`';
    throw new Error(`${causeIn(error)}; ${fix}`);
  }
}

async function describeSigners({ caller }: Greeted, target: Target): Promise<string> {
  const { sessions } = await caller.call(STATUS, {});
  const attach = `\`mux -A${target.kind === 'local' ? '' : ` ${formatTarget(target)}`}\``;
  const each = sessions.map(({ name, signer }) => `${name}: ${signer?.label ?? 'nobody'}`);
  return `${each.length > 0 ? each.join(', ') : 'there are no sessions yet'}; you will, after ${attach}`;
}

/** A daemon that is started only for this exits again when `close` is called. */
export function daemonSteps(options: RouteOptions): { steps: Step[]; close(): Promise<void> } {
  const { target } = options;
  const { signal } = new AbortController();
  let greeted: Greeted;
  let dialled: Promise<Greeted> | undefined;
  const dial = () => {
    const first = { self: { client: randomWord(16) }, after: undefined, signal };
    dialled ??= routeTo({ ...options, transport: 'ssh', start: true }).then((route) => route.open(first));
    return dialled;
  };
  const checkSsh = async () => {
    await dial().catch((error) => PAST_SSH.includes(codeOf(error) ?? '') || Promise.reject(error));
    return `logged in to ${formatTarget(target)}`;
  };
  const checkDaemon = async () => {
    greeted = await dial();
    return `${greeted.daemon.version} on ${greeted.daemon.host}, at ${greeted.daemon.socket}`;
  };
  const checkVersion = async () => {
    const hint = upgradeHint(greeted.daemon, VERSION, target);
    if (hint) throw new Error(hint);
    return `no older than this mux, ${VERSION}`;
  };
  const overSsh = (step: (destination: string) => Step) => (target.kind === 'ssh' ? [step(target.destination)] : []);
  return {
    steps: [
      ...overSsh(() => ({ name: 'ssh', check: checkSsh })),
      { name: 'muxd', check: checkDaemon },
      { name: 'version', check: checkVersion, optional: true },
      ...overSsh((to) => ({ name: 'direct link', check: () => checkDirect(greeted, to, signal), optional: true })),
      { name: 'who signs', check: () => describeSigners(greeted, target) },
    ],
    close: async () => greeted?.link.close(),
  };
}
