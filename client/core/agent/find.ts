// Finds the agent that `-A` offers.
import { statSync } from 'node:fs';
import { Failure, ignoringErrors } from '../../../protocol/failure';
import type { Target } from '../../../protocol/target';

/** The agent that `ssh -A` would forward to that host, or else SSH_AUTH_SOCK. Rejects if there is none. */
export async function findAgent(target: Target): Promise<string> {
  const path =
    target.kind === 'ssh'
      ? await (await import('../../../transport/ssh/agent-choice')).agentToForward(target)
      : process.env.SSH_AUTH_SOCK;
  if (path && ignoringErrors(() => statSync(path).isSocket())) return path;
  const cause = path ? `there is no ssh agent at ${path}` : 'there is no ssh agent here';
  throw new Failure('no_agent', `-A offers no keys: ${cause}`, 'start one with `eval $(ssh-agent)`');
}
