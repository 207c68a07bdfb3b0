// mux does not follow `ForwardAgent yes`, so a user who has that is told of the setting that mux does follow.
import { hostOf, type Target } from '../../../protocol/target';

/** Undefined unless ssh would forward an agent to the target. */
export async function forwardAgentAdvice(target: Target): Promise<string | undefined> {
  if (target.kind !== 'ssh') return undefined;
  const { isOn, knownReport } = await import('../../../transport/ssh/config');
  if (!isOn((await knownReport(target)).settings, 'forwardagent')) return undefined;
  return `set \`agent: true\` for ${hostOf(target.destination)} in settings.yaml, since mux does not follow ForwardAgent`;
}
