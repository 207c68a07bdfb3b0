// Reads Linux's /proc. Other systems have none, and processes.ts then asks `ps`.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { codeOf, ignoringErrors } from '../protocol/failure';

const PF_FORKNOEXEC = 0x40;

let bootId: string | null | undefined;

/** Null where there is no /proc. */
export function thisBoot(): string | null {
  if (bootId !== undefined) return bootId;
  try {
    bootId = readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').slice(0, 8);
  } catch (error) {
    // Any other error, such as no descriptors left, says nothing about the system.
    if (codeOf(error) !== 'ENOENT') throw error;
    bootId = null;
  }
  return bootId;
}

export function hasProc(): boolean {
  return thisBoot() !== null;
}

export function procPids(): number[] {
  return readdirSync('/proc').map(Number).filter(Number.isInteger);
}

/** Empty for a process that has just gone, that belongs to another user, or where there is no /proc. */
export function procFile(pid: number | 'net', name: string): string {
  return ignoringErrors(() => readFileSync(`/proc/${pid}/${name}`, 'utf8')) ?? '';
}

/** What a process has open at this descriptor. Empty where that cannot be learnt. */
export function openFileOf(pid: number, fd: number): string {
  return ignoringErrors(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) ?? '';
}

/** Empty where the kernel does not list them. */
export function childrenOf(pid: number): number[] {
  return procFile(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number);
}

/** A process's working folder. Undefined where that cannot be learnt. */
export function folderOf(pid: number): string | undefined {
  return ignoringErrors(() => readlinkSync(`/proc/${pid}/cwd`).replace(/ \(deleted\)$/, ''));
}

/** Undefined where there is no such process. Other errors, such as no descriptors left, are thrown. */
export function procFacts(pid: number) {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ESRCH') return undefined;
    throw error;
  }
  const [state = '', ...fields] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [parent = 0, group = 0, session = 0, terminal = 0, foreground = 0, flags = 0] = fields.map(Number);
  return {
    ...{ pid, parent, group, session, foreground },
    start: `${thisBoot()}-${fields[18]}`,
    zombie: state === 'Z' || state === 'X',
    asleep: state === 'S',
    /** The device number of its terminal, or 0. */
    terminal,
    /** It has forked, and has not yet called exec. */
    forkedOnly: (flags & PF_FORKNOEXEC) !== 0,
  };
}
