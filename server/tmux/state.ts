// What tmux's commands keep that lasts through an upgrade and a crash, and ends with the daemon, as it would with a tmux
// server. It may hold secrets and commands, so it is never on disk. What outlasts a reboot is in `TmuxNotes`.
import * as v from 'valibot';
import { bytes, count, dictionary } from '../../protocol/fields';

export const Numbers = v.object({ session: count, window: count, pane: count });
export type Numbers = v.InferOutput<typeof Numbers>;

/** Without a value, the variable is removed from new programs. A hidden one is only for formats. */
const Variable = v.object({ name: v.string(), value: v.optional(v.string()), hidden: v.optional(v.boolean()) });
export type Variable = v.InferOutput<typeof Variable>;

const PasteBuffer = v.object({ name: v.string(), data: bytes, automatic: v.boolean(), createdAt: count });
export type PasteBuffer = v.InferOutput<typeof PasteBuffer>;

const PaneState = v.object({
  /** The operands of the command that started it. Undefined for a session that tmux's commands did not start. */
  command: v.optional(v.array(v.string())),
  cwd: v.optional(v.string()),
  /** It was started while `history-limit` was not set, and so has mux's `history`. */
  unsetHistoryLimit: v.optional(v.boolean()),
  inputOff: v.optional(v.boolean()),
});
export type PaneState = v.InferOutput<typeof PaneState>;

export const TmuxState = v.object({
  next: Numbers,
  /** The file of numbers has these. */
  reserved: Numbers,
  options: v.object({ server: dictionary, session: dictionary, window: dictionary }),
  /** By an id such as `$1`, `@2` or `%3`, or for the global ones by `session` or `window`. */
  hooks: v.record(v.string(), dictionary),
  /** By a session's id such as `$1`, or by `global`. */
  environments: v.record(v.string(), v.array(Variable)),
  /** By an id such as `%3`. */
  panes: v.record(v.string(), PaneState),
  marked: v.optional(v.string()),
  /** The newest comes first. */
  buffers: v.array(PasteBuffer),
  nextBuffer: count,
  /** The channels of `wait-for` that were signalled while nobody waited, and those that are locked. */
  woken: v.array(v.string()),
  locked: v.array(v.string()),
});
export type TmuxState = v.InferOutput<typeof TmuxState>;

export const SavedTmux = v.object({ tmux: v.optional(TmuxState) });
export type SavedTmux = v.InferOutput<typeof SavedTmux>;
