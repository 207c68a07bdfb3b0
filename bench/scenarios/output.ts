// How fast output gets through, and how soon an attach shows it.
import { type Machine, need } from '../../e2e/rig';
import { signal } from '../../machine/processes/processes';
import { race, type Scenario, timeRow, tmux } from '../measure';
import { Probe } from '../probe';
import { colouredLog, FILL_HISTORY, plainLog, redraws } from '../workloads';

/** zellij's command line, with mux's history length, and with no frames, bars or tips to draw. */
function zellij(machine: Machine): string[] {
  const layout = machine.write('zellij-layout.kdl', 'layout { pane; }\n');
  const settings = [
    'pane_frames false',
    'show_startup_tips false',
    'show_release_notes false',
    'scroll_buffer_size 10000',
  ];
  const config = machine.write('zellij.kdl', [...settings, `default_layout "${layout}"`].join('\n'));
  return ['env', `ZELLIJ_SOCKET_DIR=${machine.home}/z`, `TMPDIR=${machine.home}`, need('zellij'), '--config', config];
}

function flood(name: string, work: string, make: (machine: Machine) => string): Scenario {
  return {
    name,
    async run(world) {
      const file = make(world);
      const cat = async (argv: string[]) => {
        const probe = await Probe.shell(world, argv);
        return () => probe.run(`cat ${file}`);
      };
      const [ours, dtach, inTmux, inZellij] = await race(
        7,
        await cat(['mux']),
        await cat([need('dtach'), '-A', 'relay', 'sh']),
        await cat(tmux(world, 'new')),
        await cat(zellij(world)),
      );
      return [
        timeRow(work, ours, 'dtach', dtach),
        timeRow('The same', ours, 'tmux', inTmux),
        timeRow('The same', ours, 'zellij', inZellij),
      ];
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
  flood('coloured', '`cat` of a coloured 20 MB log', colouredLog),
  flood('redraw', '10 MB of full-screen redraws', redraws),
  attach,
];
