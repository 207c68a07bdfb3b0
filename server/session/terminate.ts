// Ends a session's processes, with SIGHUP, SIGTERM and then SIGKILL, and waits until they are gone.
import { setTimeout as sleep } from 'node:timers/promises';
import { listProcesses, type ProcessFacts, type ProcessIdentity, seemsRunning, signal } from '../../machine/processes';
import { allRecords } from '../../machine/registry';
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

/** The machine's processes at one moment, indexed so that a kill costs only as much as its own family. */
class ProcessTable {
  private readonly byPid = new Map<number, ProcessFacts>();
  /** By the pid that leads their session or their group. */
  private readonly led = new Map<number, ProcessFacts[]>();
  /** By their parent's pid. A daemon is nobody's child, since it outlives the session that started it. */
  private readonly children = new Map<number, ProcessFacts[]>();

  constructor(processes: ProcessFacts[]) {
    const daemons = new Set(allRecords().map(({ pid }) => pid));
    const add = (index: Map<number, ProcessFacts[]>, pid: number, facts: ProcessFacts) =>
      index.get(pid)?.push(facts) ?? index.set(pid, [facts]);
    for (const facts of processes) {
      this.byPid.set(facts.pid, facts);
      add(this.led, facts.session, facts);
      add(this.led, facts.group, facts);
      if (!daemons.has(facts.pid)) add(this.children, facts.parent, facts);
    }
  }

  /** Every process in the leader's session, those of `known` that still run, and their descendants. */
  family(leader: number, known: ProcessIdentity[]): ProcessIdentity[] {
    const members = new Set(this.led.get(leader));
    for (const { pid, start } of known) {
      const facts = this.byPid.get(pid);
      if (facts && (!start || start === facts.start)) members.add(facts);
    }
    for (const member of members) for (const child of this.children.get(member.pid) ?? []) members.add(child);
    return [...members];
  }
}

let table: Promise<ProcessTable> | undefined;
let lastTable: Promise<unknown> = Promise.resolve();

/** Kills that run side by side share one table, which is begun after they ask. One is made at a time. */
function nextTable(): Promise<ProcessTable> {
  table ??= Promise.allSettled([lastTable, pause(0)]).then(() => {
    table = undefined;
    const making = listProcesses().then((processes) => new ProcessTable(processes));
    lastTable = making;
    return making;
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
