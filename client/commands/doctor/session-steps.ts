// The checks of `mux doctor` inside a session: whether its agent socket would answer, and if not, why.
import { Failure } from '../../../protocol/failure';
import { AGENT_BUSY_MAX } from '../../../protocol/limits';
import { STATUS, type Status } from '../../../protocol/requests';
import type { SessionInfo } from '../../../protocol/session';
import { LOCAL } from '../../../protocol/target';
import { plural, shellQuote } from '../../../protocol/text';
import { countKeys } from '../../core/agent/connection';
import { withClient } from '../../core/connect';
import { checkLogout } from './logout';
import type { Step } from './steps';

const wrong = (summary: string, advice: string) => new Failure('failed', summary, advice);

function checkSocket({ agentSocket }: SessionInfo): string {
  if (!agentSocket) throw wrong('this session has no agent socket', 'see `muxd log` for why, and start a new session');
  if (process.env.SSH_AUTH_SOCK === agentSocket) return `SSH_AUTH_SOCK is the session's own, ${agentSocket}`;
  const found = process.env.SSH_AUTH_SOCK ? `is ${process.env.SSH_AUTH_SOCK}` : 'is not set';
  throw wrong(
    `SSH_AUTH_SOCK ${found}, so programs bypass the session's socket`,
    `run \`export SSH_AUTH_SOCK=${shellQuote(agentSocket)}\`, and have your start-up files leave it alone where MUX_SESSION is set`,
  );
}

function checkSigner({ signer, attached, name }: SessionInfo): string {
  if (signer) return `${signer.label}, over ${signer.transport}`;
  const asleep = attached.find(({ offers }) => offers);
  const cause = asleep ? `${asleep.label} offers keys but does not answer` : 'no attached client offers keys';
  throw wrong(
    `the agent would refuse, because ${cause}`,
    `attach with \`mux -A -s ${name}\`, which a local session needs too, or set \`agent: true\` for this host in your settings`,
  );
}

function checkAnswer(keys: number | undefined, { signer }: SessionInfo, { agent }: Status): string {
  if (!signer) throw new Failure('no_agent', 'this session is offered no ssh keys');
  const there = `on ${signer.label}`;
  if (keys) return `${plural(keys, 'key')}, through the session's socket`;
  if (keys === 0)
    throw wrong(
      "the signer's agent shows this session no keys",
      `run \`ssh-add\` ${there}, or \`mux doctor HOST\` if its keys are limited to a path of hops`,
    );
  if (agent.open >= AGENT_BUSY_MAX && agent.waiting > 0) {
    throw wrong(`all ${AGENT_BUSY_MAX} agent channels may be in use`, 'end the programs that hold them');
  }
  throw wrong("the signer's agent does not answer", `check \`ssh-add -l\` ${there}, and attach again with -A`);
}

export function sessionSteps(
  id: string,
  { signing, agentIsOptional }: { signing: Step[]; agentIsOptional: boolean },
): Step[] {
  let status: Status;
  let session: SessionInfo;
  let keys: number | undefined;
  const findSession = async () => {
    status = await withClient({ target: LOCAL }, (client) => client.call(STATUS, {}));
    const found = status.sessions.find((each) => each.id === id);
    if (!found) throw wrong('MUX_SESSION names a session that has ended', 'unset it, or attach to a live one');
    session = found;
    return `${session.name}, in muxd ${status.version}`;
  };
  // The daemon learns that a signer is asleep only from an agent request, so its status is fetched again after one.
  const findSigner = async () => {
    if (session.signer) keys = await countKeys(session.agentSocket);
    await findSession();
    return checkSigner(session);
  };
  const agent = [
    { name: 'agent socket', check: async () => checkSocket(session) },
    { name: 'who signs', check: findSigner },
    { name: 'keys', check: async () => checkAnswer(keys, session, status) },
  ];
  return [
    { name: 'session', check: findSession },
    { name: 'logout', check: () => withClient({ target: LOCAL }, checkLogout), optional: true },
    ...signing,
    ...agent.map((step) => ({ ...step, optional: agentIsOptional })),
  ];
}
