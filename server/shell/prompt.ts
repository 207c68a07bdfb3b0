// Decides, from a shell's marks and what was typed at it, whether it is at an empty prompt.
import * as v from 'valibot';

import { decodeWhole } from '../../terminal/input/decoder';
import type { InputEvent } from '../../terminal/input/sequence';
import type { Mark } from './marks';

export const PromptState = v.object({
  /** `run`: a command that `run` typed. `command`: any other. `ending`: a run is over, and the prompt is to come. */
  phase: v.picklist(['starting', 'prompt', 'command', 'run', 'ending']),
  /** Lines that were typed and have not been followed by a prompt. */
  lines: v.number(),
  /** Something was typed after the last end of a line. */
  partial: v.boolean(),
  /** The shell prints a `start` mark before each command. Before 4.4, bash cannot. */
  announces: v.boolean(),
});
export type PromptState = v.InferOutput<typeof PromptState>;

/** The other kinds are reports from the terminal, which leave nothing on a command line. */
const TYPING: InputEvent['kind'][] = ['text', 'key', 'paste'];

const INTERRUPT = '\x03';

/** Only control characters matter here, and Latin-1 is the quickest to decode. Most keys need no parser. */
function typedIn(input: Uint8Array): string {
  if (input.length === 1) return String.fromCharCode(input[0] as number);
  const pieces = decodeWhole(input).flatMap(({ kind, bytes }) => (TYPING.includes(kind) ? bytes : []));
  return Buffer.concat(pieces).toString('latin1');
}

export class Prompt {
  /** When something was last typed, other than by `run`. */
  typedAt = -Infinity;
  /** When Enter was last typed. */
  enteredAt = -Infinity;
  /** When the last mark came, and its offset in the output. */
  markedAt = -Infinity;
  offset = 0;

  constructor(readonly state: PromptState = { phase: 'starting', lines: 0, partial: false, announces: false }) {
    if (this.dirty) this.typedAt = 0;
  }

  /** Whether the command line may hold text. This errs towards yes: a line that a program has read still counts. */
  get dirty(): boolean {
    return this.state.partial || this.state.lines > 0;
  }

  /** Nothing has been typed since the last `run`, or ever. */
  get untouched(): boolean {
    return !Number.isFinite(this.typedAt);
  }

  /** The shell is at an empty prompt, and nothing has been typed since it came there. */
  get waiting(): boolean {
    return this.state.phase === 'prompt' && !this.dirty && this.markedAt >= this.typedAt;
  }

  /**
   * Whether a prompt has appeared since anything was last typed. Type-ahead may be on its line. A shell that prints no
   * `start` mark may already be running that type-ahead, so its line must also be empty.
   */
  get isNew(): boolean {
    const { phase, announces } = this.state;
    return phase === 'prompt' && this.markedAt >= this.typedAt && (announces || !this.dirty);
  }

  onInput(input: Uint8Array, now: number): void {
    const { state } = this;
    const typed = typedIn(input);
    if (!typed) return;
    this.typedAt = now;
    const kept = typed.slice(typed.lastIndexOf(INTERRUPT) + 1);
    const lines = kept.split(/[\r\n]/);
    state.lines = (kept === typed ? state.lines : 0) + lines.length - 1;
    state.partial = lines.at(-1) !== '';
    if (lines.length > 1) this.enteredAt = now;
    if (lines.length > 1 && state.phase === 'prompt' && !state.announces) state.phase = 'command';
  }

  /** `run` has typed a whole line at an empty prompt. */
  onRun(): void {
    Object.assign(this.state, { phase: 'run', lines: 0, partial: false });
    this.typedAt = -Infinity;
  }

  /** A command has sent a query to the terminal. If it did not read the reply, that lands on the next command line. */
  onQuery(): void {
    this.state.partial = true;
  }

  onMark({ kind, mute, offset }: Mark, now: number): void {
    const { state } = this;
    this.markedAt = now;
    this.offset = offset;
    if (kind === 'start') {
      state.announces = true;
      if (state.phase !== 'run') state.phase = 'command';
    } else if (kind === 'in') {
      state.phase = 'run';
    } else if (kind === 'out') {
      state.phase = 'ending';
    } else if (kind === 'prompt') {
      if (state.phase !== 'starting') state.lines = Math.max(state.lines - 1, 0);
      if (mute) state.announces = false;
      state.phase = 'prompt';
    }
  }
}
