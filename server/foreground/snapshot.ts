// Takes a snapshot of the job that has a session's terminal, from /proc or else from `ps`. Only folder.ts also asks the
// system about that job. The rules in this folder are pure functions of the snapshot:
//
//     idle.ts        is a shell at its prompt?                for listings, `muxa run` and `muxa wait --idle`
//     key-reader.ts  may a keystroke's echo be predicted?     for clients on a slow link
//     message.ts     is it safe to type a line here?          for `muxa tell`
//     asking.ts      has the job stopped to ask something?    for the attention `asking`
//     command.ts     which program and command is it?         for listings and restores
//     users.ts       which programs get the keystrokes?       for `bareKeysExcept`, and the folder of a split

import { realpathSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import {
  childrenOf,
  executableOf,
  hasProc,
  openFileOf,
  openFilesOf,
  procFacts,
  procFile,
} from '../../machine/processes/proc';
import { type PsRow, psTable } from '../../machine/processes/ps';
import { ignoringErrors } from '../../protocol/failure';
import type { ShellMarks } from '../shell/shell';
import { type Dialect, dialectOf } from '../shell/startup';

/** How many of a session's processes are examined. A coding agent with its helpers has a dozen. */
const PROCESSES_MAX = 64;

/**
 * What a process is waiting for.
 *
 *     terminal    input from the session's terminal
 *     child       the end of a child, or its output
 *     other       something else that is known not to be the terminal, such as a timer
 *     unknown     the system does not say what
 *     nothing     it is running, or has been stopped
 */
export type Wait = 'terminal' | 'child' | 'other' | 'unknown' | 'nothing';

export interface JobProcess {
  pid: number;
  parent: number;
  /** Its command line. */
  words: string[];
  /** The name of the file that it runs, after symbolic links: `vim.basic` for `editor`. */
  file?: string;
  waitsFor: Wait;
  /** It watches the terminal with `select` or `epoll`, and is not inside a `read` of it. */
  polls?: boolean;
  /** Whether each of these is the session's terminal. Both are true where the system does not say. */
  stdin: boolean;
  stdout: boolean;
  /** It has the terminal open at no descriptor, as a server that a script has put in the background. */
  headless?: boolean;
  /** It has forked and never called exec, so `words` is its parent's command line. */
  subshell: boolean;
}

export interface Foreground {
  /** The job is the session's own program, and not a job that a shell has started. */
  own: boolean;
  /** The foreground process group. Its leader comes first, unless that has ended, as `git` may in `git log | less`. */
  members: JobProcess[];
  /** A descendant of the job has a terminal of its own, or the job is too large to tell. */
  hasSecondTerminal: boolean;
  /** The job's descendants that may get its keystrokes: a second terminal's job, or what `su -c` runs. Parents come first. */
  behind(): JobProcess[];
  /** A process of the session, its parent, and so on up to the session's program. */
  lineage(pid: number): JobProcess[];
  /** The shell that was started with prompt marks has since replaced itself, by `exec`. */
  replaced: boolean;
  /** `ps` does not show which processes wait for the terminal. */
  source: 'proc' | 'ps';
}

export interface TerminalOwner {
  pid: number;
  tty: string;
  /** Set where the session's program is a shell with prompt marks. */
  marks: ShellMarks | undefined;
}

interface TreeNode {
  pid: number;
  parent: number;
  group: number;
  /** Falsy for a process with no terminal. */
  terminal: number | string;
  /** The foreground process group of that terminal. */
  foreground: number;
  zombie: boolean;
}

/** Finds the job among the session's processes, which must list each parent before its children. */
function findJob<Node extends TreeNode>(processes: Node[], group: number, describe: (node: Node) => JobProcess) {
  const family = new Set<number>();
  for (const each of processes) if (each.group === group || family.has(each.parent)) family.add(each.pid);
  const members = processes.filter((each) => each.group === group);
  members.sort((a, b) => Number(b.pid === group) - Number(a.pid === group));
  const elsewhere = processes.filter(({ pid, terminal }) => family.has(pid) && terminal !== members[0]?.terminal);
  const described = (nodes: Node[]) => nodes.filter(({ zombie }) => !zombie).map(describe);
  const ancestry = (pid: number) => {
    const line = new Set(processes.filter((each) => each.pid === pid));
    for (const { parent } of line) for (const each of processes) if (each.pid === parent) line.add(each);
    return [...line];
  };
  return {
    members: described(members),
    hasSecondTerminal: processes.length >= PROCESSES_MAX || elsewhere.some(({ terminal }) => terminal),
    behind: () => described(elsewhere.filter((each) => !each.terminal || each.group === each.foreground)),
    lineage: (pid: number) => described(ancestry(pid)),
  };
}

/** For a process that does not say which file it runs: the system's program of that name, as `sudo vi` would find. */
function systemFile([program = '']: string[]): string | undefined {
  const path = resolve('/usr/bin', program);
  return /^\/(usr|bin)\//.test(path) ? ignoringErrors(() => basename(realpathSync.native(path))) : undefined;
}

/** The pids of these processes and their descendants, parents first. */
function withDescendants(roots: number[], children: (pid: number) => number[]): number[] {
  const found = new Set(roots);
  for (const pid of found) for (const child of children(pid)) if (found.size < PROCESSES_MAX) found.add(child);
  return [...found];
}

const IN_READ = /^(wait_woken|n_tty_read)/;

/** Judges by the kernel function in which the process sleeps, and by the first argument of its system call. */
function sleepsFor(pid: number, channel: string, isTerminal: (fd: number) => boolean): Wait {
  if (/do_wait|sigsuspend|pipe_(read|wait)/.test(channel)) return 'child';
  if (/nanosleep|pipe_write/.test(channel)) return 'other';
  // Under Yama, only an ancestor may read this file, and a daemon that has taken over is not one.
  const argument = procFile(pid, 'syscall').split(' ')[1];
  if (IN_READ.test(channel)) return isTerminal(Number(argument ?? 0)) ? 'terminal' : 'other';
  if (/ep_poll|epoll/.test(channel)) {
    const watched = procFile(pid, `fdinfo/${Number(argument)}`).matchAll(/^tfd: +(\d+)/gm);
    return [...watched].some(([, fd]) => isTerminal(Number(fd))) ? 'terminal' : 'unknown';
  }
  // `select` with a count of 1 watches the standard input alone.
  return /select|poll_schedule/.test(channel) && Number(argument) === 1 && isTerminal(0) ? 'terminal' : 'unknown';
}

/** Undefined where the session's program has gone. */
export function foregroundByProc({ pid: leader, tty, marks }: TerminalOwner): Foreground | undefined {
  const group = procFacts(leader)?.foreground ?? 0;
  if (group <= 0) return undefined;
  const processes = withDescendants([leader, group], childrenOf).flatMap((pid) => procFacts(pid) ?? []);
  const job = findJob(processes, group, ({ pid, parent, terminal, asleep, forkedOnly }): JobProcess => {
    const isOther = terminal !== 0 && terminal !== processes[0]?.terminal;
    const namesTerminal = (file: string) =>
      file === '/dev/tty' || (isOther ? file.startsWith('/dev/pts/') : file === tty);
    const isTerminal = (fd: number) => namesTerminal(openFileOf(pid, fd));
    const [stdin = true, stdout = true] = [0, 1]
      .map((fd) => openFileOf(pid, fd))
      .map((file) => !file || namesTerminal(file));
    const headless = !stdin && !stdout && !openFilesOf(pid).some(namesTerminal);
    const words = procFile(pid, 'cmdline').replace(/\0+$/, '').split('\0');
    const file = basename(executableOf(pid) ?? '') || systemFile(words);
    const channel = asleep ? procFile(pid, 'wchan') : '';
    const waitsFor = asleep ? sleepsFor(pid, channel, isTerminal) : 'nothing';
    const polls = waitsFor === 'terminal' && !IN_READ.test(channel);
    return { pid, parent, words, file, waitsFor, polls, stdin, stdout, headless, subshell: forkedOnly };
  });
  // The name of the start-up script's folder is in the shell's arguments or first environment, until an `exec`.
  const lacksScript = (file: string) => !procFile(leader, file).includes(basename(marks?.folder ?? ''));
  const replaced = lacksScript('cmdline') && lacksScript('environ') && procFile(leader, 'cmdline') !== '';
  return { ...job, own: group === leader, replaced, source: 'proc' };
}

function foregroundByPs({ pid: leaderPid, marks }: TerminalOwner, table: PsRow[]): Foreground | undefined {
  const leader = table.find(({ pid }) => pid === leaderPid);
  if (!leader) return undefined;
  const rows = table.filter(({ zombie }) => !zombie);
  const children = (of: number) => rows.flatMap(({ pid, parent }) => (parent === of ? pid : []));
  const pids = withDescendants([leaderPid, leader.foreground], children);
  const processes = pids.flatMap((pid) => rows.find((row) => row.pid === pid) ?? []);
  // `ps` shows no environment to reveal an `exec`. But mux starts a shell by its full path, and people rarely do.
  const [program = ''] = leader.args.split(' ');
  const replaced = !!marks && (!program.startsWith('/') || dialectOf(program) !== marks.dialect);
  const job = findJob(processes, leader.foreground, ({ pid, parent, group, terminal, args, asleep }): JobProcess => {
    const marked = marks && !replaced && args === leader.args;
    const hasChild = processes.some((other) => other.parent === pid && other.group === group);
    const waitsFor = hasChild ? 'child' : asleep ? 'unknown' : 'nothing';
    // `ps` does not keep the arguments apart, so those of the start-up script would look like a script to run.
    const words = marked ? [program] : args.split(' ');
    const subshell = !!marked && pid !== leaderPid;
    const file = systemFile(words);
    return { pid, parent, words, file, waitsFor, stdin: true, stdout: true, headless: !terminal, subshell };
  });
  return { ...job, own: leader.foreground === leaderPid, replaced, source: 'ps' };
}

/** Undefined where the system cannot say. */
export async function foregroundOf(owner: TerminalOwner): Promise<Foreground | undefined> {
  if (hasProc()) return foregroundByProc(owner);
  const look = async () => foregroundByPs(owner, await psTable().catch(() => []));
  const first = await look();
  // `ps` reads one process after another, so it can find a shell still waiting for a child that it then finds gone.
  return first && shellOf(first) && isWaitingForInput(first) ? look() : first;
}

/** Whether these words start a shell with no script and no `-c`. */
export function isInteractiveShell([program = '', ...args]: string[]): boolean {
  const isValue = (index: number) => /^(--rcfile|--init-file|--init-command|[-+][oO])$/.test(args[index - 1] ?? '');
  const isFlag = (arg: string) => /^[-+]/.test(arg) && !/^(-\w*c\w*$|--command)/.test(arg);
  return dialectOf(program) !== undefined && args.every((arg, index) => isValue(index) || isFlag(arg));
}

/** The dialect of the interactive shell that has the terminal. */
export function shellOf({ members: [first] }: Foreground): Dialect | undefined {
  return first?.stdin && !first.subshell && isInteractiveShell(first.words)
    ? dialectOf(first.words[0] ?? '')
    : undefined;
}

/** Whether the job's first process is asleep, and what it waits for may be the terminal. */
export function isWaitingForInput({ members: [first] }: Foreground): boolean {
  return first?.waitsFor === 'terminal' || first?.waitsFor === 'unknown';
}
