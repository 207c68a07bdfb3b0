// Which sessions an offer of the ssh agent covers.
import { expect } from 'vitest';
import { muxa } from '../muxa/muxa';
import { Agent, Host, PATIENCE_MS, PREFIX, signerAt, until } from '../rig';
import { test } from '../rig/fixture';
import { focusOf } from '../rig/terminal/tiles';
import { start } from '../workspaces/workspaces';

async function signers(machine) {
  const { sessions } = await machine.status();
  const pairs = sessions.map(async ({ name, agentSocket }) => [name, await signerAt(agentSocket)]);
  return Object.fromEntries(await Promise.all(pairs));
}

const expectSigners = (machine, wanted) =>
  expect.poll(() => signers(machine), { timeout: PATIENCE_MS }).toEqual(wanted);

test('-A covers the workspace, what joins it later, and each workspace that you turn to', async ({ world }) => {
  const [{ env }, host] = [await Agent.start(world, 'alice'), await Host.start(world)];
  await start(host, 'api', 'api/tests', 'web', 'web/tests');
  const term = await world.attach(['-A', 'box#api'], { env });
  await expectSigners(host, { api: 'alice', 'api/tests': 'alice', web: null, 'web/tests': null });
  await muxa(host, 'new', '-s', 'api/job', '--', 'sh', '-c', 'ssh-add -l; exec cat');
  await muxa(host, 'wait', '-s', 'api/job', '--for', 'alice');
  expect(await muxa(host, 'ls')).toMatchObject({ sessions: [1, 0, 0, 0, 0].map((clients) => ({ clients })) });
  await muxa(host, 'kill', '-s', 'api/job');
  term.chord(')');
  await expectSigners(host, { api: 'alice', 'api/tests': 'alice', web: 'alice', 'web/tests': 'alice' });
  await term.detach();
  await expectSigners(host, { api: null, 'api/tests': null, web: null, 'web/tests': null });
});

test('A withdraws from the whole workspace, and turning to it again offers nothing', async ({ world }) => {
  const { env } = await Agent.start(world, 'alice');
  await start(world, 'api', 'api/tests', 'web');
  const term = await world.attach(['-A', '-s', 'api'], { env });
  term.send(`${PREFIX}A${PREFIX})${PREFIX}(${PREFIX}n${PREFIX}c`);
  expect(await focusOf(world, term)).toBe('api/3');
  expect(await signers(world)).toEqual({ api: null, 'api/tests': null, 'api/3': null, web: 'alice' });
  term.chord('A');
  await expectSigners(world, { api: 'alice', 'api/tests': 'alice', 'api/3': 'alice', web: 'alice' });
});

test('in a window that nobody has turned to, whoever typed last in the daemon signs', async ({ world }) => {
  const [alice, bob] = [await Agent.start(world, 'alice'), await Agent.start(world, 'bob')];
  await start(world, 'api/a', 'api/b', 'api/job');
  const first = await world.attach(['-A', '-s', 'api/a'], { env: alice.env });
  const second = await world.attach(['-A', '-s', 'api/b'], { env: bob.env });
  for (const [term, name] of [
    [first, 'alice'],
    [second, 'bob'],
  ]) {
    await term.ok('true');
    await expectSigners(world, { 'api/a': 'alice', 'api/b': 'bob', 'api/job': name });
  }
});

test("a host's `agent: true` holds in the picker, and for no other host", async ({ world }) => {
  const [{ env }, host] = [await Agent.start(world, 'alice'), await Host.start(world)];
  world.writeSettings('hosts: {box: {agent: true}}\n');
  const term = await world.attach(['-s', 'home'], { env });
  term.send(`${PREFIX}sbox#far\r`);
  expect(await term.ok('ssh-add -l')).toContain('alice');
  expect([await signers(host), await signers(world)]).toEqual([{ far: 'alice' }, { home: null }]);
});

test('`agent: all` covers every session, below anyone who works in its workspace', async ({ world }) => {
  const [alice, bob] = [await Agent.start(world, 'alice'), await Agent.start(world, 'bob')];
  await start(world, 'api', 'web', 'web/job', 'other');
  const person = await world.attach(['-A', '-s', 'web'], { env: bob.env });
  world.writeSettings('hosts: {local: {agent: all}}\n');
  await (await world.attach(['-s', 'api'], { env: alice.env })).ok('true');
  await expectSigners(world, { api: 'alice', web: 'bob', 'web/job': 'bob', other: 'alice' });
  await person.detach();
  await expectSigners(world, { api: 'alice', web: 'alice', 'web/job': 'alice', other: 'alice' });
  await muxa(world, 'new', '-s', 'later', '--', 'sh', '-c', 'ssh-add -l; exec cat');
  await muxa(world, 'wait', '-s', 'later', '--for', 'alice');
});

test('`mux -N -A` alone covers every session, also through an upgrade', async ({ world }) => {
  const { env } = await Agent.start(world, 'alice');
  await start(world, 'api', 'web');
  const holder = world.start(['mux', '-N', '-A'], { env });
  await expectSigners(world, { api: 'alice', web: 'alice' });
  await world.ok(['muxd', 'upgrade']);
  expect(await signers(world)).toEqual({ api: 'alice', web: 'alice' });
  holder.kill();
  await until(async () => (await signers(world)).api === null);
});
