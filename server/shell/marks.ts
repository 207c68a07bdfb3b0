// The marks that a shell prints for the daemon: `ESC ] 7770 ; SECRET ; KIND [; STATUS [; FLAG]... [; /FOLDER]] BEL`.

import { ignoringErrors } from '../../protocol/failure';

/**
 * `loaded`: the start-up script is being read. `prompt`: the shell is about to read a line. `start`: it has read one.
 * `in` and `out` stand around a command that `run` typed, where no hook of the user's can come between.
 * `unhooked`: the prompt hook cannot be added, as where PROMPT_COMMAND is read-only, so no other mark will come.
 */
const KINDS = ['loaded', 'prompt', 'start', 'in', 'out', 'unhooked'] as const;

export interface Mark {
  kind: (typeof KINDS)[number];
  /** The exit status of the last command, for `prompt` and `out`. */
  status: number | null;
  /** For bash's `prompt`: the terminal's echo is on. Without that, bash does not show what is typed. */
  echo: boolean;
  /** For `prompt`: the hook that prints this mark outlasts a start-up file that is sourced again. */
  firm: boolean;
  /** For `prompt`: no `start` mark will come before the next command. */
  mute: boolean;
  /** For `prompt`: an ERR trap is set. */
  err: boolean;
  /** For `prompt`: a line that begins with a space still reaches the user's preexec hooks. */
  space: boolean;
  /** For `prompt`: the shell's PWD, which the mark has percent-encoded. Undefined if it is not UTF-8. */
  folder: string | undefined;
  /** The mark's offset in the session's output. */
  offset: number;
}

/** A format for printf, whose one argument is the rest of the payload. */
export function markFormat(secret: string): string {
  return `'\\033]7770;${secret};%s\\007'`;
}

/** Undefined for a mark without the secret, which some other program must have printed. */
export function parseMark(payload: string, secret: string, offset: number): Mark | undefined {
  const [claimed, word, digits = '', ...flags] = payload.split(';');
  const kind = KINDS.find((each) => each === word);
  if (claimed !== secret || !kind) return undefined;
  const status = /^\d{1,3}$/.test(digits) ? Number(digits) : null;
  const has = (flag: string) => flags.includes(flag);
  const path = flags.find((flag) => flag.startsWith('/'));
  const folder = path && ignoringErrors(() => decodeURIComponent(path));
  return {
    kind,
    status,
    echo: has('echo'),
    firm: has('firm'),
    mute: has('mute'),
    err: has('err'),
    space: has('space'),
    folder,
    offset,
  };
}
