// `mux doctor`: walks the path that `git push` needs, and stops at the first thing that is wrong.
import { messageOf } from '../../../protocol/failure';
import { stripControls } from '../../../protocol/text';
import type { RouteOptions } from '../../core/route';
import { agentSteps, daemonSteps } from './path-steps';
import { sessionSteps } from './session-steps';
import type { Step } from './step';

type Say = (line: string) => Promise<unknown>;

async function walk(steps: Step[], say: Say): Promise<boolean> {
  const line = (verdict: string, name: string, text: string) =>
    say(`${verdict.padEnd(5)} ${name.padEnd(13)} ${stripControls(text)}\n`);
  for (const { name, check, optional } of steps) {
    try {
      await line('ok', name, await check());
    } catch (error) {
      const [problem = '', ...fix] = messageOf(error).split('; ');
      await line(optional ? 'note' : 'FAIL', name, problem);
      if (fix.length > 0) await line('', optional ? '' : 'fix:', fix.join('; '));
      if (!optional) return false;
    }
  }
  return true;
}

/** Resolves with whether all is well. Inside a session, the session's own socket is the local agent. */
export async function doctor(options: RouteOptions, say: Say): Promise<boolean> {
  const { target, sock } = options;
  const session = process.env.MUX_SESSION;
  if (session && !(await walk(sessionSteps(session), say))) return false;
  if (session && target.kind === 'local' && sock === undefined) return true;
  const { steps, close } = daemonSteps(options);
  try {
    return await walk([...agentSteps(target), ...steps], say);
  } finally {
    await close();
  }
}
