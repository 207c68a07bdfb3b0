// What the daemon tells a client that predicts echoes, so that it can judge its guesses.
import * as v from 'valibot';
import { choice, count } from './fields';

/** A program that echoes a key at all has done so by then. */
export const ECHO_MS = 50;

/**
 * What takes the keys of a session, from the least that is known of it to the most.
 *
 *     none      nothing is known to read them, so an echo is the kernel's, and they may be meant for a password prompt
 *     plain     a program waits in a read of its terminal
 *     editor    a program has set modes that only line editors and full-screen programs set
 *     prompt    a shell is at a new prompt, and will echo what comes next
 */
export const READERS = ['none', 'plain', 'editor', 'prompt'] as const;
export type Reader = (typeof READERS)[number];

export function weakerReader(a: Reader, b: Reader): Reader {
  return READERS.indexOf(a) < READERS.indexOf(b) ? a : b;
}

/** Input before the offset `input` had reached the program ECHO_MS before the output that precedes this report. */
export const EchoReport = v.object({ input: count, reader: choice(READERS, 'none') });
export type EchoReport = v.InferOutput<typeof EchoReport>;
