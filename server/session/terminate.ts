// Ends a session's processes, with SIGHUP, SIGTERM and then SIGKILL, and waits until they are gone.
import { setTimeout as sleep } from 'node:timers/promises';
import { allPids, identify, isRunning, type ProcessIdentity, processFacts, signal } from '../../machine/processes';
import { allRecords } from '../../machine/registry';
import { Failure, ignoringErrors } from '../../protocol/failure';

/** Each signal, and how long it is given. An editor saves its work within the first. */
const ESCALATION: [NodeJS.Signals, number][] = [
  ['SIGHUP', 1000],
  ['SIGTERM', 1000],
  ['SIGKILL', 5000],
];

const POLL_MAX_MS = 50;

function allProcesses() {
  return allPids().flatMap((pid) => {
    const facts = ignoringErrors(() => processFacts(pid));
    return facts && !facts.zombie ? [{ pid, ...facts }] : [];
  });
}

/** Every process in the leader's session, and their descendants, but not another daemon that one of them started. */
function family(leader: number, known: ProcessIdentity[]): ProcessIdentity[] {
  const processes = allProcesses();
  const daemons = new Set(allRecords().map(({ pid }) => pid));
  const members = new Set(known.map(({ pid }) => pid));
  for (const { pid, session } of processes) if (session === leader) members.add(pid);
  for (const member of members) {
    for (const { pid, parent } of processes) if (parent === member && !daemons.has(pid)) members.add(pid);
  }
  return [...members].map((pid) => identify(pid));
}

/** `whole`: background and nohup jobs too. Otherwise they fare as when a terminal is closed. */
export async function terminate(leader: ProcessIdentity, { whole }: { whole: boolean }): Promise<void> {
  let targets = [leader];
  const survivors = () => {
    const running = targets.filter(isRunning);
    return whole ? family(leader.pid, running).filter(isRunning) : running;
  };
  for (const [name, graceMs] of ESCALATION) {
    const told = new Set<number>();
    for (let waited = 0, delay = 2; waited < graceMs; waited += delay, delay = Math.min(delay * 2, POLL_MAX_MS)) {
      targets = survivors();
      if (targets.length === 0) return;
      for (const { pid } of targets.filter((target) => !told.has(target.pid))) {
        told.add(pid);
        // The leader's whole group is signalled, for systems without /proc. SIGCONT lets a stopped job act on the
        // signal.
        for (const each of [name, 'SIGCONT'] as const) signal(pid === leader.pid ? -pid : pid, each);
      }
      await sleep(delay);
    }
  }
  const pids = targets.map(({ pid }) => pid).join(', ');
  throw new Failure('timeout', `process ${pids} outlived SIGKILL`, "it may be another user's, or stuck on a disk");
}
