// Runs the steps of `mux doctor` in order, prints each result, and stops at the first fault.
import { adviceText, asFailure } from '../../../protocol/failure';
import { stripControls } from '../../../protocol/text';

export interface Step {
  name: string;
  /** Resolves with what it found, or rejects with what is wrong and how to fix it. */
  check(): Promise<string>;
  /** `git push` works even if this step fails, so a failure is only a note. */
  optional?: boolean;
}

export type Print = (line: string) => Promise<unknown>;

/** Resolves with whether every required step passed. */
export async function runChecks(steps: Step[], print: Print): Promise<boolean> {
  const line = (verdict: string, name: string, text: string) =>
    print(`${verdict.padEnd(5)} ${name.padEnd(13)} ${stripControls(text)}\n`);
  for (const { name, check, optional } of steps) {
    try {
      await line('ok', name, await check());
    } catch (error) {
      const { summary, advice } = asFailure(error);
      await line(optional ? 'note' : 'FAIL', name, summary);
      if (advice) await line('', optional ? '' : 'fix:', adviceText(advice));
      if (!optional) return false;
    }
  }
  return true;
}
