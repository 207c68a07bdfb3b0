// Reads Linux's /proc. Other systems have none, and processes.ts then asks `ps`.
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { codeOf, ignoringErrors } from '../../protocol/failure';

const PF_FORKNOEXEC = 0x40;

/** How many of a process's threads, or of its descriptors, are read. A server may have thousands of each. */
const ENTRIES_MAX = 64;

/** The kernel adds this to the name of a file that has been removed. */
const DELETED = / \(deleted\)$/;

function numbersIn(folder: string): number[] {
  const numbers = (ignoringErrors(() => readdirSync(folder)) ?? []).map(Number);
  return numbers.sort((a, b) => a - b).slice(0, ENTRIES_MAX);
}

let bootId: string | null | undefined;

/** An id that changes at each boot. Null where there is no /proc. */
export function thisBoot(): string | null {
  if (bootId !== undefined) return bootId;
  try {
    bootId = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').slice(0, 8);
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

/** The files that a process has open at its lowest descriptors. */
export function openFilesOf(pid: number): string[] {
  return numbersIn(`/proc/${pid}/fd`).map((fd) => openFileOf(pid, fd));
}

/** The file that a process runs. Undefined for another user's process. */
export function executableOf(pid: number): string | undefined {
  return ignoringErrors(() => readlinkSync(`/proc/${pid}/exe`).replace(DELETED, ''));
}

/** Each thread has children of its own, and Go starts them from any. Empty where the kernel does not list them. */
export function childrenOf(pid: number): number[] {
  const lists = numbersIn(`/proc/${pid}/task`).map((thread) => procFile(pid, `task/${thread}/children`));
  return lists.join(' ').split(' ').filter(Boolean).map(Number);
}

/** A process's working folder. Undefined where that cannot be learnt. */
export function folderOf(pid: number): string | undefined {
  return ignoringErrors(() => {
    const path = readlinkSync(`/proc/${pid}/cwd`);
    return DELETED.test(path) && !existsSync(path) ? path.replace(DELETED, '') : path;
  });
}

/** The fields of a `stat` file from the third on, which is the state. The second is a name that may hold anything. */
function statFields(stat: string): string[] {
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

/** Sandboxes that imitate Linux, such as gVisor, leave the last fields of `stat` at 0. The last is the exit status. */
export function showsExitStatuses(): boolean {
  return Number(statFields(procFile(process.pid, 'stat'))[48]) > 0;
}

/**
 * The exit status of a process that its parent has yet to collect, as a shell would give it. Undefined for any other, and
 * for one with another user's or group's id, whose status Linux shows as 0.
 */
export function zombieStatus(pid: number): number | undefined {
  const fields = statFields(procFile(pid, 'stat'));
  const ids = (of: number) =>
    procFile(of, 'status')
      .match(/^[UG]id:.*/gm)
      ?.join();
  if (fields[0] !== 'Z' || !showsExitStatuses() || ids(pid) !== ids(process.pid)) return undefined;
  const waitStatus = Number(fields[49]);
  return waitStatus & 0x7f ? 128 + (waitStatus & 0x7f) : waitStatus >> 8;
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
  const [state = '', ...fields] = statFields(stat);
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
