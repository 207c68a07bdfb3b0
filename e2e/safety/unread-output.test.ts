// A job that succeeds is erased only where a script has seen its end.
import { expect } from 'vitest';
import { muxa, startProgram } from '../muxa/muxa';
import { foregroundDaemon, until } from '../rig';
import { test } from '../rig/fixture';
import { shellGate } from '../rig/gate';
import { savedFiles, savedWith } from '../rig/saves';

async function job(world) {
  await foregroundDaemon(world);
  const gate = shellGate(world);
  await startProgram(world, 'job', 'sh', '-c', `echo begun; ${gate.command}; echo report-$((6*7))`);
  await savedWith(world, 'begun');
  return gate;
}

async function startTail(world) {
  const tail = world.start(['muxa', 'tail', '-s', 'job']);
  await new Promise((attached) => tail.stdout.once('data', attached));
  return tail;
}

async function expectKept(world) {
  await until(async () => (await muxa(world, 'ls', '--ended')).ended.length === 1);
  expect((await muxa(world, 'capture', '--ended', '-s', 'job')).text).toContain('report-42');
}

test('a tail that has read it all lets it go', async ({ world }) => {
  const gate = await job(world);
  await startTail(world);
  gate.open();
  await until(() => savedFiles(world).length === 0);
  expect((await muxa(world, 'ls', '--ended')).ended).toEqual([]);
});

test('a tail that is asleep does not', async ({ world }) => {
  const gate = await job(world);
  (await startTail(world)).kill('SIGSTOP');
  gate.open();
  await expectKept(world);
});

test('a wait whose pattern has not matched does not', async ({ world }) => {
  const gate = await job(world);
  const waiting = world.run(['muxa', 'wait', '-s', 'job', '--for', 'never']);
  await startTail(world).then((tail) => tail.kill());
  gate.open();
  await waiting;
  await expectKept(world);
});
