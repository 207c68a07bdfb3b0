// What a command costs a script.
import { join } from 'node:path';
import { CHECKOUT, need } from '../../e2e/rig';
import { race, type Scenario, timeRow } from '../measure';

const RUNS = 1000;

const LIBRARY_USER = `
const daemon = await require(${JSON.stringify(join(CHECKOUT, 'dist/library.js'))}).connect();
for (let run = 0; run < ${RUNS}; run++) {
  if ((await daemon.run('job', 'true')).exitCode !== 0) throw new Error('a run failed');
}`;

export const SCRIPT: Scenario = {
  name: 'script',
  async run(world) {
    await world.ok(['muxa', 'new', '-s', 'job'], { env: { SHELL: need('bash') } });
    const [ours, node] = await race(
      21,
      () => world.ok(['muxa', 'run', '-s', 'job', 'true']),
      () => world.ok(['node', '-e', '']),
    );
    const [library] = await race(3, () => world.ok(['node', '-e', `(async () => {${LIBRARY_USER}})()`]));
    return [
      timeRow('`muxa run true`', ours, 'empty `node`', node),
      timeRow('One of 1,000 runs through the library', library / RUNS, 'empty `node`', node),
    ];
  },
};
