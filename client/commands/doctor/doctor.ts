// `mux doctor`: checks each thing that `git push` needs, and stops at the first that is wrong.

import type { HostDefaults } from '../../../machine/settings';
import type { RouteOptions } from '../../core/route/dial';
import { offersSigning } from '../../core/signing/offer';
import { agentSteps, daemonSteps, forwardAgentSteps } from './path-steps';
import { sessionSteps } from './session-steps';
import { hostSigningSteps, sessionSigningSteps } from './signing-steps';
import { type Print, runChecks, type Step } from './steps';

/** Someone who offers only gpg or credentials needs no ssh agent, so a fault on the way to one is only a note. */
const asNotes = (steps: Step[]) => steps.map((step) => ({ ...step, optional: true }));

async function checkSession(id: string, print: Print): Promise<boolean> {
  const signing = await sessionSigningSteps(id);
  const agentIsOptional = signing.some(({ optional }) => !optional);
  return runChecks(sessionSteps(id, { signing, agentIsOptional }), print);
}

/** Resolves with whether all is well. Inside a session, the session's own socket is the local agent. */
export async function doctor(options: RouteOptions, defaults: HostDefaults, print: Print): Promise<boolean> {
  const { target, sock } = options;
  const session = process.env.MUX_SESSION;
  if (session && !(await checkSession(session, print))) return false;
  if (session && target.kind === 'local' && sock === undefined) return true;
  const { steps, dial, close } = daemonSteps(options);
  const agent = offersSigning(defaults) && !defaults.agent ? asNotes(agentSteps(target)) : agentSteps(target);
  const unfollowed = defaults.agent ? [] : await forwardAgentSteps(target);
  try {
    return await runChecks([...unfollowed, ...agent, ...steps, ...hostSigningSteps(defaults, dial)], print);
  } finally {
    await close();
  }
}
