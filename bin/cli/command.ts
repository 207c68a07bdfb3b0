// A command is one record: its name, flags, usage and function. Help and completion are made from the same record.

export interface Flag {
  short?: string;
  /** The value's name in help, such as SESSION. A flag without one is a switch. */
  value?: string;
  multiple?: boolean;
  /** An empty value, as from an unset variable, is wrong usage rather than the default. */
  nonEmpty?: boolean;
  help: string;
  /** What a shell should offer for the value. */
  completes?: 'session' | 'target' | 'file' | 'folder' | readonly string[];
}

export type Flags = Record<string, Flag>;

type ValueOf<F extends Flag> = F extends { value: string }
  ? F extends { multiple: true }
    ? string[]
    : string | undefined
  : boolean;

export interface Invocation<F extends Flags> {
  flags: { [Name in keyof F]: ValueOf<F[Name]> };
  /** The words that are not flags. For a command without `takesCommand`, those after `--` too. */
  operands: string[];
  /** The words after `--`, for a command that `takesCommand`. */
  command: string[] | undefined;
}

export interface Command<F extends Flags = Flags> {
  /** Empty for what the program does when no command is named. */
  name: string;
  /** What follows the name in the usage line. */
  usage: string;
  summary: string;
  flags: F;
  /** The minimum and maximum number of operands. Without it, the command takes none. */
  operands?: readonly [number, number];
  /** What a shell should offer for an operand. */
  completes?: 'session' | 'target' | 'file' | readonly string[];
  takesCommand?: boolean;
  /** Resolves to the exit status, or to nothing for 0. */
  run(invocation: Invocation<F>): Promise<number | undefined> | Promise<void>;
}

export interface Program {
  name: string;
  summary: string;
  commands: Command[];
  /** Pairs of a command line and what it does. */
  examples: [string, string][];
  /** The exit status for a failure that has no status of its own. */
  failureStatus: number;
  /** Replaces the one line on stderr, for a program that reports failures in a form of its own. */
  report?(error: unknown): number | undefined;
}

/** Gives a command's function the types of its flags. */
export function command<const F extends Flags>(record: Command<F>): Command {
  return record as unknown as Command;
}

export const SOCK_FLAG = {
  value: 'VALUE',
  nonEmpty: true,
  help: "the daemon's socket: a name, or a path with a slash (default: $MUX_SOCK, else default)",
} as const;
