// What saving sessions to disk costs a flood and an echo.
import { setTimeout as sleep } from 'node:timers/promises';
import type { World } from '../../e2e/rig';
import { medians, race, type Scenario, timed, timeRow } from '../measure';
import { Probe } from '../probe';
import { colouredLog } from '../workloads';

/** The flood lasts through several saves. */
const REPEATS = 15;

/** Keys come at a typist's pace, so that saves fall among them. */
const KEY_MS = 40;

function shellWith(world: World, mode: string): Promise<Probe> {
  const machine = world.machine(mode);
  machine.write('.config/mux/settings.yaml', `save: ${mode}\n`);
  return Probe.shell(machine, ['mux']);
}

export const SAVING: Scenario = {
  name: 'saving',
  async run(world) {
    const file = colouredLog(world);
    const [saving, off] = [await shellWith(world, 'encrypted'), await shellWith(world, 'off')];
    const echo = (probe: Probe) => async () => {
      await sleep(KEY_MS / 2);
      return timed(() => probe.echo());
    };
    const [echoes, peerEchoes] = await medians(501, echo(saving), echo(off));
    for (const probe of [saving, off]) probe.send('\x15');
    const flood = (probe: Probe) => () => probe.run(`cat ${`${file} `.repeat(REPEATS)}`);
    const [floods, peerFloods] = await race(5, flood(saving), flood(off));
    return [
      timeRow(`\`cat\` of ${20 * REPEATS} MB of a coloured log, while it is saved`, floods, '`save: off`', peerFloods),
      timeRow('Keystroke echo, while it is saved', echoes, '`save: off`', peerEchoes),
    ];
  },
};
