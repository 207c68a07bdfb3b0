// Which agent a client offers, and what it tells that agent.
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import {
  AGENT,
  Agent,
  AgentClient,
  FakeAgent,
  Host,
  makeKey,
  signerAt,
  splitStrings,
  sshString,
  TestClock,
  until,
  wayBy,
} from '../rig';
import { test } from '../rig/fixture';

const kinds = (requests) => requests.map((request) => request[0]);

async function offerOver(world, transport, agent) {
  const term = await (await wayBy(world, transport)).attach(['-A'], { env: agent.env });
  return term.variable('SSH_AUTH_SOCK');
}

test('a far connection begins with one session-bind that says it is forwarded', async ({ world }) => {
  const agent = await FakeAgent.start(world, 'alice');
  agent.answer = (request) => (request[0] === AGENT.extension ? Buffer.of(AGENT.success) : agent.usualAnswer(request));
  const connection = await AgentClient.open(await offerOver(world, 'ws', agent));
  expect([await connection.signer(), await connection.signer()]).toEqual(['alice', 'alice']);
  expect(agent.connections.map(kinds)).toEqual([[AGENT.extension, AGENT.list, AGENT.list]]);
  const { strings, rest } = splitStrings(agent.connections[0][0].subarray(1));
  expect([String(strings[0]), strings.length, [...rest]]).toEqual(['session-bind@openssh.com', 4, [1]]);
});

test('a local connection has no bind', async ({ world }) => {
  const agent = await FakeAgent.start(world, 'alice');
  expect(await signerAt(await offerOver(world, 'unix', agent))).toBe('alice');
  expect(agent.connections.map(kinds)).toEqual([[AGENT.list]]);
});

test('an agent that hangs up on the bind is dialled again without it', async ({ world }) => {
  const agent = await FakeAgent.start(world, 'old');
  agent.answer = (request) => (request[0] === AGENT.extension ? null : agent.usualAnswer(request));
  expect(await signerAt(await offerOver(world, 'ws', agent))).toBe('old');
  expect(agent.connections.map(kinds)).toEqual([[AGENT.extension], [AGENT.list]]);
});

test('a connection that was opened while the agent was locked still hides restricted keys', async ({ world }) => {
  const [alice, restricted] = await Promise.all([Agent.start(world, 'alice'), makeKey(world, 'restricted')]);
  const hosts = world.write('hosts', `forge ${alice.key.publicKey}\n`);
  await alice.add(['-H', hosts, '-h', 'forge', restricted.privateFile]);
  const [lock, unlock] = [22, 23].map((kind) => Buffer.concat([Buffer.of(kind), sshString('password')]));
  const local = await AgentClient.open(alice.socket);
  await local.ask(lock);

  const far = await AgentClient.open(await offerOver(world, 'ws', alice));
  expect(await far.comments()).toEqual([]);
  expect(await far.ask(unlock)).toEqual(Buffer.of(AGENT.success));
  expect([await far.comments(), await local.comments()]).toEqual([['alice'], ['alice', 'restricted']]);
});

test("ssh's IdentityAgent wins over SSH_AUTH_SOCK, and may say that there is none", async ({ world }) => {
  const host = await Host.start(world);
  const [named, usual] = [await FakeAgent.start(world, 'named'), await FakeAgent.start(world, 'usual')];
  const attach = (name) => world.attach(['-A', '-s', name, '--transport', 'ssh', 'box'], { env: usual.env });
  const signerOf = async (name) => signerAt(await (await attach(name)).variable('SSH_AUTH_SOCK'));
  expect(await signerOf('plain')).toBe('usual');
  host.configure(`IdentityAgent ${named.socket}`);
  expect(await signerOf('named')).toBe('named');
  host.configure('IdentityAgent none');
  expect(await signerOf('none')).toBeNull();
});

test("a host's settings may stand for -A, and reach no other target", async ({ world }) => {
  const [host, { env }] = await Promise.all([Host.start(world), FakeAgent.start(world, 'alice')]);
  world.writeSettings('hosts:\n  box:\n    agent: true\n    transport: ssh\n');
  await Promise.all([world.attach(['box'], { env }), world.attach([], { env })]);
  const signerOn = async (machine) => signerAt((await machine.session()).agentSocket);
  expect([await signerOn(host), await signerOn(world)]).toEqual(['alice', null]);
});

test('an agent that has stopped is reported, and works again once it is restarted', async ({ world }) => {
  const alice = await Agent.start(world, 'alice');
  const term = await world.attach(['-A'], { env: alice.env });
  const socket = await term.variable('SSH_AUTH_SOCK');
  await alice.stop();
  expect(await term.sh('ssh-add -l')).toMatchObject({ status: 1 });
  await until(() => term.output.includes('your ssh agent does not answer'));
  await alice.restart();
  expect(await signerAt(socket)).toBe('alice');
});

test.for([undefined, '/nonexistent'])(
  '-A with SSH_AUTH_SOCK=%s warns, and displaces no signer',
  async (path, { world }) => {
    await world.attach(['-A'], { env: (await FakeAgent.start(world, 'alice')).env });
    const term = await world.attach(['-A'], { env: { SSH_AUTH_SOCK: path } });
    expect(await term.ok('ssh-add -l')).toContain('alice');
    await until(() => term.output.includes('-A offers no keys'));
  },
);

test('the agent that ForwardAgent names is the one offered, and a faulty configuration offers none', async ({
  world,
}) => {
  const [host, main, narrow] = await Promise.all([
    Host.start(world),
    FakeAgent.start(world, 'main'),
    FakeAgent.start(world, 'narrow'),
  ]);
  const signerOf = async (name, env = {}) => {
    const term = await world.attach(['-A', '-s', name, '--transport', 'ssh', 'box'], { env: { ...main.env, ...env } });
    return { term, signer: await signerAt((await host.session(name)).agentSocket) };
  };
  host.configure(`ForwardAgent ${narrow.socket}`);
  expect((await signerOf('named')).signer).toBe('narrow');
  const MUX_SSH = world.write('mute-ssh', `#!/bin/sh\n[ "$1" != -G ] && exec ssh "$@"\n`, 0o755);
  const { term, signer } = await signerOf('unknown', { MUX_SSH });
  expect(signer).toBeNull();
  await term.expect('offers no keys');
});

test.for([
  ['is waited for', 55],
  ['is given up and asked again', 61],
])('a `Match exec` %s after %i s, and its agent signs', async ([, seconds], { world }) => {
  const clock = await TestClock.start(world);
  const [host, main, narrow] = await Promise.all([
    Host.start(world),
    FakeAgent.start(world, 'main'),
    FakeAgent.start(world, 'narrow'),
  ]);
  const [began, go] = [world.path('began'), world.path('go')];
  host.configure(
    `Match originalhost box exec "! mkdir ${began} || until [ -e ${go} ]; do sleep 0.02; done"`,
    `IdentityAgent ${narrow.socket}`,
  );
  const attaching = world.attach(['-A', '--transport', 'ssh', 'box'], main);
  await until(() => existsSync(began));
  await clock.jump(seconds * 1000);
  if (seconds < 60) world.write(go, '');
  expect(await signerAt(await (await attaching).variable('SSH_AUTH_SOCK'))).toBe('narrow');
  world.write(go, '');
});
