// No shell runs any part of a message, at once or when the job that has its terminal ends.
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { muxa, startShell } from '../muxa/muxa';
import { Host, need } from '../rig';
import { test } from '../rig/fixture';

const tell = (world, text) => muxa(world, 'tell', '-s', 'bash', '--from', 'me', text);
const READY = 'echo ready-$((6*7))';

test.for([
  [
    'a Node program that never reads',
    `node -e 'console.log("ready-42"); setInterval(() => {}, 1e3)' </dev/null`,
    'shown',
    ['C-c'],
  ],
  ['`tail -f`', `${READY} >log; tail -f log`, 'shown', ['C-c']],
  ['a pager', `${READY} | less`, 'shown', ['q']],
  ['ssh', `ssh -t box "${READY}; exec bash --norc"`, 'typed', ['C-d']],
  ['`script`', `${need('script', 'bsdutils')} -qc "${READY}; exec bash --norc" /dev/null`, 'typed', ['C-d']],
  ['`cat | sh`', `${READY}; cat | sh`, 'typed', ['C-d']],
])('under %s', async ([name, job, delivery, keys], { world }) => {
  if (name === 'ssh') await Host.start(world);
  const shell = await startShell(world, 'bash');
  await shell.wait('--idle');
  await shell.send('--enter', job);
  await shell.wait('--for', '^ready-42');
  const touch = `touch ${world.path('ran')}`;
  expect((await tell(world, `\`${touch}\`; it's; ${touch}; it's "$(${touch})" \\'; ${touch} !${touch}`)).delivery).toBe(
    delivery,
  );
  if (delivery === 'typed') await shell.wait('--for', 'not found|No such file');
  await shell.keys(...keys);
  await shell.wait('--idle');
  expect(existsSync(world.path('ran'))).toBe(false);
  await shell.run(touch);
  expect(existsSync(world.path('ran'))).toBe(true);
});

test.for([
  ['a program that mux knows gets the bare line', 'cat', /^\[\S+ -> \S+\] it's$/m],
  [
    'any other program gets it as one quoted word',
    `node -e 'process.stdin.pipe(process.stdout)'`,
    /^'\[\S+ -> \S+\] itʼs'$/m,
  ],
])('%s', async ([, job, line], { world }) => {
  const shell = await startShell(world, 'bash');
  await shell.wait('--idle');
  await shell.send('--enter', job);
  expect((await tell(world, "it's")).delivery).toBe('typed');
  expect((await shell.wait('--for', line.source)).match).toMatch(line);
});
