// How many agent connections may be open, and how many busy.
import { expect } from 'vitest';
import { AGENT_BUSY_MAX, AGENT_OPEN_MAX } from '../../protocol/limits';
import { AGENT, AgentClient, FakeAgent, FakeDaemon, sshString, until } from '../rig';
import { test } from '../rig/fixture';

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
  await until(async () => (await world.status()).agent.waiting === 4 && waiting.length === AGENT_BUSY_MAX);
  for (const at of range(12)) (await until(() => waiting[at]))();
  expect((await Promise.all(answers)).map((answer) => answer[1])).toEqual(range(12));
});

test('a client puts no more than eight requests to its agent, whatever its daemon sends', async ({ world }) => {
  const [{ agent, waiting }, daemon] = await Promise.all([slowAgent(world), FakeDaemon.start(world)]);
  world.term(['mux', '-A', '--sock', daemon.socket], agent);
  const { peer, id } = await daemon.attached();
  for (const channel of range(AGENT_OPEN_MAX + 1).map((at) => 2 * at)) {
    peer.link.send('channel_open', channel, { service: 'ssh-agent', params: { attachment: id } });
    peer.link.sendRaw('channel_data', channel, sshString(Buffer.of(AGENT.sign)));
  }
  expect((await peer.next('channel_close')).id).toBe(2 * AGENT_OPEN_MAX);
  await until(() => waiting.length === AGENT_BUSY_MAX);
  waiting[0]();
  await peer.next('channel_data');
  await until(() => waiting.length > AGENT_BUSY_MAX);
  await peer.roundTrip();
  expect(agent.connections).toHaveLength(AGENT_BUSY_MAX + 1);
});
