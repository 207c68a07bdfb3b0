// How long the picker takes to list many sessions.
import { medians, type Scenario, timed, timeRow, tmux } from '../measure';
import { Probe } from '../probe';

const NAMES = Array.from({ length: 200 }, (_, index) => `work${index}`);

export const PICKER: Scenario = {
  name: 'picker',
  async run(world) {
    const roster = world.write(
      'many.yaml',
      JSON.stringify({ name: 'many', sessions: NAMES.map((name) => ({ name })) }),
    );
    await world.ok(['muxa', 'up', roster]);
    for (const name of NAMES) await world.ok(tmux(world, 'new', '-d', '-s', name));

    // Each round has a new client, so that mux has no list from an earlier opening.
    const opening = (argv: string[], prefix: string, marker: string) => async () => {
      const probe = await Probe.shell(world, argv);
      const took = await timed(() => probe.ask(`${prefix}s`, marker));
      probe.send(`\x03${prefix}d`);
      await probe.settle();
      return took;
    };
    const [ours, theirs] = await medians(
      9,
      opening(['mux', '-s', 'work0'], '\x1c', `${NAMES.length} sessions`),
      opening(tmux(world, 'attach', '-t', 'work0'), '\x02', 'windows'),
    );
    return [timeRow(`The picker's first opening, with ${NAMES.length} sessions`, ours, "tmux's tree", theirs)];
  },
};
