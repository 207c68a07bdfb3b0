// The one request of `mux-tmux`: a tmux command line, which the daemon runs. The rest of this folder is the language.
import * as v from 'valibot';
import { bytes, count, dictionary, flag, Size, shortText } from '../fields';
import { ProcessAttributes } from '../inheritance';

const output = v.optional(v.union([v.string(), bytes]));

/**
 * A command that fails is not a failed request: its text is in `stderr`, and `status` is 1. A request that fails with
 * `upgrading` has run nothing, and the client sends it again.
 */
export const TMUX = {
  name: 'tmux',
  params: v.object({
    /** What follows the global flags. Never empty. */
    args: v.array(v.string()),
    /** Absent where the caller's folder is gone. */
    cwd: v.optional(v.string()),
    env: dictionary,
    /** The caller's umask and limits. Sent with the commands that start a program. */
    attributes: v.optional(ProcessAttributes),
    /** All of the caller's stdin. Sent with the commands that read it, such as `load-buffer -`. */
    stdin: v.optional(bytes),
    /** The size of the caller's terminal. Without one it cannot attach. Sent with the commands that attach. */
    terminal: v.optional(Size),
    /** The caller's pid, which shows whether it runs in the pane that its variables name. */
    pid: v.optional(count),
    /** The files that `-f` names, as absolute paths. */
    configFiles: v.optional(v.array(v.string()), []),
  }),
  /** Output that does not wait for the reply. */
  event: v.object({
    stdout: output,
    stderr: output,
    /**
     * A command is blocked. If the link is lost before the next event, the client sends these `args` to the next daemon.
     * They are the blocked command and those after it.
     */
    resume: v.optional(v.array(v.string())),
  }),
  result: v.object({
    stdout: output,
    stderr: output,
    status: v.optional(count, 0),
    /** The client becomes `mux`, attached to the session with this id. */
    attach: v.optional(v.object({ session: shortText, readOnly: flag })),
  }),
} as const;
