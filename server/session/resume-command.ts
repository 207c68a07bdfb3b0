// The command that a restore of this session would leave typed at the prompt. In order of preference it is:
//
// 1. what a program has set with `muxa resume-with`, for as long as that program's job runs;
// 2. what the last restore has typed, until anything else is typed;
// 3. the command of the job that has the terminal.

import * as v from 'valibot';
import { seemsRunning } from '../../machine/processes/processes';
import { count } from '../../protocol/fields';

const words = v.array(v.string());

export const SavedResumeCommand = v.object({
  /** `job` is the process whose end cancels it. */
  chosen: v.optional(v.object({ words, job: v.object({ pid: count, start: v.string() }) })),
  /** From the session that this one was restored from. `typed`: it is on the shell's command line. */
  restored: v.optional(v.object({ pipeline: v.array(words), typed: v.boolean() })),
});
export type SavedResumeCommand = v.InferOutput<typeof SavedResumeCommand>;

export class ResumeCommand {
  constructor(readonly state: SavedResumeCommand = {}) {}

  /** Drops the chosen command if its job has ended. */
  review(): void {
    if (this.state.chosen && !seemsRunning(this.state.chosen.job)) this.state.chosen = undefined;
  }

  onInput(): void {
    this.state.restored = undefined;
  }
}
