// The marks by which a terminal finds prompts and commands: OSC 133, and VS Code's OSC 633. Each belongs to a row.
import { OSC, ST } from '../codes';
import { PROMPT_MARK_MAX } from '../limits';

export const PROMPT_MARK_CODES = [133, 633];

export interface PromptMark {
  x: number;
  /** The text of its OSC, such as "133;D;0". */
  text: string;
}

export const NO_MARKS: readonly PromptMark[] = [];

const kindOf = (text: string) => text.slice(0, '133;A'.length);

/** Other subcommands of these OSCs move the cursor, or are not about the current row. */
export function isPromptMark(code: number, data: string): boolean {
  return code === 133 ? /^[A-DINP](;|$)/.test(data) : code === 633 && /^[A-D](;|$)/.test(data);
}

/** A row has one mark of each kind, since a shell repeats them when it redraws its prompt. They are in column order. */
export function withMark(marks: readonly PromptMark[], { x, text }: PromptMark): PromptMark[] {
  const kind = kindOf(text);
  const plain = text.length <= PROMPT_MARK_MAX && /^[ -~]*$/.test(text);
  // Keep A and N marks in the first column, because elsewhere some terminals begin a new row for them.
  const mark = { x: /[AN]$/.test(kind) ? 0 : x, text: plain ? text : kind };
  return [...marks.filter((other) => kindOf(other.text) !== kind), mark].sort((a, b) => a.x - b.x);
}

export function drawMark({ text }: PromptMark): string {
  return OSC + text + ST;
}
