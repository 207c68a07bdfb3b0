// A table at the daemon's end, against a peer whose frames the test writes.
import { once } from 'node:events';
import { Socket } from 'node:net';
import { expect } from 'vitest';
import { dial, freePort, RawPeer, readToEnd, serve, serveEcho, until } from '../../e2e/rig';
import { test } from '../../e2e/rig/fixture';
import { toBytes, toText } from '../../protocol/bytes';
import { FRAME_PAYLOAD_MAX, PORT_CHANNELS_MAX, PORT_WINDOW } from '../../protocol/limits';
import { linkPair } from '../../protocol/testing/pipes';
import { PortTable } from './table';

const FULL_FRAME = new Uint8Array(FRAME_PAYLOAD_MAX);
const at = ({ port }) => ({ to: { host: '127.0.0.1', port } });

async function start(world) {
  const { a, b, aPipe } = linkPair({ flowing: true });
  const table = new PortTable(b, 'daemon', ({ to }) => to && { to });
  const peer = new RawPeer(a);
  world.defer(() => a.close());
  const echo = await serveEcho(world);
  const echoes = async (id) => {
    a.sendRaw('port_data', id, toBytes('hi'));
    expect(toText((await peer.next('port_data', id)).body)).toBe('hi');
  };
  const reasonFor = async (id) => (await peer.next('port_close', id)).body.reason;
  // Channel 1 is the control: it must outlive whatever happens to the others.
  a.send('port_open', 1, at(echo));
  await echoes(1);
  return { link: a, pipe: aPipe, table, peer, echo, echoes, reasonFor };
}

test("an id of the daemon's own, a live id and an opening with no route are refused", async ({ world }) => {
  const { link, echo, echoes, reasonFor } = await start(world);
  link.send('port_open', 2, at(echo));
  expect(await reasonFor(2)).toContain('not one for that end to open');
  link.send('port_open', 3, {});
  expect(await reasonFor(3)).toContain('no such forward');
  link.send('port_open', 5, at(echo));
  await echoes(5);
  link.send('port_open', 5, at(echo));
  expect(await reasonFor(5)).toContain('open already');
  await until(() => echo.sockets.size === 1);
  await echoes(1);
});

test('frames for no channel are skipped', async ({ world }) => {
  const { link, echoes } = await start(world);
  link.sendRaw('port_data', 9, FULL_FRAME);
  link.sendRaw('port_end', 9);
  link.send('port_credit', 9, { bytes: 1 });
  link.send('port_close', 9, {});
  await echoes(1);
});

test('a dial that fails says why', async ({ world }) => {
  const { link, reasonFor } = await start(world);
  link.send('port_open', 3, at({ port: await freePort() }));
  link.send('port_open', 5, { to: { path: world.path('missing') } });
  link.send('port_open', 7, { to: { path: '' } });
  expect([await reasonFor(3), await reasonFor(5)]).toEqual(['connection refused', 'no such socket']);
  expect(await reasonFor(7)).toBeTruthy();
});

test('a whole window is taken, and one byte more loses that channel alone', async ({ world }) => {
  const { link, peer, echoes, reasonFor } = await start(world);
  const sink = await serve(world, (socket) => socket.resume());
  for (const id of [3, 5]) {
    link.send('port_open', id, at(sink));
    for (let sent = 0; sent < PORT_WINDOW; sent += FULL_FRAME.length) link.sendRaw('port_data', id, FULL_FRAME);
  }
  link.sendRaw('port_data', 5, Uint8Array.of(1));
  expect(await reasonFor(5)).toContain('window');
  await peer.next('port_credit', 3);
  await echoes(1);
  expect(peer.unread('port_close')).toEqual([]);
});

test('data after the end, and credit for nothing, lose their channels', async ({ world }) => {
  const { link, echo, echoes, reasonFor } = await start(world);
  for (const id of [3, 5]) link.send('port_open', id, at(echo));
  link.sendRaw('port_end', 3);
  link.sendRaw('port_data', 3, Uint8Array.of(1));
  link.send('port_credit', 5, { bytes: 1 });
  expect(await reasonFor(3)).toContain('after its end');
  expect(await reasonFor(5)).toContain('never sent');
  await echoes(1);
});

test('no more is sent than has been credited, and a stalled channel holds up no other', async ({ world }) => {
  const { link, peer, echoes } = await start(world);
  link.send('port_open', 3, at(await serve(world, (socket) => socket.end(Buffer.alloc(PORT_WINDOW + 1000)))));
  const received = () => peer.unread('port_data').reduce((sum, { body }) => sum + body.length, 0);
  await until(() => received() >= PORT_WINDOW);
  await echoes(1);
  expect([received(), peer.unread('port_end')]).toEqual([PORT_WINDOW, []]);
  link.send('port_credit', 3, { bytes: 1000 });
  await peer.next('port_end', 3);
  expect(received()).toBe(PORT_WINDOW + 1000);
});

test('a close without a reason still delivers what came before it', async ({ world }) => {
  const { link } = await start(world);
  const got = [];
  link.send('port_open', 3, at(await serve(world, (socket) => got.push(readToEnd(socket)))));
  link.sendRaw('port_data', 3, toBytes('last words'));
  link.send('port_close', 3, {});
  await until(() => got.length);
  expect(String(await got[0])).toBe('last words');
});

test('channels past the limit are refused at either end, until one closes', async ({ world }) => {
  const { link, table, peer, echo, echoes, reasonFor } = await start(world);
  const reasons = [];
  for (let count = 0; count < PORT_CHANNELS_MAX; count++) {
    table.open(new Socket(), {}, (reason) => reasons.push(reason));
  }
  link.send('port_open', 3, at(echo));
  expect([await reasonFor(3)]).toEqual(reasons);
  expect(peer.unread('port_open').map(({ id }) => id)).toEqual(
    Array.from({ length: PORT_CHANNELS_MAX - 1 }, (_, n) => 2 * n + 2),
  );
  link.send('port_close', 2, { reason: 'done' });
  await peer.roundTrip();
  link.send('port_open', 5, at(echo));
  await echoes(5);
});

test('a lost link resets its connections, so that a cut is not taken for the end', async ({ world }) => {
  const { pipe, table, peer, echo } = await start(world);
  const program = await dial((await serve(world, (socket) => table.open(socket, {}))).port);
  await peer.next('port_open');
  pipe.destroy();
  expect((await once(program.resume(), 'error'))[0].code).toBe('ECONNRESET');
  await until(() => echo.sockets.size === 0);
});
