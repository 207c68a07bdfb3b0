// How much a flood in one tile delays the echo in another.
import { setTimeout as sleep } from 'node:timers/promises';
import { PROMPT } from '../../e2e/rig';
import { figure, medians, ms, type Row, type Scenario, timed, tmux } from '../measure';
import { Probe } from '../probe';
import { ENDLESS } from '../workloads';

const TILES = ['1', '2', '3', '4', '5', '6', '7', '8', '9'];
const size = { cols: 210, rows: 60 };

/**
 * The median echo before and during the flood. Each character is erased, so that a repaint cannot pass for the next
 * echo.
 */
async function echoes(probe: Probe, flood: (keys: string) => Promise<unknown>): Promise<[number, number]> {
  const echo = async () => {
    const took = await timed(() => probe.echo());
    probe.send('\x7f');
    await sleep(100);
    return took;
  };
  const [calm] = await medians(21, echo);
  await flood(`${ENDLESS}\r`);
  await sleep(1000);
  const [busy] = await medians(21, echo);
  await flood('\x03');
  return [calm, busy];
}

function echoRow(work: string, [calm, busy]: [number, number], [peerCalm, peerBusy]: [number, number]): Row {
  return {
    work,
    ours: `${ms(busy)}, ${figure(busy - calm)} over calm`,
    peer: `tmux panes: ${ms(peerBusy)}, ${figure(peerBusy - peerCalm)} over calm`,
    ratio: `${figure(busy / peerBusy)}x the time`,
  };
}

export const SPLIT: Scenario = {
  name: 'split',
  async run(world) {
    const ours = await Probe.shell(world, ['mux', '-s', 'flood']);
    await ours.ask('\x1c%', PROMPT.trim());
    await ours.settle();
    const inMux = await echoes(ours, (keys) => world.ok(['muxa', 'send', '-s', 'flood', keys]));
    const theirs = await Probe.shell(world, tmux(world, 'new', ';', 'split-window', '-h'));
    const inTmux = await echoes(theirs, (keys) => world.ok(tmux(world, 'send-keys', '-t', '.0', '-l', keys)));
    return [echoRow('Echo in a split while the other tile floods', inMux, inTmux)];
  },
};

export const WALL: Scenario = {
  name: 'wall',
  async run(world) {
    for (const name of TILES) await world.ok(['muxa', 'new', '-s', name]);
    const wall = await Probe.shell(world, ['mux', 'wall', ...TILES.map((name) => `local#${name}`)], { size });
    const inMux = await echoes(wall, (keys) => world.ok(['muxa', 'send', '-s', '9', keys]));

    const panes = await Probe.shell(world, tmux(world, 'new'), { size });
    for (const _ of TILES.slice(1)) await world.ok(tmux(world, 'split-window', '-d', ';', 'select-layout', 'tiled'));
    await panes.settle();
    const inTmux = await echoes(panes, (keys) => world.ok(tmux(world, 'send-keys', '-t', '.8', '-l', keys)));
    return [echoRow('Echo in one of nine tiles while another floods', inMux, inTmux)];
  },
};
