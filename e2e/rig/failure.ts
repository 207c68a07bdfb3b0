// How a program on a terminal failed.
import type { Term } from './terminal/term';

/** A CSI, a string such as an OSC, a short escape, or a carriage return. */
const SEQUENCE = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P_].*?(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]|\r/gs;

/** Waits for the exit. `said` is all that was printed, less escape sequences, so a stack trace would show in it. */
export async function failureOf(term: Term): Promise<{ status: number; said: string }> {
  const status = await term.exited();
  return { status, said: term.output.replace(SEQUENCE, '').trim() };
}
