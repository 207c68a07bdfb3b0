// The checks of `mux doctor` along the path from this machine's ssh agent to a daemon.

import { randomId } from '../../../machine/random';
import { asFailure, Failure, hasCode, hasTrait } from '../../../protocol/failure';
import { STATUS } from '../../../protocol/requests';
import { formatAddress, formatTarget, type SshHost, type Target, targetWords } from '../../../protocol/target';
import { plural } from '../../../protocol/text';
import { directHostname, knownReport } from '../../../transport/ssh/config';
import { hasMaster } from '../../../transport/ssh/login';
import { adviceFromHere } from '../../core/advice';
import { realBind } from '../../core/agent/binds';
import { countKeys } from '../../core/agent/connection';
import { findAgent } from '../../core/agent/find';
import { forwardAgentAdvice } from '../../core/agent/forward-agent';
import { dialListener, type RouteOptions } from '../../core/route/dial';
import type { Connection } from '../../core/route/handshake';
import { routeTo } from '../../core/route/route';
import { requestDirect } from '../../core/route/ssh-route';
import { checkLogout } from './logout';
import type { Step } from './steps';

/** For a host that the settings offer no agent to. */
export async function forwardAgentSteps(target: Target): Promise<Step[]> {
  const advice = await forwardAgentAdvice(target);
  const failure = new Failure('no_agent', 'ssh forwards your agent to this host, and mux does so only with -A', advice);
  return advice ? [{ name: 'ForwardAgent', check: () => Promise.reject(failure), optional: true }] : [];
}

export function agentSteps(target: Target): Step[] {
  let keys: number | undefined;
  const checkAgent = async () => {
    const path = await findAgent(target);
    keys = await countKeys(path);
    if (keys !== undefined) return path;
    throw new Failure('no_agent', `the ssh agent at ${path} does not answer`, 'start one with `eval $(ssh-agent)`');
  };
  const checkKeys = async () => {
    if (keys) return plural(keys, 'key');
    throw new Failure('no_agent', 'the agent holds no keys, or is locked', 'add one with `ssh-add`');
  };
  return [
    { name: 'local agent', check: checkAgent },
    { name: 'keys', check: checkKeys },
  ];
}

async function checkDirect(connection: Connection, host: SshHost, signal: AbortSignal): Promise<string> {
  const hostname = await directHostname(host);
  if (!hostname)
    throw new Failure('no_direct', 'a jump host is in the way', 'mux stays on ssh, and logs in again for each redial');
  try {
    const { address, key } = await requestDirect(connection, 'wss', hostname);
    (await dialListener({ address, key }, signal)).destroy();
    return `${formatAddress(address)} can be reached`;
  } catch (error) {
    if (hasCode(error, 'refused')) throw error;
    const fix = 'mux stays on ssh; to redial without a login, open a range of ports there and name it in `direct`';
    throw new Failure('no_direct', asFailure(error).summary, fix);
  }
}

/** Checks whether destination-constrained keys, from `ssh-add -h`, can be used on the target. */
async function checkBind(target: Target): Promise<string> {
  if (await realBind(target))
    return "keys that `ssh-add -h` limits to a path of hops work, by the login's session-bind";
  const unusable = (why: string, advice: string) =>
    new Failure('no_agent', `keys that \`ssh-add -h\` limits to a path of hops cannot be used: ${why}`, advice);
  if (target.kind !== 'ssh') throw unusable('a listener has no ssh login to bind them to', 'reach the host by ssh');
  if (await hasMaster((await knownReport(target)).settings)) {
    const advice = `run \`ssh -O stop ${targetWords(target)}\`, and then \`mux doctor ${targetWords(target)}\` once`;
    throw unusable('a running ControlMaster made the login, so mux saw no session-bind', advice);
  }
  const why = 'ssh sent no session-bind that mux can tell is for this host';
  throw unusable(why, 'that takes OpenSSH 8.9 or later, a login by key, and behind a jump host a line in known_hosts');
}

async function describeSigners({ caller }: Connection, target: Target): Promise<string> {
  const { sessions } = await caller.call(STATUS, {});
  const attach = `\`mux -A${target.kind === 'local' ? '' : ` ${targetWords(target)}`}\``;
  const each = sessions.map(({ name, signer }) => `${name}: ${signer?.label ?? 'nobody'}`);
  return `${each.length > 0 ? each.join(', ') : 'there are no sessions yet'}; you will, after ${attach}`;
}

/** A daemon that is started only for this exits again when `close` is called. */
export function daemonSteps(options: RouteOptions): {
  steps: Step[];
  dial(): Promise<Connection>;
  close(): Promise<void>;
} {
  const { target } = options;
  const { signal } = new AbortController();
  let connection: Connection;
  let dialled: Promise<Connection> | undefined;
  const dial = () => {
    const first = { self: { client: randomId(16) }, after: undefined, signal };
    dialled ??= routeTo({ ...options, transport: 'ssh', start: true, keepBind: true }).then((route) => route(first));
    return dialled;
  };
  const checkSsh = async () => {
    await dial().catch((error) => hasTrait(error, 'afterLogin') || Promise.reject(error));
    return `logged in to ${formatTarget(target)}`;
  };
  const checkDaemon = async () => {
    connection = await dial();
    return `${connection.daemon.version} on ${connection.daemon.host}, at ${connection.daemon.socket}`;
  };
  const overSsh = (step: (host: SshHost) => Step) => (target.kind === 'ssh' ? [step(target)] : []);
  const reworded = (step: Step): Step => ({
    ...step,
    check: () => step.check().catch((error) => Promise.reject(adviceFromHere(asFailure(error), options))),
  });
  return {
    steps: [
      ...overSsh(() => ({ name: 'ssh', check: checkSsh })),
      { name: 'muxd', check: checkDaemon },
      { name: 'logout', check: () => checkLogout(connection.caller), optional: true },
      ...overSsh((to) => ({ name: 'direct link', check: () => checkDirect(connection, to, signal), optional: true })),
      ...(target.kind === 'local' ? [] : [{ name: 'limited keys', check: () => checkBind(target), optional: true }]),
      { name: 'who signs', check: () => describeSigners(connection, target) },
    ].map(reworded),
    dial,
    close: async () => connection?.link.close(),
  };
}
