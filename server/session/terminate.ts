// Ends a session's processes, with SIGHUP, SIGTERM and then SIGKILL, and waits until they are gone.

import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import {
  commandLineOf,
  listProcesses,
  type ProcessFacts,
  type ProcessIdentity,
  seemsRunning,
  signal,
} from '../../machine/processes/processes';
import { Failure } from '../../protocol/failure';
import { pause } from '../../protocol/wait';
import { runInTurn } from '../time-slicer';

/** Each signal, and how long it is given. An editor saves its work within the first. */
const ESCALATION: [NodeJS.Signals, number][] = [
  ['SIGHUP', 1000],
  ['SIGTERM', 1000],
  ['SIGKILL', 5000],
];

const POLL_MAX_MS = 50;

/**
 * Whether the process is a daemon, its supervisor or its keeper. These outlive the session that started them, and so do
 * their shells. A daemon's record would not find them all, since one that has handed over has none.
 */
function isDaemonProcess(pid: number): boolean {
  return /\/muxd(\.js)?( --| ?$)| mux-keeper ?$/.test(commandLineOf(pid));
}

/** The machine's processes at one moment, indexed so that a kill costs only as much as its own family. */
class ProcessTable {
  private readonly byPid = new Map<number, ProcessFacts>();
  /** By the pid that leads their session or their group. */
  private readonly led = new Map<number, ProcessFacts[]>();
  /** By their parent's pid. */
  private readonly children = new Map<number, ProcessFacts[]>();

  constructor(processes: ProcessFacts[]) {
    const add = (index: Map<number, ProcessFacts[]>, pid: number, facts: ProcessFacts) =>
      index.get(pid)?.push(facts) ?? index.set(pid, [facts]);
    for (const facts of processes) {
      this.byPid.set(facts.pid, facts);
      add(this.led, facts.session, facts);
      add(this.led, facts.group, facts);
      add(this.children, facts.parent, facts);
    }
  }

  /** Every process in the leader's session, those of `known` that still run, and their descendants, less any daemon. */
  family(leader: number, known: ProcessIdentity[]): ProcessIdentity[] {
    const members = new Set(this.led.get(leader)?.filter(({ pid }) => pid === leader || !isDaemonProcess(pid)));
    for (const { pid, start } of known) {
      const facts = this.byPid.get(pid);
      if (facts && (!start || start === facts.start)) members.add(facts);
    }
    for (const member of members) {
      for (const child of this.children.get(member.pid) ?? []) if (!isDaemonProcess(child.pid)) members.add(child);
    }
    return [...members];
  }
}

let table: Promise<ProcessTable> | undefined;
const oneAtATime = pLimit(1);

/** Kills that run side by side share one process table, which is read after the last of them has asked for it. */
export function nextTable(): Promise<ProcessTable> {
  table ??= oneAtATime(async () => {
    await pause(0);
    table = undefined;
    return new ProcessTable(await listProcesses());
  });
  return table;
}

/** `whole`: background and nohup jobs too. Otherwise they fare as when a terminal is closed. */
export async function terminate(leader: ProcessIdentity, { whole }: { whole: boolean }): Promise<void> {
  let targets = [leader];
  for (const [name, graceMs] of ESCALATION) {
    const told = new Set<number>();
    let deadline = Infinity;
    for (let delay = 2; performance.now() < deadline; delay = Math.min(delay * 2, POLL_MAX_MS)) {
      if (whole) targets = (await nextTable()).family(leader.pid, targets);
      else targets = await runInTurn(() => targets.filter(seemsRunning));
      if (targets.length === 0) return;
      for (const { pid } of targets.filter((target) => !told.has(target.pid))) {
        told.add(pid);
        // SIGCONT lets a stopped job act on the signal.
        for (const each of [name, 'SIGCONT'] as const)
          await runInTurn(() => signal(pid === leader.pid ? -pid : pid, each));
      }
      // The time counts from the signal, which may have waited behind those of many other sessions.
      deadline = Math.min(deadline, performance.now() + graceMs);
      await sleep(delay);
    }
  }
  const pids = targets.map(({ pid }) => pid).join(', ');
  throw new Failure('timeout', `process ${pids} outlived SIGKILL`, "it may be another user's, or stuck on a disk");
}
