// The marks that a shell prints for the daemon: `ESC ] 7770 ; SECRET ; KIND [; STATUS [; echo]] BEL`.

/**
 * `loaded`: the start-up script is being read. `prompt`: the shell is about to read a line. `start`: it has read one.
 * `in` and `out` stand around a command that `run` typed, where no hook of the user's can come between.
 */
const KINDS = ['loaded', 'prompt', 'start', 'in', 'out'] as const;

export interface Mark {
  kind: (typeof KINDS)[number];
  /** Of the last command, for `prompt` and `out`. */
  status: number | null;
  /** For bash's `prompt`: the terminal's echo is on. Without that, bash does not show what is typed. */
  echo: boolean;
  /** Where it stood in the session's output. */
  offset: number;
}

/** A format for printf, whose one argument is the rest of the payload. */
export function markFormat(secret: string): string {
  return `'\\033]7770;${secret};%s\\007'`;
}

/** Undefined for a mark without the secret, which some other program must have printed. */
export function parseMark(payload: string, secret: string, offset: number): Mark | undefined {
  const [claimed, word, digits = '', echo] = payload.split(';');
  const kind = KINDS.find((each) => each === word);
  if (claimed !== secret || !kind) return undefined;
  return { kind, status: /^\d{1,3}$/.test(digits) ? Number(digits) : null, echo: echo === 'echo', offset };
}
