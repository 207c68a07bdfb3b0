// A `muxa run` in progress as plain data, which a later version of the daemon must be able to read.
import * as v from 'valibot';
import { bytes, count } from '../../protocol/fields';
import { MECHANISMS } from '../../protocol/script';
import { exitStatus } from '../../protocol/session';

const TypedLine = v.object({
  line: v.string(),
  /** Marks were typed around it. */
  marked: v.boolean(),
  /** Without marks, the prompt that it was typed at. */
  prompt: v.string(),
  /** A line editor was reading. */
  editing: v.boolean(),
});
export type TypedLine = v.InferOutput<typeof TypedLine>;

const RunEnding = v.object({
  exitCode: exitStatus,
  mechanism: v.picklist(MECHANISMS),
  /** What the shell may have printed after the command's own output. */
  trailer: v.optional(v.picklist(['filler', 'trace', 'prompt'])),
});
export type RunEnding = v.InferOutput<typeof RunEnding>;

export const SavedRunOutput = v.object({
  /** The output offsets at which the transcript begins, and at which it ended if it has. */
  from: v.optional(count),
  to: v.optional(count),
  typed: TypedLine,
  printed: bytes,
  cutBytes: count,
  begun: v.boolean(),
  ending: v.optional(RunEnding),
});
export type SavedRunOutput = v.InferOutput<typeof SavedRunOutput>;

export const SavedRun = v.object({
  token: v.optional(v.string()),
  command: v.string(),
  ansi: v.boolean(),
  /** The rest is there once the command has been typed. */
  progress: v.optional(SavedRunOutput),
  file: v.optional(v.string()),
  queried: v.optional(v.boolean()),
});
export type SavedRun = v.InferOutput<typeof SavedRun>;
