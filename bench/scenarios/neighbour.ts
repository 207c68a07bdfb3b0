// How much heavy work in one session delays the echo in another.
import { setTimeout as sleep } from 'node:timers/promises';
import { medians, type Scenario, timed, timeRow, tmux } from '../measure';
import { Probe, SIZE } from '../probe';
import { colouredLog } from '../workloads';

/** The slowest echo while the work lasts. */
async function worstEcho(calm: Probe, work: () => Promise<unknown>): Promise<number> {
  let working = true;
  const done = work().finally(() => {
    working = false;
  });
  let worst = 0;
  while (working) {
    worst = Math.max(worst, await timed(() => calm.echo()));
    calm.send('\x7f');
    await sleep(5);
  }
  await done;
  return worst;
}

/** A second of resizes, and then the time that the program takes to be idle again. */
async function drag(probe: Probe): Promise<void> {
  for (let step = 30; step >= -30; step--) {
    probe.resize({ ...SIZE, cols: SIZE.cols - 30 + Math.abs(step) });
    await sleep(16);
  }
  await probe.settle();
}

export const NEIGHBOUR: Scenario = {
  name: 'neighbour',
  async run(world) {
    const line = world.write('line.json', '{"key":"value"},'.repeat(125_000));
    const log = colouredLog(world, 4);
    const prepare = async (attach: (name: string) => string[]) => {
      const [calm, dragged, full] = [
        await Probe.shell(world, attach('calm')),
        await Probe.shell(world, attach('dragged')),
        await Probe.shell(world, attach('full')),
      ];
      await dragged.run(`cat ${line}`);
      await full.run(`cat ${log}`);
      await full.settle(2000);
      return {
        besideDrag: () => worstEcho(calm, () => drag(dragged)),
        besideAttach: () => worstEcho(calm, () => Probe.shell(world, attach('full'))),
      };
    };
    const ours = await prepare((name) => ['mux', '-s', name]);
    const theirs = await prepare((name) => tmux(world, 'new', '-A', '-s', name));
    const [drags, peerDrags] = await medians(5, ours.besideDrag, theirs.besideDrag);
    const [attaches, peerAttaches] = await medians(5, ours.besideAttach, theirs.besideAttach);
    return [
      timeRow('The worst echo beside a window that is dragged after a line of 2 MB', drags, 'tmux', peerDrags),
      timeRow('The worst echo beside an attach with full history', attaches, 'tmux', peerAttaches),
    ];
  },
};
