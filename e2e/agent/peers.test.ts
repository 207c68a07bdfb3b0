// Agent forwarding against hand-made peers, which break rules that mux's own programs keep.
import { describe, expect } from 'vitest';
import { AGENT_BUFFER_MAX, AGENT_DATA_MAX, AGENT_OPEN_MAX } from '../../protocol/limits';
import { AGENT, AgentClient, FakeAgent, FakeDaemon, identitiesAnswer, RawClient, sshString, until } from '../rig';
import { test } from '../rig/fixture';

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
      const { id, body } = await client.next('channel_open');
      expect(body).toEqual({ service: 'ssh-agent', params: { attachment: 1 } });
      return { program, id };
    };
    return { term, client, open };
  }

  test('closes only the channel on which a frame is oversized', async ({ world }) => {
    const { client, open } = await offering(world);
    const [good, bad] = [await open(), await open()];
    client.link.sendRaw('channel_data', bad.id, messageOf(AGENT_DATA_MAX + 1));
    client.link.sendRaw('channel_data', good.id, messageOf(AGENT_DATA_MAX));
    expect(await bad.program.next()).toBeNull();
    expect(await good.program.next()).toHaveLength(AGENT_DATA_MAX - 4);
    expect((await client.next('channel_close')).id).toBe(bad.id);
  });

  test('pumps any bytes, in frames within the limit', async ({ world }) => {
    const { client, open } = await offering(world);
    const { program } = await open();
    const junk = Buffer.alloc(50_000, 0xff);
    program.socket.write(junk);
    const frames = () => client.unread('channel_data').map(({ body }) => body);
    await until(() => Buffer.concat(frames()).equals(Buffer.concat([LIST, junk])));
    expect(Math.max(...frames().map(({ length }) => length))).toBe(AGENT_DATA_MAX);
  });

  test("lets no link write to, or close, another link's channel", async ({ world }) => {
    const { client, open } = await offering(world);
    const { program, id } = await open();
    const other = await RawClient.connect(world);
    await other.attach(1);
    other.link.sendRaw('agent_offer', 1);
    other.link.sendRaw('channel_data', id, sshString(identitiesAnswer('other')));
    other.link.send('channel_close', id, {});
    await other.roundTrip();
    client.link.sendRaw('channel_data', id, sshString(identitiesAnswer('owner')));
    expect(await program.next()).toEqual(identitiesAnswer('owner'));
    expect(other.unread('channel_data')).toEqual([]);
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
    client.link.sendRaw('channel_data', id, messageOf(100).subarray(0, 50));
    await client.roundTrip();
    client.socket.destroy();
    expect(await program.next()).toBeNull();
    expect(await term.ok('echo alive')).toBe('alive');
    expect((await world.status()).agent.open).toBe(0);
  });
});

describe('a client', () => {
  async function dialled(world, flags) {
    const [daemon, agent] = [await FakeDaemon.start(world), await FakeAgent.start(world, 'alice')];
    world.term(['mux', '--sock', daemon.socket, ...flags], { env: agent.env });
    const { peer, id, attach } = await daemon.attached();
    expect(attach.offers).toBe(flags.includes('-A'));
    const ask = (channel, bytes = LIST, attachment = id) => {
      peer.link.send('channel_open', channel, { service: 'ssh-agent', params: { attachment } });
      peer.link.sendRaw('channel_data', channel, bytes);
    };
    const answer = async (channel) => Buffer.from((await peer.next('channel_data', channel)).body);
    return { peer, id, agent, ask, answer };
  }

  test('with -A answers for its attachment, and for no other', async ({ world }) => {
    const { peer, id, agent, ask, answer } = await dialled(world, ['-A']);
    ask(2, LIST, id + 1);
    ask(4);
    expect(await answer(4)).toEqual(sshString(identitiesAnswer('alice')));
    expect(peer.unread('channel_close').map((frame) => frame.id)).toEqual([2]);
    expect([peer.unread('channel_data'), agent.connections.length]).toEqual([[], 1]);
  });

  test('without -A offers nothing and answers nothing, though its agent is live', async ({ world }) => {
    const { peer, agent, ask } = await dialled(world, []);
    ask(2);
    await peer.next('channel_close', 2);
    await peer.roundTrip();
    expect([peer.unread('agent_offer'), peer.unread('channel_data'), agent.connections]).toEqual([[], [], []]);
  });

  test('closes only the channel on which a frame is oversized', async ({ world }) => {
    const { peer, agent, ask, answer } = await dialled(world, ['-A']);
    ask(2, messageOf(AGENT_DATA_MAX + 1));
    ask(4, messageOf(AGENT_DATA_MAX));
    expect(await answer(4)).toEqual(messageOf(AGENT_DATA_MAX));
    expect(peer.unread('channel_close').map(({ id }) => id)).toEqual([2]);
    expect(agent.connections.flat()).toHaveLength(1);
  });

  test('keeps its own count of channels', async ({ world }) => {
    const { peer, ask, answer } = await dialled(world, ['-A']);
    for (let count = 1; count <= AGENT_OPEN_MAX + 1; count++) ask(2 * count);
    expect((await peer.next('channel_close')).id).toBe(2 * (AGENT_OPEN_MAX + 1));
    await answer(2 * AGENT_OPEN_MAX);
    peer.link.send('channel_close', 2, {});
    ask(1000);
    expect(await answer(1000)).toEqual(sshString(identitiesAnswer('alice')));
  });

  test('takes no further request while an answer waits for credit', async ({ world }) => {
    const { peer, agent, ask } = await dialled(world, ['-A']);
    const quarter = Buffer.alloc(AGENT_BUFFER_MAX / 4 - 4, AGENT.sign);
    agent.answer = () => quarter;
    ask(2, Buffer.concat(Array(6).fill(LIST)));
    const received = () => peer.unread('channel_data').reduce((sum, { body }) => sum + body.length, 0);
    await until(() => agent.connections.flat().length >= 5);
    for (let turn = 0; turn < 5; turn++) await peer.roundTrip();
    expect([received(), agent.connections.flat().length]).toEqual([AGENT_BUFFER_MAX, 5]);
    peer.link.send('channel_credit', 2, { bytes: AGENT_BUFFER_MAX });
    await until(() => received() === 1.5 * AGENT_BUFFER_MAX);
  });

  test('closes a channel that announces a message larger than any agent takes', async ({ world }) => {
    const { peer, agent, ask } = await dialled(world, ['-A']);
    ask(2, Buffer.alloc(100, 0xff));
    await peer.next('channel_close', 2);
    expect(agent.connections.flat()).toEqual([]);
  });
});
