// Attention: what has happened in a session that nobody had in focus. The daemon keeps it until someone looks.
import * as v from 'valibot';
import { choice, count, shortText } from './fields';
import { lazyObject } from './lazy-schema';

/** A desktop shows a few lines of a notification at most. */
export const ATTENTION_TEXT_MAX = 512;

const KINDS = ['bell', 'notify', 'finished', 'refused', 'asking', 'blocked'] as const;

/** `at` is in milliseconds since 1970. `status` is the exit status of a `finished` command, where that is known. */
export const Attention = lazyObject(() => ({
  kind: choice(KINDS, 'notify'),
  text: shortText,
  at: count,
  status: v.optional(count),
}));
export type Attention = v.InferOutput<typeof Attention>;

/** All that a session has, oldest first: the latest of each kind, with room for kinds that a later version adds. */
export const AttentionList = v.pipe(v.array(Attention), v.maxLength(4 * KINDS.length));

/** The one that stands for them all: `blocked`, or else the latest. Programs ring after they notify, so a bell replaces nothing. */
export function mainAttention(list: readonly Attention[] = []): Attention | null {
  return (
    list.find(({ kind }) => kind === 'blocked') ?? list.findLast(({ kind }) => kind !== 'bell') ?? list.at(-1) ?? null
  );
}

/** Whether it says that a program waits for an answer, and so means nothing once that program has gone. */
export function awaitsAnswer({ kind }: Attention): boolean {
  return kind === 'asking' || kind === 'blocked';
}

/** Such as "box#build failed, exit 2". */
export function describeAttention(session: string, { kind, text }: Attention): string {
  return `${session}${kind === 'notify' ? ':' : ''} ${text}`;
}
