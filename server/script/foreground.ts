// What the system says about the foreground process of a session's terminal.
import { basename } from 'node:path';
import { hasProc, openFileOf, procFacts, procFile } from '../../machine/proc';
import { type PsRow, psTable } from '../../machine/ps';
import type { PtyHandle } from '../session/pty';
import type { Shell } from '../shell/shell';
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
  /** The shell that was started with marks has since been replaced, by `exec`. */
  replaced: boolean;
}

/** The dialect of a command line that starts a shell with no script and no `-c`. */
function interactiveShell([program = '', ...args]: string[]): Dialect | undefined {
  const isValue = (index: number) => /^(--rcfile|--init-file|--init-command|[-+][oO])$/.test(args[index - 1] ?? '');
  const isFlag = (arg: string) => /^[-+]/.test(arg) && !/^(-\w*c\w*$|--command)/.test(arg);
  return args.every((arg, index) => isValue(index) || isFlag(arg)) ? dialectOf(program) : undefined;
}

function byProc(sessionPid: number, marker: string | undefined): Foreground | undefined {
  const pid = procFacts(sessionPid)?.foreground;
  if (pid === undefined) return undefined;
  const facts = procFacts(pid);
  // A subshell has its parent's command line. It differs from a shell in never having called exec.
  const reads = facts?.forkedOnly === false && /^\/dev\/(pts\/|tty)/.test(openFileOf(pid, 0));
  const commandLine = procFile(sessionPid, 'cmdline');
  return {
    own: pid === sessionPid,
    asleep: !!facts?.asleep && !AWAITING_CHILD.test(procFile(pid, 'wchan')),
    shell: reads ? interactiveShell(procFile(pid, 'cmdline').split('\0').slice(0, -1)) : undefined,
    replaced:
      !!marker &&
      commandLine !== '' &&
      !commandLine.includes(marker) &&
      !procFile(sessionPid, 'environ').includes(marker),
  };
}

/** `ps` shows no environment, and so no marker. But a session's shell is started by its full path. */
function isReplaced({ args }: PsRow, dialect: Dialect): boolean {
  return !args.startsWith('/') || dialectOf(args.split(' ')[0] ?? '') !== dialect;
}

/** `ps` shows less. A process that has a child in its own group is taken to wait for it. */
function byPs(sessionPid: number, rows: PsRow[], marks: Shell['marks']): Foreground | undefined {
  const leader = rows.find(({ pid }) => pid === sessionPid);
  if (!leader) return undefined;
  const [first, ...others] = rows.filter(({ group, zombie }) => group === leader.foreground && !zombie);
  const own = leader.foreground === sessionPid;
  const replaced = !!marks && isReplaced(leader, marks.dialect);
  const marked = marks && !replaced;
  const subshell = !own && marked && first?.args === leader.args;
  const shell = first && !subshell ? interactiveShell(first.args.split(' ')) : undefined;
  return {
    own,
    asleep: !!first?.asleep && others.length === 0,
    shell: own && marked ? marks.dialect : shell,
    replaced,
  };
}

/** Undefined where the system cannot say. */
export async function foregroundOf({ pid, tty }: PtyHandle, marks: Shell['marks']): Promise<Foreground | undefined> {
  if (hasProc()) return byProc(pid, marks && basename(marks.folder));
  const look = async () => byPs(pid, await psTable(tty).catch(() => []), marks);
  const first = await look();
  // `ps` reads one process after another, so it can find a shell still waiting for a child that it then finds gone.
  return first?.shell && first.asleep ? look() : first;
}
