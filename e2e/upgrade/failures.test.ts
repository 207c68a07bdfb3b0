// An upgrade that goes wrong at each of its steps.
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { accepts, commandLine, daemonsOf, FakeAgent, Installation, killNow, serveEcho, signerAt, until } from '../rig';
import { test } from '../rig/fixture';

const DIE = "process.kill(process.pid, 'SIGKILL')";
const asSuccessor = (code) => `if (process.env.MUX_HANDOVER_FD) { ${code} }`;

/** A daemon with a session, a local client that offers an agent, and a client on a listener. */
async function busyDaemon(world) {
  const [agent, listener] = await Promise.all([FakeAgent.start(world, 'alice'), world.listen('ws')]);
  const local = await world.attach(['-A'], { env: agent.env });
  const remote = await world.attach([listener.url], listener);
  const before = await world.status();
  async function expectToServe() {
    for (const term of [local, remote]) expect(await term.ok('echo $$')).toBe(String(before.sessions[0].pid));
    expect(await signerAt(before.sessions[0].agentSocket)).toBe('alice');
    await world.ok(['muxa', 'new', '--', 'true']);
  }
  return { pid: before.pid, port: listener.port, local, expectToServe };
}

test.for([
  ['cannot start', (next) => next.prepend(asSuccessor("require('a-missing-module')")), /a-missing-module/],
  ['exits without a word', (next) => next.prepend(asSuccessor('process.exit(9)')), /status 9/],
  // The list of formats ends its first message.
  ['knows another format', (next) => next.before('ready', 'bytes[bytes.length - 1] = 99'), /cannot read.*state/],
  ['dies while it loads', (next) => next.before('loaded', DIE), /SIGKILL/],
  ['dies with the sockets bound', (next) => next.before('bound', DIE), /SIGKILL/],
  ['throws with the sockets bound', (next) => next.before('bound', "throw new Error('a bug')"), /a bug/],
])('where the new daemon %s, the old one goes on and says why', async ([, damage, why], { world }) => {
  const { pid, local, expectToServe } = await busyDaemon(world);
  const { status, stderr } = await damage(new Installation(world)).upgrade();
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^muxd: the new daemon failed \(.*\); the old one.*\n$/)]);
  expect(stderr).toMatch(why);
  expect(await world.ok(['muxd', 'log'])).toMatch(why);
  expect((await world.status()).pid).toBe(pid);
  await until(() => daemonsOf(world).length === 1);
  await expectToServe();

  await world.ok(['muxd', 'upgrade']);
  local.type('exit 4');
  expect(await local.exited()).toBe(4);
});

test('where a port is taken, the old daemon goes on, and listens again once it is free', async ({ world }) => {
  const { pid, port, local, expectToServe } = await busyDaemon(world);
  const next = new Installation(world).prepend(`
    const { prototype } = require('node:net').Server;
    const { listen } = prototype;
    prototype.listen = function (...args) {
      require('node:fs').writeFileSync('${world.path('binding')}', '');
      while (!require('node:fs').existsSync('${world.home}/taken'));
      return listen.apply(this, args);
    };`);
  const outcome = next.upgrade();
  await until(() => existsSync(world.path('binding')));
  const squatter = await serveEcho(world, port);
  world.write('taken', '');
  expect(await outcome).toMatchObject({ status: 1, stderr: expect.stringContaining(String(port)) });
  expect([(await world.status()).pid, await local.ok('echo alive')]).toEqual([pid, 'alive']);
  await squatter.close();
  await expectToServe();
});

test('a session that ends during a failed upgrade still reports its status', async ({ world }) => {
  const term = await world.attach();
  const { pid } = await world.session();
  const finish = await new Installation(world).before('bound', DIE).upgradeUntil('loaded');
  await killNow(pid);
  expect([(await finish()).status, await term.exited()]).toEqual([1, 137]);
});

test('an upgrade goes through though its command is killed', async ({ world }) => {
  const { pid, expectToServe } = await busyDaemon(world);
  const finish = await new Installation(world).upgradeUntil('loaded');
  await killNow(world.processes().find((each) => commandLine(each).includes('upgrade')));
  expect((await finish()).status).toBe(137);
  await expectToServe();
  expect((await world.status()).pid).not.toBe(pid);
});

test.for(['loaded', 'bound'])('where the old daemon dies at "%s", the shells are kept', async (step, { world }) => {
  const { pid: shell } = await world.json(['muxa', 'new']);
  const { pid } = await world.status();
  const finish = await new Installation(world).upgradeUntil(step);
  await killNow(pid);
  await finish();
  await until(() => accepts(world.socket));
  expect(await (await world.attach()).ok('echo $$')).toBe(String(shell));
  await until(() => daemonsOf(world).length === 1);
});
