// The daemon's memory and idle CPU use.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { memoryMb, type World } from '../../e2e/rig';
import { signal } from '../../machine/processes/processes';
import { figure, plainRow, type Row, type Scenario, tmux } from '../measure';
import { Probe } from '../probe';
import { FILL_HISTORY } from '../workloads';

const SESSIONS = 200;
const IDLE_S = 10;

/** Long enough for every session to free its emulator. */
const REST_S = 30;

function cpuMs(pids: number[]): number {
  return pids.reduce((sum, pid) => sum + Number(readFileSync(`/proc/${pid}/schedstat`, 'utf8').split(' ')[0]) / 1e6, 0);
}

const stalled: Scenario = {
  name: 'stalled',
  async run(world) {
    const [stopped, probe] = [await Probe.shell(world, ['mux']), await Probe.shell(world, ['mux'])];
    const { pid } = await world.status();
    signal(stopped.pid, 'SIGSTOP');
    const after = async (megabytes: number) => {
      await probe.run(`yes 'one line of the log of a long build' | head -c ${megabytes}000000`);
      return memoryMb(pid);
    };
    const [small, large] = [await after(15), await after(150)];
    await sleep(REST_S * 1000);
    const before = cpuMs([pid, probe.pid]);
    await sleep(IDLE_S * 1000);
    const idle = (cpuMs([pid, probe.pid]) - before) / (IDLE_S * 1000);
    return [
      plainRow(
        'The daemon after 15 MB, then 150 MB, one client stalled',
        `${figure(small)} MB, then ${figure(large)} MB`,
      ),
      plainRow('Idle, daemon and client', `${figure(idle * 100)}% of a core`),
    ];
  },
};

/** Megabytes for each session, when all are new and when all have a full history. */
async function footprint(
  probe: Probe,
  pid: number,
  chords: { create: string; next: string },
): Promise<[number, number]> {
  const empty = memoryMb(pid);
  for (let made = 1; made < SESSIONS; made++) {
    probe.send(chords.create);
    await probe.run('true');
  }
  const idle = memoryMb(pid);
  for (let filled = 0; filled < SESSIONS; filled++) {
    probe.send(chords.next);
    await probe.run(FILL_HISTORY);
  }
  await sleep(REST_S * 1000);
  return [(idle - empty) / SESSIONS, (memoryMb(pid) - empty) / SESSIONS];
}

async function manySessions(world: World): Promise<Row[]> {
  const ours = await Probe.shell(world, ['mux']);
  const [idle, full] = await footprint(ours, (await world.status()).pid, { create: '\x1cc', next: '\x1cn' });
  const theirs = await Probe.shell(world, tmux(world, 'new'));
  const server = Number(
    await world.ok(tmux(world, 'set', '-g', 'assume-paste-time', '0', ';', 'display', '-p', '#{pid}')),
  );
  const [peerIdle, peerFull] = await footprint(theirs, server, { create: '\x02c', next: '\x02n' });
  const row = (work: string, each: number, peer: number) => ({
    work,
    ours: `${figure(each)} MB`,
    peer: `tmux: ${figure(peer)} MB`,
    ratio: `${figure(each / peer)}x the memory`,
  });
  return [row(`Each of ${SESSIONS} idle sessions`, idle, peerIdle), row('The same, with full history', full, peerFull)];
}

export const LOAD = [stalled, { name: 'sessions', run: manySessions }];
