// What /proc says about the processes of a test.

import { readdirSync, readFileSync } from 'node:fs';
import { procFacts } from '../../machine/processes/proc';
import { signal } from '../../machine/processes/processes';
import { ignoringErrors } from '../../protocol/failure';

function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

export function isAlive(pid: number): boolean {
  return procFacts(pid)?.zombie === false;
}

export function commandLine(pid: number): string[] {
  return procFile(pid, 'cmdline').split('\0').slice(0, -1);
}

export function descriptorCount(pid: number): number {
  return readdirSync(`/proc/${pid}/fd`).length;
}

export function memoryMb(pid: number): number {
  return Number(/VmRSS:\s+(\d+)/.exec(procFile(pid, 'status'))?.[1]) / 1024;
}

/** The live processes that `isRoot` picks, and everything below them. */
export function processTree(isRoot: (pid: number) => boolean): number[] {
  const parents = new Map<number, number>();
  for (const pid of readdirSync('/proc').map(Number).filter(Boolean)) {
    const facts = procFacts(pid);
    if (facts && !facts.zombie) parents.set(pid, facts.parent);
  }
  const tree = new Set([...parents.keys()].filter(isRoot));
  for (const member of tree) {
    for (const [pid, parent] of parents) if (parent === member) tree.add(pid);
  }
  return [...tree];
}

export function hasVariable(pid: number, name: string, value: string): boolean {
  return procFile(pid, 'environ').split('\0').includes(`${name}=${value}`);
}

/** Whether SIGSTOP or the like has stopped each of its threads. */
export function isStopped(pid: number): boolean {
  const threads = ignoringErrors(() => readdirSync(`/proc/${pid}/task`));
  return threads?.every((thread) => /\) T [^)]*$/.test(procFile(pid, `task/${thread}/stat`))) ?? false;
}

/** Ends the processes as if at one instant, so that none can react to another's end. Returns how many were running. */
export function killTogether(pids: number[]): number {
  for (const pid of pids) signal(pid, 'SIGSTOP');
  return pids.filter((pid) => signal(pid, 'SIGKILL')).length;
}
