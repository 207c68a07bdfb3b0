// Programs that report nothing: their questions, their failures and their names, and how their attention ends.
import { expect } from 'vitest';
import { RAN_MS } from '../../server/session/status/job-watch';
import { code, muxa, startProgram, startShell } from '../muxa/muxa';
import { until } from '../rig';
import { test } from '../rig/fixture';
import { reporter, rowOf } from './stand-ins';

const endedRow = async (world) => (await muxa(world, 'ls', '--ended')).ended[0];
const RUN = `sleep ${RAN_MS / 1000 + 0.2}`;

test('a job that has run and then reads is asking, once for each question; a prompt, a pager and cat are not', async ({
  world,
}) => {
  await startProgram(world, 'cat', 'cat');
  await startProgram(world, 'pager', 'sh', '-c', `${RUN}; seq 99 | less`);
  for (const name of ['bash', 'sh']) await (await startShell(world, name)).send('--enter', RUN);
  const job = await startProgram(world, 'job', 'sh', '-c', `${RUN}; read a; echo next; read b; sleep 600`);
  for (const answer of ['one', 'two']) {
    expect((await job.wait('--attention')).attention).toMatchObject({ kind: 'asking' });
    await job.send('--enter', answer);
  }
  expect((await muxa(world, 'ls')).sessions.filter(({ attention }) => attention)).toEqual([]);
});

test("a shell's job that asks at once is asking, until it stops waiting", async ({ world }) => {
  const shell = await startShell(world, 'bash');
  await shell.wait('--idle');
  await shell.send('--enter', `sh -c 'printf "$$ goes on? "; read a'`);
  expect((await shell.wait('--attention')).attention.kind).toBe('asking');
  process.kill(Number((await shell.wait('--for', '(\\d+) goes on')).groups[0]));
  await until(async () => (await rowOf(world, 'bash')).attention === null);
});

test.for([
  ['ack', ['ack', '-s', 'job']],
  ['a read', ['capture', '--ended', '-s', 'job']],
])('a program that fails at once has attention until %s, which outlasts the daemon', async ([, args], { world }) => {
  const waitArgs = ['wait', '--tag', 'role=coder', '--attention', '--timeout'];
  await muxa(world, 'new', '-s', 'other');
  await muxa(world, 'new', '-s', 'job', '--tag', 'role=coder', '--', 'sh', '-c', 'exit 3');
  await until(() => endedRow(world));
  expect(await muxa(world, ...waitArgs, '20')).toMatchObject({
    exitCode: 3,
    attention: { kind: 'finished', status: 3 },
  });
  await muxa(world, ...args);
  expect(await code(world, ...waitArgs, '0.1')).toBe('timeout');
  await muxa(world, 'kill', '-s', 'other');
  await until(async () => (await world.run(['muxd', 'status'])).status !== 0);
  expect(await endedRow(world)).toMatchObject({ name: 'job', attention: null });
});

test('wait --attention gives the one that has waited longest, even if it has spoken again since', async ({ world }) => {
  const tag = ['--tag', 'role=coder'];
  const [late, early] = [await reporter(world, 'late', ...tag), await reporter(world, 'early', ...tag)];
  await early.say('error');
  await late.say('done');
  await early.say('done');
  const next = async () => (await muxa(world, 'wait', ...tag, '--attention', '--timeout', '20')).name;
  expect(await next()).toBe('early');
  await muxa(world, 'keys', '-s', 'early', 'y');
  expect(await next()).toBe('late');
  expect(await code(world, 'ack', '-s', 'nobody')).toBe('no_such_session');
});

test("a roster's command line is listed and found by the program that it runs", async ({ world }) => {
  world.write('reviewer', '#!/bin/sh\nsleep 600\n', 0o700);
  const sessions = ['cd / && sleep 600; date', './reviewer --all', 'X=1 cat | tee'];
  const lines = sessions.map((command, n) => `  - {name: s${n}, command: "${command}"}\n`);
  await muxa(world, 'up', world.write('fleet.yaml', `name: fleet\nsessions:\n${lines.join('')}`));
  const programs = async () => (await muxa(world, 'ls')).sessions.map(({ foreground }) => foreground).join();
  await until(async () => (await programs()) === 'sleep,reviewer,cat');
  const term = await world.attach(['-s', 'work'], { screen: true });
  term.chord('s');
  await term.screen.waitFor('reviewer');
  term.send('reviewer');
  await term.screen.waitFor(/1 of 4 sessions.*\n.*#s1 +reviewer/);
});

test('an attach by name announces a bell once', async ({ world }) => {
  await (await reporter(world, 'a')).print('\\a');
  await muxa(world, 'wait', '-s', 'a', '--attention');
  const term = world.term(['mux', '-s', 'a'], { screen: true });
  await term.screen.waitFor('meanwhile: rang the bell');
  await term.detach();
  expect(term.output).not.toContain('goes there');
});
