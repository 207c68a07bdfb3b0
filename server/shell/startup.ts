// The interface that bash.ts, zsh.ts and fish.ts implement, and how a program's shell dialect is recognised.
import { basename } from 'node:path';

export interface ShellProgram {
  /** The resolved program. */
  file: string;
  args: string[];
  env: Record<string, string>;
  /** The folder of the stand-in for tmux, which must stay first on PATH. */
  standIn?: string;
}

export interface StartupInput extends ShellProgram {
  secret: string;
  /** An empty private folder, which is removed once the script is being read. */
  folder: string;
}

export interface Startup extends Omit<ShellProgram, 'file'> {
  /** To be written into the folder. The secret is nowhere else. */
  script: { path: string; text: string };
}

/** Returns undefined if adding marks would change how this shell starts. */
export type StartupFor = (start: StartupInput) => Startup | undefined;

/** `-il` becomes `-i`, `-l`. */
export function splitFlags(args: string[]): string[] {
  return args.flatMap((arg) => (/^-[a-z]{2,}$/i.test(arg) ? [...arg.slice(1)].map((letter) => `-${letter}`) : arg));
}

/** The languages that a command can be quoted for. All but `sh` can have marks. */
export const DIALECTS = ['bash', 'zsh', 'fish', 'sh'] as const;
export type Dialect = (typeof DIALECTS)[number];

const LIKE_SH = ['dash', 'ash', 'ksh', 'mksh', 'oksh', 'yash'];

/** A login shell's name may begin with a dash, and any may end with a version. */
export function dialectOf(program: string): Dialect | undefined {
  const name = basename(program).replace(/^-|-?[\d.]+$/g, '');
  return LIKE_SH.includes(name) ? 'sh' : DIALECTS.find((dialect) => dialect === name);
}
