// Keys that `ssh-add -h` limits to a path of hops, which need the login's real session-bind.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { Agent, Host, makeKey, PROMPT, until } from '../rig';
import { test } from '../rig/fixture';

const OVER_SSH = ['--transport', 'ssh', 'box'];
const ALLOWED = [true, false];
const NONE = [false, false];

/** A key that opens forge and third, and that the agent allows only from `via` to forge. */
async function setUp(world, via = 'box') {
  const [agent, key] = await Promise.all([Agent.start(world, 'alice'), makeKey(world, 'limited')]);
  const names = ['box', 'forge', 'third', 'jump'];
  const [box, ...others] = await Promise.all(names.map((name) => Host.start(world, { name })));
  for (const host of others) host.authorize(key);
  await agent.add(['-H', box.knownHosts, '-h', via, '-h', `${via}>forge`, key.privateFile]);
  const attach = (args = OVER_SSH) => world.attach(['-A', ...args], { env: agent.env });
  const doctor = async () =>
    /^(\S+) +limited keys +(.*)/m.exec(await world.ok(['mux', 'doctor', 'box'], agent)).slice(1);
  return { box, agent, attach, doctor, jump: others[2] };
}

async function reach(term) {
  const opens = async (name) => (await term.sh(`ssh -n -o BatchMode=yes ${name}-agent true`)).status === 0;
  return [await opens('forge'), await opens('third')];
}

test('the permitted hop works and another does not, on ssh and after a redial', async ({ world }) => {
  const { box, attach, doctor } = await setUp(world);
  const term = await attach();
  expect(await reach(term)).toEqual(ALLOWED);
  box.relay.cut();
  await until(() => box.logins() === 2);
  expect(await reach(term)).toEqual(ALLOWED);
  expect((await doctor())[0]).toBe('ok');
});

test('it works on the direct link, after a redial with no login', async ({ world }) => {
  const { box, attach } = await setUp(world);
  const direct = await box.relayDirectLinks();
  const term = await attach(['--transport', 'wss', 'box']);
  direct.cut();
  expect(await reach(term)).toEqual(ALLOWED);
  expect(box.logins()).toBe(1);
});

test('it works for an offer that is made after attaching, and with an agent that only ForwardAgent names', async ({
  world,
}) => {
  const { box, agent } = await setUp(world);
  box.configure(`ForwardAgent ${agent.socket}`);
  const term = await world.attach(OVER_SSH);
  expect(await reach(term)).toEqual(NONE);
  term.chord('A');
  await until(async () => (await box.session()).signer);
  expect(await reach(term)).toEqual(ALLOWED);
});

test.for([
  ['box', ALLOWED],
  ['jump', NONE],
])("behind a jump host, the bind is the host's own: a key for %s gives %j", async ([via, expected], { world }) => {
  const { box, attach } = await setUp(world, via);
  // This jump host's ssh finds the tap and logs in through it, as one that inherits SSH_AUTH_SOCK does.

  box.configure(`ProxyCommand sh -c 'SSH_AUTH_SOCK=$(echo $MUX_RUNTIME_DIR/mux-ssh-*/sock) exec ssh -W %h:%p jump'`);
  expect(await reach(await attach())).toEqual(expected);
  expect(readdirSync(world.runtime)).toEqual([]);
});

test('it works through ProxyJump', async ({ world }) => {
  const { box, jump, attach } = await setUp(world);
  box.configure('ProxyJump jump');
  expect(await reach(await attach())).toEqual(ALLOWED);
  expect(jump.logins()).toBe(1);
});

test('a running master needs a bind from an earlier login; without one it fails closed, and the doctor says why', async ({
  world,
}) => {
  const { box, attach, doctor } = await setUp(world);
  await (await attach()).detach();
  box.configure('ControlMaster auto', `ControlPath ${world.path('master')}`);
  world.start(['ssh', '-N', 'box']);
  await until(async () => (await world.run(['ssh', '-O', 'check', 'box'])).status === 0);
  const kept = await attach();
  expect(await reach(kept)).toEqual(ALLOWED);
  await kept.detach();

  rmSync(`${world.home}/.local/state/mux/binds.json`);
  expect(await reach(await attach())).toEqual(NONE);
  expect(await doctor()).toEqual(['note', expect.stringContaining('ControlMaster')]);
  expect([box.logins(), /Failed|authenticating user/.test(box.log())]).toEqual([2, false]);
});

const UNLISTED = ['StrictHostKeyChecking no', 'UserKnownHostsFile /dev/null'];

test("with no jump host, the login's own bind serves for a host that known_hosts does not list", async ({ world }) => {
  const { box, attach } = await setUp(world);
  box.configure(...UNLISTED);
  expect(await reach(await attach())).toEqual(ALLOWED);
});

test('behind a jump host it fails closed for such a host, though a bind for its key is stored', async ({ world }) => {
  const { box, attach, doctor } = await setUp(world);
  await (await attach()).detach();
  box.configure('ProxyJump jump', ...UNLISTED);
  expect(await reach(await attach())).toEqual(NONE);
  expect(await doctor()).toEqual(['note', expect.stringContaining('session-bind')]);
});

test('behind a jump host it works where KnownHostsCommand lists the host', async ({ world }) => {
  const { box, attach } = await setUp(world);
  const command = `/bin/sh -c 'grep "^$0 $1 $2" ${box.knownHosts}; true' %H %t "%K"`;
  box.configure('ProxyJump jump', 'UserKnownHostsFile /dev/null', `KnownHostsCommand ${command}`);
  expect(await reach(await attach())).toEqual(ALLOWED);
});

test('behind a jump host it works where the entry for the host has no port', async ({ world }) => {
  const { box, attach } = await setUp(world);
  writeFileSync(box.sshConfig, readFileSync(box.sshConfig, 'utf8').replace('HostKeyAlias box\n', ''));
  box.configure(
    'ProxyJump jump',
    `UserKnownHostsFile ${world.write('portless', `127.0.0.1 ${box.hostKey.publicKey}\n`)}`,
  );
  expect(await reach(await attach())).toEqual(ALLOWED);
});

test('a login by a key in the agent still works through the tap', async ({ world }) => {
  const [box, agent] = await Promise.all([Host.start(world), Agent.start(world, 'alice')]);
  box.authorize(agent.key);
  await world.term(['mux', '--transport', 'ssh', 'box-agent'], agent).expect(PROMPT);
  expect(box.logins()).toBe(1);
});

test('the tap of a login that Ctrl-C ended is removed by the next', async ({ world }) => {
  const [box, agent] = await Promise.all([Host.start(world), Agent.start(world, 'alice')]);
  box.relay.hold();
  const term = world.term(['mux', 'box'], agent);
  await until(() => existsSync(world.runtime) && readdirSync(world.runtime).length > 0);
  term.send('\x03');
  expect(await term.exited()).toBe(130);
  box.relay.release();
  await world.attach(OVER_SSH, agent);
  expect(readdirSync(world.runtime)).toEqual([]);
});
