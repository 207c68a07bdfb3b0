// How fast output gets through, and how soon an attach shows it.
import type { Machine } from '../../e2e/rig';
import { signal } from '../../machine/processes';
import { figure, race, type Scenario, speedRow, timeRow, tmux } from '../measure';
import { Probe } from '../probe';
import { colouredLog, FILL_HISTORY, plainLog, redraws } from '../workloads';

function flood(name: string, work: string, make: (machine: Machine) => string): Scenario {
  return {
    name,
    async run(world) {
      const file = make(world);
      const cat = async (argv: string[]) => {
        const probe = await Probe.shell(world, argv);
        return () => probe.run(`cat ${file}`);
      };
      const [ours, theirs, bare] = await race(5, await cat(['mux']), await cat(tmux(world, 'new')), await cat(['sh']));
      const row = speedRow(work, ours, 'tmux', theirs);
      return [{ ...row, ratio: `${row.ratio}; ${figure(bare / ours)}x a bare pty's` }];
    },
  };
}

/** Starts a program on a new terminal, and ends it once it has printed the marker. */
export async function startUntil(machine: Machine, argv: string[], marker: string): Promise<void> {
  const probe = new Probe(machine, argv);
  await probe.see(marker);
  signal(probe.pid, 'SIGKILL');
}

const attach: Scenario = {
  name: 'attach',
  async run(world) {
    const first = await Probe.shell(world, ['mux']);
    await first.ask(`${FILL_HISTORY}; echo full-$((1+1))\r`, 'full-2');
    first.send('\x1cd');
    const [ours, node] = await race(
      21,
      () => startUntil(world, ['mux'], 'full-2'),
      () => startUntil(world, ['node', '-p', '"up"'], 'up'),
    );
    return [timeRow('Attach, with full history', ours, 'empty `node`', node)];
  },
};

export const OUTPUT = [
  flood('plain', '`cat` of a plain 20 MB log', plainLog),
  flood('coloured', 'The same, coloured', colouredLog),
  flood('redraw', '10 MB of full-screen redraws', redraws),
  attach,
];
