// Program status: what a program says that it is doing, by OSC 7501, and its progress bar, by OSC 9;4.
import * as v from 'valibot';
import { choice, count } from './fields';
import { built, lazyObject } from './lazy-schema';

/** The most urgent comes first. */
export const STATES = ['blocked', 'error', 'working', 'done', 'idle'] as const;
export type State = (typeof STATES)[number];

export const BLOCK_KINDS = ['permission', 'question', 'auth'] as const;

/** A whole report, as OSC 7501 limits it. */
export const REPORT_BYTES_MAX = 4096;

/** The records that a client passes on to its terminal. With more, a flood of reports would fill a slow link. */
export const RECORDS_PASSED_ON_MAX = 16;

const text = v.nullable(v.pipe(v.string(), v.maxLength(REPORT_BYTES_MAX)));
const percent = v.nullable(v.pipe(count, v.maxValue(100)));

/** An `app`, or one level of an `id`. */
const NAME = '[\\w.+-]{1,32}';
export const APP_PATTERN = new RegExp(`^${NAME}$`);
export const ID_PATTERN = new RegExp(`^(?=.{1,128}$)${NAME}(/${NAME}){0,7}$`);

/** Null stands for what the program has left out. */
export const ProgramStatus = lazyObject(() => ({
  state: choice(STATES, 'working'),
  kind: v.fallback(v.nullable(v.picklist(BLOCK_KINDS)), null),
  message: text,
  app: v.fallback(v.nullable(v.pipe(v.string(), v.regex(APP_PATTERN))), null),
  progress: percent,
}));
export type ProgramStatus = v.InferOutput<typeof ProgramStatus>;

/** What one report says. The id is empty for the program as a whole, and a path such as `build/test` for a part of it. */
export const StatusRecord = lazyObject(() => ({
  id: v.union([v.literal(''), v.pipe(v.string(), v.regex(ID_PATTERN))]),
  title: text,
  ...built(ProgramStatus).entries,
}));
export type StatusRecord = v.InferOutput<typeof StatusRecord>;

/** `style` is the number in OSC 9;4: 1 is normal, 2 an error, 3 indeterminate and 4 paused. */
export const ProgressBar = lazyObject(() => ({ style: v.picklist([1, 2, 3, 4]), percent }));
export type ProgressBar = v.InferOutput<typeof ProgressBar>;

/** What a client passes on to its terminal. `barRenewals` grows while the program keeps repeating its bar. */
export const Reports = lazyObject(() => ({
  records: v.pipe(v.array(StatusRecord), v.maxLength(RECORDS_PASSED_ON_MAX)),
  bar: v.optional(ProgressBar),
  barRenewals: count,
}));
export type Reports = v.InferOutput<typeof Reports>;

/** Whether the state ends with its program, or at a shell's next prompt. */
export function endsWithProgram({ state }: Pick<ProgramStatus, 'state'>): boolean {
  return state === 'working' || state === 'blocked';
}
