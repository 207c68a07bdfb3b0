// What /proc says about the foreground process of a session's terminal.
import { readlinkSync } from 'node:fs';
import { processFacts, procFile } from '../../machine/processes';
import { ignoringErrors } from '../../protocol/failure';
import { type Dialect, dialectOf } from '../shell/startup';

/** The kernel wait channels of a process that waits for a child or its output, and so not for the terminal. */
const AWAITING_CHILD = /do_wait|sigsuspend|pipe_(read|wait)/;

export interface Foreground {
  /** It is the session's own program, and not a job of that. */
  own: boolean;
  /** It is sleeping, and not waiting for a child. */
  asleep: boolean;
  /** Set for an interactive shell. */
  shell: Dialect | undefined;
}

function readsTerminal(pid: number): boolean {
  return /^\/dev\/(pts\/|tty)/.test(ignoringErrors(() => readlinkSync(`/proc/${pid}/fd/0`)) ?? '');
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
  // A subshell has its parent's command line. It differs from a shell in never having called exec.
  const reads = processFacts(pid)?.forkedOnly === false && readsTerminal(pid);
  return {
    own: pid === sessionPid,
    asleep: /\) S [^)]*$/.test(procFile(pid, 'stat')) && !AWAITING_CHILD.test(procFile(pid, 'wchan')),
    shell: reads ? interactiveShell(procFile(pid, 'cmdline').split('\0').slice(0, -1)) : undefined,
  };
}

/** Whether the process has since called exec, judged by this text being gone from its arguments and environment. */
export function hasExeced(pid: number, marker: string): boolean {
  const commandLine = procFile(pid, 'cmdline');
  return commandLine !== '' && !commandLine.includes(marker) && !procFile(pid, 'environ').includes(marker);
}
