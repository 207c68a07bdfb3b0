// Both sides of each limit under "Agent" in docs/limits.md. Those on frames, requests and open connections are in
// agent-peers, agent-limits and agent-signer.

import { existsSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { expect } from 'vitest';
import { STORED_MAX } from '../../client/core/agent/binds';
import { AGENT_LOG_MAX } from '../../client/core/agent/log';
import { AGENT_MESSAGE_MAX } from '../../client/core/agent/messages';
import { throwawayBind } from '../../client/core/agent/session-bind';
import { TEXT_MAX } from '../../client/core/agent/sign-request';
import { shortHash } from '../../machine/registry';
import { AGENT_BUFFER_MAX, AGENT_OPEN_MAX, AGENT_SILENCE_MS } from '../../protocol/limits';
import { STATUS } from '../../protocol/requests';
import { QUEUE_STALL_MS } from '../../server/agent/socket';
import { OFFER_WAIT_MS } from '../../server/session/clients/clients';
import { AGENT, Agent, AgentClient, askAgent, FakeAgent, Host, signerAt, sshString, TestClock, until } from '../rig';
import { justUnder, range, soon } from '../rig/edges';
import { test } from '../rig/fixture';
import { TestClient } from '../rig/wire/test-client';

/** The fake agent echoes a message of this type. */
const ECHOED = 200;

async function offered(world) {
  const agent = await FakeAgent.start(world, 'alice');
  const term = await world.attach(['-A'], agent);
  const client = await TestClient.connect(world);
  const status = () => client.call(STATUS);
  return { agent, term, status, socket: (await status()).sessions[0].agentSocket };
}

test('a channel holds unanswered bytes up to the limit, and one more closes it alone', async ({ world }) => {
  const { agent, socket, status } = await offered(world);
  const [full, overfull] = [await AgentClient.open(socket), await AgentClient.open(socket)];
  const request = Buffer.alloc(AGENT_BUFFER_MAX / 8 - 4, ECHOED);
  const release = [];
  agent.answer = (asked) => new Promise((resolve) => release.push(() => resolve(asked)));
  for (const connection of [full, overfull]) for (const _ of range(8)) connection.send(request);
  await until(() => release.length === 2);
  overfull.socket.write(Buffer.of(0));
  expect(await overfull.next()).toBeNull();
  expect((await status()).agent.open).toBe(1);

  agent.answer = (asked) => asked;
  for (const answer of release) answer();
  for (const _ of range(8)) expect((await full.next())?.length).toBe(request.length);
});

test('the largest message passes in each direction, and one byte more closes its channel alone', async ({ world }) => {
  const { agent, socket } = await offered(world);
  const other = await AgentClient.open(socket);
  expect(await askAgent(socket, Buffer.alloc(AGENT_MESSAGE_MAX + 1, ECHOED))).toBeNull();
  expect(agent.connections).toHaveLength(0);
  expect((await other.ask(Buffer.alloc(AGENT_MESSAGE_MAX, ECHOED)))?.length).toBe(AGENT_MESSAGE_MAX);

  agent.answer = () => Buffer.alloc(AGENT_MESSAGE_MAX + 1, ECHOED);
  expect(await askAgent(socket, Buffer.of(ECHOED))).toBeNull();
});

test.for([
  ['just in time is served', justUnder(QUEUE_STALL_MS), 'alice'],
  ['too late has been refused', QUEUE_STALL_MS, null],
])('a waiting connection for which there is room %s', async ([, ms, signer], { world }) => {
  const clock = await TestClock.start(world);
  const { socket, status } = await offered(world);
  const held = [];
  while (held.length <= AGENT_OPEN_MAX) held.push(await AgentClient.open(socket));
  await until(async () => (await status()).agent.waiting === 1);
  await clock.jump(ms);
  held[0].close();
  expect(await held.at(-1).signer()).toBe(signer);
});

test.for([
  ['just in time answers', justUnder(OFFER_WAIT_MS), 'alice'],
  ['too late does not answer', OFFER_WAIT_MS, null],
])("an offer by tag that comes %s a new session's first request", async ([, ms, signer], { world }) => {
  const clock = await TestClock.start(world);
  const client = await TestClient.withDaemon(world);
  const create = () => client.create(['cat'], { tags: { fleet: 'night' } });
  const offer = world.start(['mux', '-N', '-A', '--tag', 'fleet=night'], await FakeAgent.start(world, 'alice'));
  const first = await create();
  await until(() => signerAt(first.agentSocket), 'the offer to stand');

  offer.kill('SIGSTOP');
  const asking = signerAt((await create()).agentSocket);
  await until(async () => (await client.call(STATUS)).agent.waiting === 1);
  await clock.jump(ms);
  offer.kill('SIGCONT');
  expect(await asking).toBe(signer);
});

const signRequest = (...data) =>
  Buffer.concat([Buffer.of(AGENT.sign), sshString('key'), sshString(Buffer.concat(data)), Buffer.alloc(4)]);
const strings = (...texts) => Buffer.concat(texts.map(sshString));
const signature = (namespace) => signRequest(Buffer.from('SSHSIG'), strings(namespace, '', 'sha512', 'hash'));
const login = (user) =>
  signRequest(
    ...[strings('session'), Buffer.of(50), strings(user, 'ssh-connection', 'publickey')],
    ...[Buffer.of(1), strings('ssh-ed25519', 'key')],
  );

test('the agent log is set aside once it has reached its size, and not a byte sooner', async ({ world }) => {
  const { socket } = await offered(world);
  const file = world.write(`.local/state/mux/agent-log/${shortHash('local')}.log`, '');
  truncateSync(file, AGENT_LOG_MAX - 1);
  await askAgent(socket, signature('git'));
  expect(existsSync(`${file}.old`)).toBe(false);

  truncateSync(file, AGENT_LOG_MAX);
  await askAgent(socket, signature('git'));
  expect(statSync(`${file}.old`).size).toBe(AGENT_LOG_MAX);
});

test('a user name or a namespace is logged up to the limit, and cut past it', async ({ world }) => {
  const { socket } = await offered(world);
  const longest = `${'x'.repeat(TEXT_MAX - 1)}y`;
  for (const request of [login, signature].flatMap((make) => [make(longest), make(`${longest}z`)])) {
    expect(await askAgent(socket, request)).toEqual(request);
  }
  const entries = (await world.ok(['mux', 'agent', 'log', '--json'])).trim().split('\n');
  expect(entries.map((line) => JSON.parse(line)).map(({ user, namespace }) => user ?? namespace)).toEqual(
    range(4).map(() => longest),
  );
});

test('session-binds are stored up to the limit, and then the oldest goes', async ({ world }) => {
  const [agent] = await Promise.all([Agent.start(world, 'alice'), Host.start(world), Host.start(world, { name: 'b' })]);
  const earlier = range(STORED_MAX - 1).map(() => throwawayBind().toString('base64'));
  const file = world.write('.local/state/mux/binds.json', JSON.stringify({ format: 1, binds: earlier }));
  const stored = () => JSON.parse(readFileSync(file, 'utf8')).binds;
  const logIn = async (host) => {
    const last = stored().at(-1);
    await world.attach(['-A', '--transport', 'ssh', host], agent);
    await until(() => stored().at(-1) !== last, 'a new bind');
    return [stored().length, stored()[0]];
  };
  expect(await logIn('box')).toEqual([STORED_MAX, earlier[0]]);
  expect(await logIn('b')).toEqual([STORED_MAX, earlier[1]]);
});

test.for([
  ['wakes in time answers', justUnder(AGENT_SILENCE_MS), 'bob'],
  ['is silent for too long gives way to the next offerer', AGENT_SILENCE_MS, 'alice'],
])('a signer that %s', async ([, ms, signer], { world }) => {
  const clock = await TestClock.start(world);
  const { socket, status } = await offered(world);
  const bob = await world.attach(['-A'], await FakeAgent.start(world, 'bob'));
  bob.kill('SIGSTOP');
  const asking = signerAt(socket);
  await until(async () => (await status()).agent.open === 1);
  await clock.advance(ms);
  if (signer === 'bob') bob.kill('SIGCONT');
  expect(await soon(asking)).toBe(signer);
});
