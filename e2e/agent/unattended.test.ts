// `mux -N`: an offer of keys, and ports, with no terminal.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { Agent, accepts, exchange, FakeAgent, freePort, Host, serveEcho, signerAt, TestClock, until } from '../rig';
import { test } from '../rig/fixture';

const create = async (machine, name, ...more) => (await machine.json(['muxa', 'new', '-s', name, ...more])).agentSocket;
const signs = (path, name) => until(async () => (await signerAt(path)) === name, `${name} to sign`);
const statusOf = async (child) => child.exitCode ?? (await once(child, 'exit'))[0];

test('it offers to the named session alone, through a redial, and yields to any person', async ({ world }) => {
  const [box, alice, bob] = await Promise.all([
    Host.start(world),
    FakeAgent.start(world, 'alice'),
    FakeAgent.start(world, 'bob'),
  ]);
  const [job, other] = [await create(box, 'job'), await create(box, 'other')];
  const person = await world.attach(['-A', '-s', 'job', '--transport', 'ssh', 'box'], bob);
  const offer = world.start(['mux', '-N', '-A', '-s', 'job', '--transport', 'ssh', 'box'], alice);
  await until(async () => (await box.session('job')).clients === 2);
  expect(await signerAt(job)).toBe('bob');
  await person.detach();
  await signs(job, 'alice');
  expect(await box.ok(['mux', 'ls'])).toMatch(/job .*\n +\S+@\S+ \(ssh.*-N, -A\) signs/);
  box.relay.cut();
  await until(() => box.logins() === 3);
  await signs(job, 'alice');
  expect([await signerAt(other), (await box.session('job')).cols]).toEqual([null, 80]);
  offer.kill('SIGTERM');
  expect([await statusOf(offer), await signerAt(job)]).toEqual([0, null]);
});

test('a tag covers sessions that start later from their first request, and outlasts each of them', async ({
  world,
}) => {
  const alice = await Agent.start(world, 'alice');
  world.start(['mux', '-N', '-A', '--tag', 'fleet=night'], alice);
  await until(() => existsSync(world.socket));
  await signs(await create(world, 'ready', '--tag', 'fleet=night'), 'alice');
  await world.ok(['muxa', 'kill', '-s', 'ready']);
  const listed = async (name, tag) => {
    const file = world.path(name);
    await create(world, name, '--tag', tag, '--', 'sh', '-c', `ssh-add -l >${file}.new 2>&1; mv ${file}.new ${file}`);
    await until(() => existsSync(file));
    return readFileSync(file, 'utf8').includes('alice');
  };
  expect([await listed('a', 'fleet=night'), await listed('b', 'fleet=day'), await listed('c', 'fleet=night')]).toEqual([
    true,
    false,
    true,
  ]);
});

test('a name stands for one session, and not for a later one that has it', async ({ world }) => {
  const alice = await FakeAgent.start(world, 'alice');
  const first = await create(world, 'job');
  world.start(['mux', '-N', '-A', '-s', 'job', '--tag', 'a=b'], alice);
  await signs(first, 'alice');
  await world.ok(['muxa', 'kill', '-s', 'job']);
  const second = await create(world, 'job');
  await signs(await create(world, 'later', '--tag', 'a=b'), 'alice');
  expect(await signerAt(second)).toBeNull();
});

test('the offer goes on after an upgrade, and --for ends it by the wall clock', async ({ world }) => {
  const clock = await TestClock.start(world);
  const alice = await FakeAgent.start(world, 'alice');
  const job = await create(world, 'job');
  const offer = world.start(['mux', '-N', '-A', '-s', 'job', '--for', '1h30m'], alice);
  await signs(job, 'alice');
  await world.ok(['muxd', 'upgrade']);
  await clock.jump(89 * 60_000);
  await signs(job, 'alice');
  await clock.jump(60_000);
  expect([await statusOf(offer), await signerAt(job)]).toEqual([0, null]);
});

test('ports need no session, and the daemon goes when they do', async ({ world }) => {
  const [near, far] = [await freePort(), (await serveEcho(world)).port];
  const holder = world.start(['mux', '-N', '-L', `${near}:127.0.0.1:${far}`]);
  await until(() => accepts(near));
  expect(String(await exchange(near, 'hello'))).toBe('hello');
  expect((await world.status()).sessions).toEqual([]);
  holder.kill('SIGINT');
  await until(() => !existsSync(world.socket));
});

test.for([
  [['-N'], 2, 'nothing to hold'],
  [['-N', '-A', '-s', 'job', '--for', 'soon'], 2, 'not a length of time'],
  [['-N', '-A', '-s', 'job', '--', 'true'], 2, 'no command'],
  [['--for', '1h'], 2, 'go with -N'],
  [['-N', '-A', '-s', 'typo'], 255, 'no session typo'],
])('mux %j fails in one line', async ([args, status, text], { world }) => {
  const alice = await FakeAgent.start(world);
  await create(world, 'job');
  const outcome = await world.run(['mux', ...args], alice);
  expect(outcome).toMatchObject({ status, stderr: expect.stringMatching(new RegExp(`^mux: .*${text}.*\n$`)) });
});
