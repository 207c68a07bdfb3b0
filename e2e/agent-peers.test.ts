// Agent forwarding against hand-made peers, which break rules that mux's own programs keep.
import { describe, expect } from 'vitest';
import { AGENT_CHANNELS_MAX, AGENT_DATA_MAX } from '../protocol/limits';
import { AGENT, AgentClient, FakeAgent, FakeDaemon, identitiesAnswer, RawClient, sshString, until } from './rig';
import { test } from './rig/fixture';

const LIST = sshString(Buffer.of(AGENT.list));

/** A message that the fake agent echoes, of this size on the wire. */
const messageOf = (size) => sshString(Buffer.alloc(size - 4, AGENT.sign));

describe('a daemon', () => {
  async function offering(world) {
    const term = await world.attach();
    const client = await RawClient.connect(world);
    const { session } = await client.attach(1);
    client.link.sendRaw('agent_offer', 1);
    await client.roundTrip();
    const open = async () => {
      const program = await AgentClient.open(session.agentSocket);
      program.send(Buffer.of(AGENT.list));
      const { id, body } = await client.next('agent_open');
      expect(body).toEqual({ attachment: 1 });
      return { program, id };
    };
    return { term, client, open };
  }

  test('closes only the channel on which a frame is oversized', async ({ world }) => {
    const { client, open } = await offering(world);
    const [good, bad] = [await open(), await open()];
    client.link.sendRaw('agent_data', bad.id, messageOf(AGENT_DATA_MAX + 1));
    client.link.sendRaw('agent_data', good.id, messageOf(AGENT_DATA_MAX));
    expect(await bad.program.next()).toBeNull();
    expect(await good.program.next()).toHaveLength(AGENT_DATA_MAX - 4);
    expect((await client.next('agent_close')).id).toBe(bad.id);
  });

  test('pumps any bytes, in frames within the limit', async ({ world }) => {
    const { client, open } = await offering(world);
    const { program } = await open();
    const junk = Buffer.alloc(50_000, 0xff);
    program.socket.write(junk);
    const frames = () => client.unread('agent_data').map(({ body }) => body);
    await until(() => Buffer.concat(frames()).equals(Buffer.concat([LIST, junk])));
    expect(Math.max(...frames().map(({ length }) => length))).toBe(AGENT_DATA_MAX);
  });

  test("lets no link write to, or close, another link's channel", async ({ world }) => {
    const { client, open } = await offering(world);
    const { program, id } = await open();
    const other = await RawClient.connect(world);
    await other.attach(1);
    other.link.sendRaw('agent_offer', 1);
    other.link.sendRaw('agent_data', id, sshString(identitiesAnswer('other')));
    other.link.sendRaw('agent_close', id);
    await other.roundTrip();
    client.link.sendRaw('agent_data', id, sshString(identitiesAnswer('owner')));
    expect(await program.next()).toEqual(identitiesAnswer('owner'));
    expect(other.unread('agent_data')).toEqual([]);
  });

  test('takes no offer for an attachment that is not there, or is read-only', async ({ world }) => {
    const { client } = await offering(world);
    const other = await RawClient.connect(world, { label: 'other@test' });
    await other.attach(2, { readOnly: true });
    for (const id of [1, 2]) other.link.sendRaw('agent_offer', id);
    await other.roundTrip();
    expect((await world.session()).signer.label).toBe('raw@test');
    client.link.sendRaw('agent_withdraw', 1);
    await client.roundTrip();
    expect((await world.session()).signer).toBeNull();
  });

  test("ends a program's connection when the link is lost in the middle of an answer", async ({ world }) => {
    const { term, client, open } = await offering(world);
    const { program, id } = await open();
    client.link.sendRaw('agent_data', id, messageOf(100).subarray(0, 50));
    await client.roundTrip();
    client.socket.destroy();
    expect(await program.next()).toBeNull();
    expect(await term.ok('echo alive')).toBe('alive');
    expect((await world.status()).agent.open).toBe(0);
  });
});

describe('a client', () => {
  async function dialled(world, flags, hello) {
    const [daemon, agent] = [await FakeDaemon.start(world), await FakeAgent.start(world, 'alice')];
    world.term(['mux', '--sock', daemon.socket, ...flags], { env: agent.env });
    const { peer, id } = await daemon.attached(hello);
    if (flags.includes('-A')) await peer.next('agent_offer', id);
    const ask = (channel, bytes = LIST, attachment = id) => {
      peer.link.send('agent_open', channel, { attachment });
      peer.link.sendRaw('agent_data', channel, bytes);
    };
    const answer = async (channel) => Buffer.from((await peer.next('agent_data', channel)).body);
    return { peer, id, agent, ask, answer };
  }

  test('with -A answers for its attachment, and for no other', async ({ world }) => {
    const { peer, id, agent, ask, answer } = await dialled(world, ['-A']);
    ask(1, LIST, id + 1);
    ask(2);
    expect(await answer(2)).toEqual(sshString(identitiesAnswer('alice')));
    expect(peer.unread('agent_close').map((frame) => frame.id)).toEqual([1]);
    expect([peer.unread('agent_data'), agent.connections.length]).toEqual([[], 1]);
  });

  test('without -A offers nothing and answers nothing, though its agent is live', async ({ world }) => {
    const { peer, agent, ask } = await dialled(world, []);
    ask(1);
    await peer.next('agent_close', 1);
    await peer.roundTrip();
    expect([peer.unread('agent_offer'), peer.unread('agent_data'), agent.connections]).toEqual([[], [], []]);
  });

  test('closes only the channel on which a frame is oversized', async ({ world }) => {
    const { peer, agent, ask, answer } = await dialled(world, ['-A']);
    ask(1, messageOf(AGENT_DATA_MAX + 1));
    ask(2, messageOf(AGENT_DATA_MAX));
    expect(await answer(2)).toEqual(messageOf(AGENT_DATA_MAX));
    expect(peer.unread('agent_close').map(({ id }) => id)).toEqual([1]);
    expect(agent.connections.flat()).toHaveLength(1);
  });

  test('keeps its own count of channels with a released daemon', async ({ world }) => {
    const { peer, ask, answer } = await dialled(world, ['-A'], { features: ['attach', 'agent'] });
    for (let channel = 1; channel <= AGENT_CHANNELS_MAX + 1; channel++) ask(channel);
    expect((await peer.next('agent_close')).id).toBe(AGENT_CHANNELS_MAX + 1);
    await answer(AGENT_CHANNELS_MAX);
    peer.link.sendRaw('agent_close', 1);
    ask(100);
    expect(await answer(100)).toEqual(sshString(identitiesAnswer('alice')));
  });

  test('closes a channel that announces a message larger than any agent takes', async ({ world }) => {
    const { peer, agent, ask } = await dialled(world, ['-A']);
    ask(1, Buffer.alloc(100, 0xff));
    await peer.next('agent_close', 1);
    expect(agent.connections.flat()).toEqual([]);
  });
});
