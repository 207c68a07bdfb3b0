// What the system says of the process that has a session's terminal.
import { readFileSync, readlinkSync } from 'node:fs';
import { processFacts } from '../../machine/processes';
import { type Dialect, dialectOf } from '../shell/startup';

/** Where the kernel puts a process that waits for a child or its output, and so not for the terminal. */
const AWAITING_CHILD = /do_wait|sigsuspend|pipe_(read|wait)/;

export interface Foreground {
  /** It is the session's own program, and not a job of that. */
  own: boolean;
  /** It is asleep, and not on a child. */
  resting: boolean;
  /** Set for an interactive shell. */
  shell: Dialect | undefined;
}

/** Empty for a process that has just gone, or that belongs to another user. */
function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

function readsTerminal(pid: number): boolean {
  try {
    return /^\/dev\/(pts\/|tty)/.test(readlinkSync(`/proc/${pid}/fd/0`));
  } catch {
    return false;
  }
}

/** The dialect of a command line that starts a shell with no script and no `-c`. */
function interactiveShell([program = '', ...args]: string[]): Dialect | undefined {
  const isValue = (index: number) => /^(--rcfile|--init-file|--init-command|[-+][oO])$/.test(args[index - 1] ?? '');
  const isFlag = (arg: string) => /^[-+]/.test(arg) && !/^(-\w*c\w*$|--command)/.test(arg);
  return args.every((arg, index) => isValue(index) || isFlag(arg)) ? dialectOf(program) : undefined;
}

/** Undefined where the system has no /proc. */
export function foregroundOf(sessionPid: number): Foreground | undefined {
  const pid = processFacts(sessionPid)?.foreground;
  if (pid === undefined) return undefined;
  // A subshell has its parent's command line, and is told from a shell by never having exec'd.
  const reads = processFacts(pid)?.forkedOnly === false && readsTerminal(pid);
  return {
    own: pid === sessionPid,
    resting: /\) S [^)]*$/.test(procFile(pid, 'stat')) && !AWAITING_CHILD.test(procFile(pid, 'wchan')),
    shell: reads ? interactiveShell(procFile(pid, 'cmdline').split('\0').slice(0, -1)) : undefined,
  };
}

/** Whether the process has exec'd something that was not started with this word in its arguments or environment. */
export function hasLost(pid: number, word: string): boolean {
  const commandLine = procFile(pid, 'cmdline');
  return commandLine !== '' && !commandLine.includes(word) && !procFile(pid, 'environ').includes(word);
}
