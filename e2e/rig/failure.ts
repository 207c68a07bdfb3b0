// How a program on a terminal failed.
import { stripVTControlCharacters } from 'node:util';
import type { Term } from './term';

/** Waits for the exit. `said` is all that was printed, less escape sequences, so a stack trace would show in it. */
export async function failureOf(term: Term): Promise<{ status: number; said: string }> {
  const status = await term.exited();
  return { status, said: stripVTControlCharacters(term.output).replaceAll('\r', '').trim() };
}
