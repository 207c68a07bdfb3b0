// How much a flood in one tile delays the echo in another.
import { setTimeout as sleep } from 'node:timers/promises';
import { PROMPT } from '../../e2e/rig';
import { figure, median, ms, type Row, type Scenario, timed, tmux } from '../measure';
import { Probe } from '../probe';
import { ENDLESS } from '../workloads';

const TILES = ['1', '2', '3', '4', '5', '6', '7', '8', '9'];
const size = { cols: 210, rows: 60 };

/** A turn is this many echoes before a flood, and as many during it. */
const ECHOES = 15;
const TURNS = 5;

interface Tiled {
  probe: Probe;
  /** Types into the tile that floods. */
  typeBeside(keys: string): Promise<unknown>;
}

/** Each character is erased, so that a repaint cannot pass for the next echo. */
async function echoes(probe: Probe): Promise<number[]> {
  const took: number[] = [];
  while (took.length < ECHOES) {
    took.push(await timed(() => probe.echo()));
    probe.send('\x7f');
    await sleep(100);
  }
  return took;
}

async function turn({ probe, typeBeside }: Tiled): Promise<{ calm: number[]; busy: number[] }> {
  const calm = await echoes(probe);
  await typeBeside(`${ENDLESS}\r`);
  await sleep(1000);
  const busy = await echoes(probe);
  await typeBeside('\x03');
  await probe.settle();
  return { calm, busy };
}

function summary(turns: Awaited<ReturnType<typeof turn>>[]): { busy: number; text: string } {
  const [calm, busy] = [median(turns.flatMap((each) => each.calm)), median(turns.flatMap((each) => each.busy))];
  return { busy, text: `${ms(busy)}, ${figure(busy - calm)} over calm` };
}

async function echoRow(work: string, inMux: Tiled, inTmux: Tiled): Promise<Row> {
  const turns = [];
  while (turns.length < TURNS) turns.push({ ours: await turn(inMux), theirs: await turn(inTmux) });
  const [ours, theirs] = [summary(turns.map((each) => each.ours)), summary(turns.map((each) => each.theirs))];
  return {
    work,
    ours: ours.text,
    peer: `tmux panes: ${theirs.text}`,
    ratio: `${figure(ours.busy / theirs.busy)}x the time`,
  };
}

export const SPLIT: Scenario = {
  name: 'split',
  async run(world) {
    const ours = await Probe.shell(world, ['mux', '-s', 'flood']);
    await ours.ask('\x1c%', PROMPT.trim());
    await ours.settle();
    const theirs = await Probe.shell(world, tmux(world, 'new', ';', 'split-window', '-h'));
    const row = await echoRow(
      'Echo in a split while the other tile floods',
      { probe: ours, typeBeside: (keys) => world.ok(['muxa', 'send', '-s', 'flood', keys]) },
      { probe: theirs, typeBeside: (keys) => world.ok(tmux(world, 'send-keys', '-t', '.0', '-l', keys)) },
    );
    return [row];
  },
};

export const WALL: Scenario = {
  name: 'wall',
  async run(world) {
    for (const name of TILES) await world.ok(['muxa', 'new', '-s', name]);
    const wall = await Probe.shell(world, ['mux', 'wall', ...TILES.map((name) => `local#${name}`)], { size });
    const panes = await Probe.shell(world, tmux(world, 'new'), { size });
    for (const _ of TILES.slice(1)) await world.ok(tmux(world, 'split-window', '-d', ';', 'select-layout', 'tiled'));
    await panes.settle();
    const row = await echoRow(
      'Echo in one of nine tiles while another floods',
      { probe: wall, typeBeside: (keys) => world.ok(['muxa', 'send', '-s', '9', keys]) },
      { probe: panes, typeBeside: (keys) => world.ok(tmux(world, 'send-keys', '-t', '.8', '-l', keys)) },
    );
    return [row];
  },
};
