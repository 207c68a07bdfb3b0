// How many agent connections may be open, and how many busy.
import { expect } from 'vitest';
import { AGENT_CHANNELS_MAX, AGENT_OPEN_MAX } from '../protocol/limits';
import { FEATURES } from '../protocol/messages';
import { AGENT, AgentClient, FakeAgent, FakeDaemon, RawClient, sshString, until } from './rig';
import { test } from './rig/fixture';

const RELEASED = FEATURES.filter((feature) => feature !== 'idleAgent');
const range = (length) => Array.from({ length }, (_, at) => at);

/** An agent whose signatures wait until the test releases them. */
async function slowAgent(world) {
  const agent = await FakeAgent.start(world, 'alice');
  const waiting = [];
  agent.answer = (request) =>
    request[0] === AGENT.sign
      ? new Promise((resolve) => waiting.push(() => resolve(request)))
      : agent.usualAnswer(request);
  return { agent, waiting };
}

test('idle connections hold no slot, up to the limit, and each can ask again', async ({ world }) => {
  await world.attach(['-A'], await FakeAgent.start(world, 'alice'));
  const { agentSocket } = await world.session();
  const held = [];
  for (const at of range(AGENT_OPEN_MAX)) {
    held.push(await AgentClient.open(agentSocket));
    if (at % 2) expect(await held[at].signer()).toBe('alice');
  }
  expect(new Set(await Promise.all(held.map((each) => each.signer())))).toEqual(new Set(['alice']));
  const asking = (await AgentClient.open(agentSocket)).signer();
  await until(async () => (await world.status()).agent.waiting === 1);
  held[0].close();
  expect(await asking).toBe('alice');
});

test('eight requests are with the agent at once, and the next goes when one is answered', async ({ world }) => {
  const { agent, waiting } = await slowAgent(world);
  await world.attach(['-A'], agent);
  const { agentSocket } = await world.session();
  const connections = await Promise.all(range(12).map(() => AgentClient.open(agentSocket)));
  const answers = connections.map((each, at) => each.ask(Buffer.of(AGENT.sign, at)));
  await until(async () => (await world.status()).agent.waiting === 4 && waiting.length === AGENT_CHANNELS_MAX);
  for (const at of range(12)) (await until(() => waiting[at]))();
  expect((await Promise.all(answers)).map((answer) => answer[1])).toEqual(range(12));
});

test.for([
  ['a released client', RELEASED, 8],
  ['this client', FEATURES, 12],
])('%s is sent as many channels as it takes', async ([, features, expected], { world }) => {
  const { agentSocket } = await world.json(['muxa', 'new']);
  const client = await RawClient.connect(world, { features: [...features] });
  await client.attach(1);
  client.link.sendRaw('agent_offer', 1);
  await client.roundTrip();
  await Promise.all(range(12).map(() => AgentClient.open(agentSocket)));
  await until(async () => {
    const { open, waiting } = (await world.status()).agent;
    return open + waiting === 12;
  });
  await client.roundTrip();
  expect(client.unread('agent_open')).toHaveLength(expected);
});

test('a client puts no more than eight requests to its agent, whatever its daemon sends', async ({ world }) => {
  const [{ agent, waiting }, daemon] = await Promise.all([slowAgent(world), FakeDaemon.start(world)]);
  world.term(['mux', '-A', '--sock', daemon.socket], agent);
  const { peer, id } = await daemon.attached();
  for (const channel of range(AGENT_OPEN_MAX + 1)) {
    peer.link.send('agent_open', channel, { attachment: id });
    peer.link.sendRaw('agent_data', channel, sshString(Buffer.of(AGENT.sign)));
  }
  expect((await peer.next('agent_close')).id).toBe(AGENT_OPEN_MAX);
  await until(() => waiting.length === AGENT_CHANNELS_MAX);
  waiting[0]();
  await peer.next('agent_data');
  await until(() => waiting.length > AGENT_CHANNELS_MAX);
  await peer.roundTrip();
  expect(agent.connections).toHaveLength(AGENT_CHANNELS_MAX + 1);
});
