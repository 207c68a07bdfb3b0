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

let listing: Promise<ProcessFacts[]> | undefined;

/** Kills that run side by side share one listing, which begins after they ask. */
function nextListing(): Promise<ProcessFacts[]> {
  listing ??= pause(0).then(() => {
    listing = undefined;
    return listProcesses();
  });
  return listing;
}

/** Every process in the leader's session, and their descendants, but not another daemon that one of them started. */
async function family(leader: number, known: ProcessIdentity[]): Promise<ProcessIdentity[]> {
  const processes = await nextListing();
  const daemons = new Set(allRecords().map(({ pid }) => pid));
  const isKnown = ({ pid, start }: ProcessIdentity) =>
    known.some((each) => each.pid === pid && (!each.start || each.start === start));
  const members = new Set(
    processes.filter((each) => each.session === leader || each.group === leader || isKnown(each)),
  );
  for (const member of members) {
    for (const child of processes) if (child.parent === member.pid && !daemons.has(child.pid)) members.add(child);
  }
  return [...members];
}

/** `whole`: background and nohup jobs too. Otherwise they fare as when a terminal is closed. */
export async function terminate(leader: ProcessIdentity, { whole }: { whole: boolean }): Promise<void> {
  let targets = [leader];
  for (const [name, graceMs] of ESCALATION) {
    const told = new Set<number>();
    const deadline = performance.now() + graceMs;
    for (let delay = 2; told.size === 0 || performance.now() < deadline; delay = Math.min(delay * 2, POLL_MAX_MS)) {
      targets = whole ? await family(leader.pid, targets) : await runInTurn(() => targets.filter(seemsRunning));
      if (targets.length === 0) return;
      for (const { pid } of targets.filter((target) => !told.has(target.pid))) {
        told.add(pid);
        // SIGCONT lets a stopped job act on the signal.
        for (const each of [name, 'SIGCONT'] as const) signal(pid === leader.pid ? -pid : pid, each);
      }
      await sleep(delay);
    }
  }
  const pids = targets.map(({ pid }) => pid).join(', ');
  throw new Failure('timeout', `process ${pids} outlived SIGKILL`, "it may be another user's, or stuck on a disk");
}
