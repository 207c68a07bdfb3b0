// Follows a shell's commands by its marks: when the present one began, and how the last one ended.
import * as v from 'valibot';
import { count } from '../../protocol/fields';
import type { Mark } from './marks';
import type { PromptState } from './prompt';

export const CommandState = v.object({
  /** By the wall clock. Undefined at a prompt. */
  startedAt: v.optional(count),
  lastExitCode: v.optional(count),
});
export type CommandState = v.InferOutput<typeof CommandState>;

export interface FinishedCommand {
  status: number | null;
  tookMs: number;
}

export class Commands {
  constructor(readonly state: CommandState = {}) {}

  /** Call it whenever the shell's phase may have changed, with any mark. Returns the command that has just ended. */
  follow(phase: PromptState['phase'], now: number, mark?: Mark): FinishedCommand | undefined {
    const { state } = this;
    const { startedAt } = state;
    const running = phase === 'command' || phase === 'run';
    state.startedAt = running ? (startedAt ?? now) : undefined;
    if (running || startedAt === undefined) return undefined;
    state.lastExitCode = mark?.status ?? undefined;
    return { status: mark?.status ?? null, tookMs: now - startedAt };
  }
}
