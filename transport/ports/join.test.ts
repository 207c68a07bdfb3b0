// Real sockets joined to channels at the daemon's end, against a peer whose frames the test writes.
import { once } from 'node:events';
import { expect } from 'vitest';
import { dial, freePort, RawPeer, readToEnd, serve, serveEcho, until } from '../../e2e/rig';
import { test } from '../../e2e/rig/fixture';
import { toBytes, toText } from '../../protocol/bytes';
import { LOCAL_FORWARD, REMOTE_FORWARD } from '../../protocol/channels/services';
import { ChannelTable } from '../../protocol/channels/table';
import { FRAME_PAYLOAD_MAX, PORT_WINDOW } from '../../protocol/limits';
import { linkPair } from '../../protocol/testing/pipes';
import { dialEndpoint } from './endpoint';
import { joinSocket } from './join';

const at = ({ port }) => ({ host: '127.0.0.1', port });

async function start(world, limits = {}) {
  const { a, b, aPipe } = linkPair({ flowing: true });
  const table = new ChannelTable(b, 'daemon');
  table.serve({ ...LOCAL_FORWARD, ...limits }, (channel, { to }) => joinSocket(channel, dialEndpoint(to)));
  const peer = new RawPeer(a);
  world.defer(() => a.close());
  const echo = await serveEcho(world);
  const open = (id, to) => a.send('channel_open', id, { service: LOCAL_FORWARD.name, params: { to } });
  const echoes = async (id) => {
    a.sendRaw('channel_data', id, toBytes('hi'));
    expect(toText((await peer.next('channel_data', id)).body)).toBe('hi');
  };
  const reasonFor = async (id) => (await peer.next('channel_close', id)).body.reason;
  // Channel 1 is the control: it must outlive whatever happens to the others.
  open(1, at(echo));
  await echoes(1);
  return { link: a, pipe: aPipe, table, peer, echo, open, echoes, reasonFor };
}

test('a dial that fails says why', async ({ world }) => {
  const { open, reasonFor } = await start(world);
  open(3, at({ port: await freePort() }));
  open(5, { path: world.path('missing') });
  open(7, { path: '' });
  open(9, { path: world.path('x'.repeat(120)) });
  expect([await reasonFor(3), await reasonFor(5)]).toEqual(['connection refused', 'no such socket']);
  expect(await reasonFor(7)).toBeTruthy();
  expect(await reasonFor(9)).toContain('longer than');
});

test('no more is sent than has been credited, and a stalled channel holds up no other', async ({ world }) => {
  const { link, peer, open, echoes } = await start(world);
  open(3, at(await serve(world, (socket) => socket.end(Buffer.alloc(PORT_WINDOW + 1000)))));
  const received = () => peer.unread('channel_data').reduce((sum, { body }) => sum + body.length, 0);
  await until(() => received() >= PORT_WINDOW);
  await echoes(1);
  expect([received(), peer.unread('channel_eof')]).toEqual([PORT_WINDOW, []]);
  link.send('channel_credit', 3, { bytes: 1000 });
  await peer.next('channel_eof', 3);
  expect(received()).toBe(PORT_WINDOW + 1000);
});

test('a closed channel still delivers its data, and counts towards the limit until it has', async ({ world }) => {
  const { link, peer, echo, open, reasonFor } = await start(world, { openMax: 2 });
  const [path, accepted] = [world.path('slow'), []];
  await serve(world, (socket) => accepted.push(socket), path);
  open(3, { path });
  const frame = new Uint8Array(FRAME_PAYLOAD_MAX);
  for (let sent = 0; sent < PORT_WINDOW; sent += frame.length) link.sendRaw('channel_data', 3, frame);
  link.send('channel_close', 3, {});
  const socket = await until(() => accepted[0]);
  await peer.roundTrip();
  open(5, at(echo));
  expect(await reasonFor(5)).toContain('already carries 2');

  expect(await readToEnd(socket)).toHaveLength(PORT_WINDOW);
  let id = 5;
  await until(() => {
    id += 2;
    open(id, at(echo));
    return echo.sockets.size === 2;
  });
});

test('a lost link resets its connections, so that a cut is not taken for the end', async ({ world }) => {
  const { pipe, table, peer, echo } = await start(world);
  const failures = [];
  const carry = (socket) => joinSocket(table.open(REMOTE_FORWARD, { request: 1 }), socket, (why) => failures.push(why));
  const program = await dial((await serve(world, carry)).port);
  await peer.next('channel_open');
  pipe.destroy();
  expect((await once(program.resume(), 'error'))[0].code).toBe('ECONNRESET');
  await until(() => echo.sockets.size === 0);
  expect(failures).toEqual([]);
});
