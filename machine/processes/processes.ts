// Processes on this machine: identifying one despite pid reuse, listing them, signalling, and finding programs.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { ignoringErrors } from '../../protocol/failure';
import { hasProc, procFacts, procFile, procPids, thisBoot } from './proc';
import { PS_START, psOf, psTable } from './ps';

/** Files of /proc that are read in one turn of the event loop: about 4 ms. */
const READ_PER_TURN = 200;

export interface ProcessIdentity {
  pid: number;
  /** When it started, and on Linux in which boot. Empty where that could not be learnt. */
  start: string;
}

export interface ProcessFacts extends ProcessIdentity {
  zombie: boolean;
  parent: number;
  group: number;
  /** The pid of its session's leader, or 0 where that is not known. */
  session: number;
}

export function factsOf(pid: number): ReturnType<typeof procFacts | typeof psOf> {
  return hasProc() ? procFacts(pid) : psOf(pid);
}

/** Every process that still runs. */
export async function listProcesses(): Promise<ProcessFacts[]> {
  const all: (ProcessFacts | undefined)[] = hasProc() ? [] : await psTable();
  for (const pid of hasProc() ? procPids() : []) {
    if (all.push(ignoringErrors(() => procFacts(pid))) % READ_PER_TURN === 0) await new Promise(setImmediate);
  }
  return all.flatMap((facts) => (facts && !facts.zombie ? facts : []));
}

/** A process's arguments, joined by spaces. Empty where they cannot be learnt. */
export function commandLineOf(pid: number): string {
  return hasProc() ? procFile(pid, 'cmdline').replaceAll('\0', ' ') : (psOf(pid)?.args ?? '');
}

/** Distinguishes this process's /dev/pts from that of another machine or container. Undefined without /proc. */
export function ptySet(): string | undefined {
  return ignoringErrors(() => (hasProc() ? `${thisBoot()}-${statSync('/dev/pts').dev}` : undefined));
}

let self: ProcessIdentity | undefined;

export function identify(pid = process.pid): ProcessIdentity {
  const identity = (pid === process.pid && self) || { pid, start: factsOf(pid)?.start ?? '' };
  if (pid === process.pid) self = identity;
  return identity;
}

/** Whether a process of this user has this pid. */
export function pidExists(pid: number): boolean {
  return signal(pid, 0);
}

/** False only where the process is certainly gone. */
export function isRunning({ pid, start }: ProcessIdentity): boolean {
  if (!pidExists(pid)) return false;
  const facts = ignoringErrors(() => (pid === process.pid ? { ...identify(), zombie: false } : factsOf(pid)));
  const comparable = start !== '' && start.startsWith(PS_START) === facts?.start.startsWith(PS_START);
  return !facts || (!facts.zombie && (!comparable || start === facts.start));
}

/** A cheaper `isRunning`, for a caller that asks often. Without /proc it runs no `ps`, so a reused pid fools it. */
export function seemsRunning(identity: ProcessIdentity): boolean {
  return hasProc() ? isRunning(identity) : pidExists(identity.pid);
}

/** Returns whether there was anything to signal. A negative number names a process group. */
export function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  return ignoringErrors(() => process.kill(pid, name)) ?? false;
}

/** The paths that execvp would try, in order. A name with a slash is not searched for. */
export function placesOf(name: string, path: string | undefined, cwd: string): string[] {
  return (name.includes('/') ? [''] : (path ?? '/usr/bin:/bin').split(':')).map((folder) => resolve(cwd, folder, name));
}
