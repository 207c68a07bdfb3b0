// Works out what a new session runs: its program, folder and environment.
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { resolve } from 'node:path';
import { placesOf } from '../../../machine/processes/processes';
import { Failure, ignoringErrors } from '../../../protocol/failure';
import type { Origin } from '../../../protocol/inheritance';
import { type Launch, PARENT_VARIABLE } from '../../../protocol/session';
import { stripControls } from '../../../protocol/text';
import type { Program } from '../pty';
import { installedLocales, localeRepairs } from './locale';
import { usableTerm } from './terminfo';

export const EXIT_NOT_FOUND = 127;
const EXIT_NOT_EXECUTABLE = 126;

/** These describe the client's own environment, and would be wrong inside a session. */
const NEVER_INHERITED = [
  'SSH_AGENT_PID',
  'SSH_TTY',
  'GPG_TTY',
  'TMUX',
  'TMUX_PANE',
  'STY',
  'LINES',
  'COLUMNS',
  PARENT_VARIABLE,
];

/** Start-up scripts on macOS keep a shell's history in a file that these name, so no two sessions may share them. */
const TERMINAL_TAB_IDS = ['TERM_SESSION_ID', 'ITERM_SESSION_ID', 'SHELL_SESSION_ID'];

export type Environment = Record<string, string>;

export interface ResolvedProgram extends Program {
  /** Where `file` was found. */
  path: string;
  /** The program is the user's shell, and should be started as a login shell. */
  login: boolean;
  /** The variables that must name the session's own terminal, which does not exist yet. */
  ttyVariables: string[];
  /** What to tell the user if the program does not start in the folder that was asked for. */
  folderNotice: string | undefined;
}

function canUse(path: string, kind: 'isFile' | 'isDirectory'): boolean {
  return ignoringErrors(() => accessSync(path, constants.X_OK) ?? statSync(path)[kind]()) ?? false;
}

export function canEnter(folder: string): boolean {
  return canUse(folder, 'isDirectory');
}

/** node-pty reports a missing program only as exit status 1, so it is looked for first. */
function findProgram(name: string, env: Environment, cwd: string): string {
  const path = placesOf(name, env.PATH, cwd).find((each) => canUse(each, 'isFile'));
  if (path) return path;
  throw name.includes('/') && existsSync(resolve(cwd, name))
    ? new Failure('spawn_failed', `${name} is not a program that you may run`, 'check its mode', EXIT_NOT_EXECUTABLE)
    : new Failure('spawn_failed', `${name}: command not found`, 'check its spelling, or give its path', EXIT_NOT_FOUND);
}

function loginShell(env: Environment): string {
  // `userInfo` throws for a user without an entry in the password file, as in a container.
  const recorded = ignoringErrors(() => userInfo().shell);
  return [env.SHELL, recorded].find((shell) => shell?.startsWith('/') && canUse(shell, 'isFile')) ?? '/bin/sh';
}

function homeOf(env: Environment): string {
  return env.HOME || homedir();
}

export function startingFolder(wanted: string | undefined, env: Environment): string {
  const home = homeOf(env);
  if (wanted === undefined) return canEnter(home) ? home : '/';
  const folder = resolve(home, wanted.replace(/^~(?=\/|$)/, '.'));
  if (canEnter(folder)) return folder;
  throw new Failure('spawn_failed', `cannot start in ${folder}`, 'name a folder that exists and that you may enter');
}

/** Editors take SSH_TTY to mean that the clipboard is far away. sshd does not set it for mux's login, which has no pty. */
function ttyVariablesOf({ SSH_CONNECTION, SSH_TTY, GPG_TTY }: Environment): string[] {
  return [...(SSH_CONNECTION || SSH_TTY ? ['SSH_TTY'] : []), ...(GPG_TTY ? ['GPG_TTY'] : [])];
}

/** `origin` is used where the launch has no environment. */
export async function resolveProgram(launch: Launch, origin: Origin): Promise<ResolvedProgram> {
  const base = { ...(launch.env ?? origin.env), ...launch.terminalEnv };
  const exact = { ...(launch.env ? {} : origin.setEnv), ...launch.extraEnv };
  const ttyVariables = ttyVariablesOf(base).filter((name) => !(name in exact));
  for (const name of [...NEVER_INHERITED, ...TERMINAL_TAB_IDS]) delete base[name];
  const env = { ...base, TERM: usableTerm(base), ...localeRepairs(base, await installedLocales()), ...exact };
  const [file = loginShell(env), ...args] = launch.command ?? [];
  if ([file, ...args, ...Object.entries(env).flat()].some((word) => word.includes('\0'))) {
    const summary = 'a command or a variable holds a NUL character, which no program can take';
    throw new Failure('spawn_failed', summary, 'remove it');
  }
  const cwd = startingFolder(launch.cwd, env);
  const lost = launch.lostCwd ?? (launch.cwd === undefined && cwd !== homeOf(env) ? homeOf(env) : undefined);
  return {
    folderNotice: lost && stripControls(`mux: cannot enter ${lost}, so this session starts in ${cwd}`),
    file,
    args,
    cwd,
    env: withFolder(env, cwd),
    path: findProgram(file, env, cwd),
    ttyVariables,
    login: !launch.command?.length,
  };
}

/** A PWD that reaches the same folder through a symbolic link is the user's own spelling, and is kept. */
function withFolder(env: Environment, cwd: string): Environment {
  const { PWD: _, ...unnamed } = env;
  // Another process's link is a way into the folder, and no name for it. A shell then asks the system.
  if (/^\/proc\/\d+\/cwd$/.test(cwd)) return unnamed;
  const [named, real] = [env.PWD ?? '', cwd].map((path) => ignoringErrors(() => statSync(path)));
  return named && named.ino === real?.ino && named.dev === real.dev ? env : { ...env, PWD: cwd };
}
