// Processes on this machine: identifying one despite pid reuse, reading /proc, signalling, and finding programs.

import { readdirSync, readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { codeOf, ignoringErrors } from '../protocol/failure';

const PF_FORKNOEXEC = 0x40;

export interface ProcessIdentity {
  pid: number;
  /** The boot and the moment at which it started. Empty where the system has no /proc. */
  start: string;
}

export interface ProcessFacts {
  zombie: boolean;
  /** It has forked, and has not yet called exec. */
  forkedOnly: boolean;
  parent: number;
  group: number;
  session: number;
  /** The device number of its terminal, or 0. */
  terminal: number;
  /** The foreground process group of its terminal. */
  foreground: number;
  startTicks: string;
}

/** Undefined where there is no such process, or no /proc. Other errors, such as no descriptors left, are thrown. */
export function processFacts(pid: number): ProcessFacts | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ESRCH') return undefined;
    throw error;
  }
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return {
    zombie: fields[0] === 'Z' || fields[0] === 'X',
    forkedOnly: (Number(fields[6]) & PF_FORKNOEXEC) !== 0,
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    terminal: Number(fields[4]),
    foreground: Number(fields[5]),
    startTicks: fields[19] ?? '',
  };
}

/** Empty where there is no /proc. */
export function allPids(): number[] {
  return (ignoringErrors(() => readdirSync('/proc')) ?? []).map(Number).filter(Number.isInteger);
}

/** One of a process's files in /proc. Empty for a process that has just gone, or that belongs to another user. */
export function procFile(pid: number, name: string): string {
  return ignoringErrors(() => readFileSync(`/proc/${pid}/${name}`, 'utf8')) ?? '';
}

let bootId: string | undefined;

function thisBoot(): string {
  bootId ??= readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').slice(0, 8);
  return bootId;
}

function startOf(facts: ProcessFacts): string {
  return `${thisBoot()}-${facts.startTicks}`;
}

/** Distinguishes this process's /dev/pts from that of another machine or container. Undefined without /proc. */
export function ptySet(): string | undefined {
  return ignoringErrors(() => `${thisBoot()}-${statSync('/dev/pts').dev}`);
}

export function identify(pid = process.pid): ProcessIdentity {
  const facts = processFacts(pid);
  return { pid, start: facts ? startOf(facts) : '' };
}

/** False only where the process is certainly gone. */
export function isRunning({ pid, start }: ProcessIdentity): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    // EPERM: the number now belongs to another user.
    if (codeOf(error) === 'ESRCH' || codeOf(error) === 'EPERM') return false;
  }
  const facts = ignoringErrors(() => processFacts(pid));
  return !facts || (!facts.zombie && (!start || (ignoringErrors(() => startOf(facts)) ?? start) === start));
}

/** Returns whether there was anything to signal. A negative number names a process group. */
export function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  return ignoringErrors(() => process.kill(pid, name)) ?? false;
}

/** The paths that execvp would try, in order. A name with a slash is not searched for. */
export function placesOf(name: string, path: string | undefined, cwd: string): string[] {
  return (name.includes('/') ? [''] : (path ?? '/usr/bin:/bin').split(':')).map((folder) => resolve(cwd, folder, name));
}
