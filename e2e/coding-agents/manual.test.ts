// Runs each sample of docs/coding-agents.md, with stand-ins for the coding agents.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { example, examples } from '../muxa/docs';
import { muxa, startProgram } from '../muxa/muxa';
import { FakeAgent, Host, need, signerAt, until } from '../rig';
import { test } from '../rig/fixture';
import { report, rowOf } from './stand-ins';

const [FLEET, REPORT, KEYS, SUPERVISOR, ...untested] = examples('coding-agents', 'sh');

test('the fleet comes up, and the supervisor serves each question once and hears of a crash', async ({ world }) => {
  expect(untested).toEqual([]);
  need('jq');
  const ask = (question) => `printf '${report('blocked', question)}'; read -r answer; echo "$answer" >>answers`;
  world.write(
    join(world.bin, 'claude'),
    `#!/bin/sh\n${['Run the tests?', 'Run the tests?', 'Push?'].map(ask).join('\n')}\n`,
    0o700,
  );
  world.write(join(world.bin, 'codex'), '#!/bin/sh\nread -r a; exit 3\n', 0o700);
  for (const folder of ['api', 'web', 'docs']) mkdirSync(world.path(folder));
  world.write(world.path('fleet.yaml'), example('coding-agents', 'yaml'));
  expect(await world.ok(['sh', '-ec', FLEET])).toMatch(/docs +codex/);
  await until(async () => /api +claude +blocked/.test(await world.ok(['mux', 'ls'])));
  await muxa(world, 'keys', '-s', 'docs', 'Enter');

  let printed = '';
  world.start(['sh', '-c', SUPERVISOR]).stdout.on('data', (text) => (printed += text));
  await until(() => printed.split('\n').length > 3);
  expect(printed.trim().split('\n').sort()).toEqual([
    'api blocked: Push?',
    'docs failed, exit 3',
    'web blocked: Push?',
  ]);
  for (const name of ['api', 'web']) expect(readFileSync(world.path(name, 'answers'), 'utf8')).toBe('y\ny\n');
});

test('a script reports that it is blocked', async ({ world }) => {
  const job = await startProgram(world, 'job', 'sh', '-c', `${REPORT}read a`);
  const { status } = await job.wait('--status', 'blocked');
  expect(status).toEqual({ state: 'blocked', kind: 'permission', app: 'deploy', message: 'Ship it?', progress: null });
});

test('the fleet on a host gets keys overnight, and no other session does', async ({ world }) => {
  const [box, agent] = await Promise.all([Host.start(world), FakeAgent.start(world, 'laptop')]);
  const [other, coder] = [await muxa(box, 'new'), await muxa(box, 'new', '--tag', 'role=coder')];
  world.start(['sh', '-c', KEYS], agent);
  await until(async () => (await signerAt(coder.agentSocket)) === 'laptop');
  expect(await signerAt(other.agentSocket)).toBeNull();
});

test('the hooks do nothing outside mux, and inside it they notify and leave the way to resume', async ({ world }) => {
  const { hooks } = JSON.parse(example('coding-agents', 'json'));
  const commands = ['SessionStart', 'Notification', 'Stop'].map((name) => hooks[name][0].hooks[0].command);
  expect(Object.keys(hooks)).toHaveLength(commands.length);
  const event = '{"session_id":"abc-123"}';
  for (const command of commands)
    expect(await world.run(['sh', '-c', command], { stdin: event })).toEqual({ status: 0, stdout: '', stderr: '' });

  const program = `for hook; do echo '${event}' | sh -c "$hook"; read a; done`;
  const coder = await startProgram(world, 'coder', 'sh', '-c', program, 'coder', ...commands);
  for (const text of ['needs an answer', 'done']) {
    await coder.keys('Enter');
    await until(async () => (await rowOf(world, 'coder')).attention?.text === text);
  }
  await world.ok(['muxd', 'stop']);
  await muxa(world, 'restore');
  await muxa(world, 'wait', '-s', 'coder', '--for', 'claude --resume abc-123');
});
