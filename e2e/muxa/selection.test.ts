// muxa's commands for several sessions at once, and messages to a shell.
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { until } from '../rig';
import { test } from '../rig/fixture';
import { code, muxa, SHELLS, startShell } from './muxa';

const names = async (world) => (await muxa(world, 'ls')).sessions.map(({ name }) => name);

/** Each exits with the number that it is sent. */
async function fleet(world) {
  const start = (name, role) =>
    muxa(world, 'new', '-s', name, '--tag', `role=${role}`, '--', 'sh', '-c', 'read n; exit $n');
  return { a: await start('a', 'worker'), b: await start('b', 'worker'), c: await start('c', 'boss') };
}

test('kill ends each session that is named, or none if one is wrong', async ({ world }) => {
  const { a, b } = await fleet(world);
  expect(await code(world, 'kill', '-s', 'a', '-s', 'missing')).toBe('no_such_session');
  expect(await code(world, 'kill', '-s', 'a', '-s', 'c', '--tag', 'role=worker')).toBe('tag_mismatch');
  expect(await names(world)).toEqual(['a', 'b', 'c']);
  expect(await muxa(world, 'kill', '-s', 'a', '-s', 'b')).toEqual({ killed: [a.id, b.id] });
  expect(await names(world)).toEqual(['c']);
});

test('kill by tag ends those that have it, and fails where none has', async ({ world }) => {
  const { a, b } = await fleet(world);
  expect(await code(world, 'kill', '--tag', 'role=other')).toBe('no_such_session');
  expect(await muxa(world, 'kill', '--tag', 'role=worker')).toEqual({ killed: [a.id, b.id] });
  expect(await names(world)).toEqual(['c']);
});

test('send and wait by tag reach all that have it', async ({ world }) => {
  const { a, b } = await fleet(world);
  await muxa(world, 'send', '-s', 'a', '1');
  expect(await code(world, 'wait', '--tag', 'role=worker', '--for', '1', '--timeout', '0.2')).toBe('timeout');
  expect(await muxa(world, 'send', '--tag', 'role=worker', '0')).toEqual({ sent: [a.id, b.id] });
  expect((await muxa(world, 'wait', '--tag', 'role=worker', '--for', '0')).sessions).toHaveLength(2);
  await muxa(world, 'send', '--tag', 'role=worker', '--enter', '');
  expect(await muxa(world, 'wait', '-s', 'b', '-s', 'a', '--exit')).toMatchObject({
    exitCode: 10,
    sessions: [{ exitCode: 0 }, { exitCode: 10 }],
  });
});

test.for([...SHELLS, 'sh'])(
  'a tell at the prompt of %s is shown and not run, and a program gets it',
  async (name, { world }) => {
    const shell = await startShell(world, name);
    const tell = (text) => muxa(world, 'tell', '-s', name, '--from', 'ci', text);
    await shell.wait('--idle');
    await shell.send('echo half');
    await shell.wait('--for', 'echo half');
    expect(await tell('done; touch ran')).toMatchObject({ delivery: 'shown' });
    expect((await world.session()).attention).toMatchObject({ kind: 'notify', text: expect.stringContaining('done') });
    await shell.send('--enter', 'way');
    await shell.wait('--for', '^halfway');
    expect(await shell.screen()).toContain('done; touch ran');
    expect(existsSync(world.path('ran'))).toBe(false);

    await shell.send('--enter', 'sed s/hello/heard/');
    await until(async () => (await world.session()).foreground === 'sed');
    expect(await tell('hello')).toMatchObject({ delivery: 'typed' });
    await shell.wait('--for', 'heard');
  },
);

test('a tell to a job that is not reading is not left for the shell to run', async ({ world }) => {
  const shell = await startShell(world, 'bash');
  await shell.send('--enter', 'sleep 600');
  await until(async () => (await world.session()).foreground === 'sleep');
  expect(await muxa(world, 'tell', '-s', 'bash', '--from', 'ci', '; touch ran')).toMatchObject({ delivery: 'shown' });
});
