// The overhead of running a command from a script.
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
    // The keys get a session of their own, since `run` would first have to clear a line that they were typed on.
    for (const name of ['job', 'typed']) await world.ok(['muxa', 'new', '-s', name], { env: { SHELL: need('bash') } });
    const empty = world.write('empty.js', '');
    const [keys, ours, node] = await race(
      31,
      () => world.ok(['muxa', 'keys', '-s', 'typed', 'C-u']),
      () => world.ok(['muxa', 'run', '-s', 'job', 'true']),
      () => world.ok(['node', empty]),
    );
    const [library] = await race(3, () => world.ok(['node', '-e', `(async () => {${LIBRARY_USER}})()`]));
    return [
      timeRow('`muxa keys`', keys, 'empty `node`', node),
      timeRow('`muxa run true`', ours, 'empty `node`', node),
      timeRow('One of 1,000 runs through the library', library / RUNS, 'empty `node`', node),
    ];
  },
};
