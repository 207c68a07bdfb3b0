// `mux doctor`: checks each thing that `git push` needs, and stops at the first that is wrong.

import type { RouteOptions } from '../../core/dial';
import { agentSteps, daemonSteps } from './path-steps';
import { sessionSteps } from './session-steps';
import { type Print, runSteps } from './steps';

/** Resolves with whether all is well. Inside a session, the session's own socket is the local agent. */
export async function doctor(options: RouteOptions, print: Print): Promise<boolean> {
  const { target, sock } = options;
  const session = process.env.MUX_SESSION;
  if (session && !(await runSteps(sessionSteps(session), print))) return false;
  if (session && target.kind === 'local' && sock === undefined) return true;
  const { steps, close } = daemonSteps(options);
  try {
    return await runSteps([...agentSteps(target), ...steps], print);
  } finally {
    await close();
  }
}
