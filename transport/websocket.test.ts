import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { UNAUTHENTICATED_MS } from '../protocol/limits';
import { movableTimers } from '../protocol/testing/timers';
import { PENDING_BYTES_MAX } from './pending-peers';
import { collect, roundTrip, serve } from './testing/pipes';

async function open(port, options = {}) {
  const peer = new WebSocket(`ws://127.0.0.1:${port}`, options);
  onTestFinished(() => peer.terminate());
  await once(peer, 'open');
  return peer;
}

/** So that only what a test does can end an unauthenticated peer. */
function stopTheClock() {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
}

test('a browser is refused', async () => {
  const { port } = (await serve('ws')).listener;
  await expect(open(port, { origin: 'https://example.com' })).rejects.toThrow('403');
  await expect(open(port)).resolves.toBeDefined();
});

test('an unauthenticated peer cannot hide bytes in headers or in an unfinished message', async () => {
  const { port } = (await serve('ws')).listener;
  stopTheClock();
  await expect(open(port, { headers: { padding: 'x'.repeat(PENDING_BYTES_MAX) } })).rejects.toThrow();
  const peer = await open(port);
  peer.send(Buffer.alloc(PENDING_BYTES_MAX + 1), { fin: false });
  expect(await once(peer, 'close')).toContain(1006);
});

test('a message that is too large ends an admitted peer, and no other', async () => {
  const { listener, dial } = await serve('ws');
  const other = await dial();
  const peer = await open(listener.port);
  peer.send('key');
  await once(peer, 'message');
  peer.on('error', () => {}).send(Buffer.alloc(1_000_000));
  await new Promise((resolve) => peer.on('close', resolve));
  await roundTrip(other, collect(other), 'unharmed');
});

test.each(['ws', 'wss'])('%s hangs up on what is not its protocol, and on silence', async (scheme) => {
  const advance = movableTimers();
  const { listener, dial } = await serve(scheme);
  const strangers = ['GET / HTTP/1.1\r\nHost: x\r\n\r\n', 'SSH-2.0-x\r\n', 'GET / HT', ''].map((text) => {
    const socket = connect(listener.port, '127.0.0.1').on('error', () => {});
    socket.resume().write(text);
    return new Promise((resolve) => socket.on('close', resolve));
  });
  await Promise.all(strangers.slice(0, 2));
  const pipe = await dial();
  await roundTrip(pipe, collect(pipe), 'accepted after them');
  advance(UNAUTHENTICATED_MS);
  await Promise.all(strangers);
  const later = await dial();
  await roundTrip(later, collect(later), 'unharmed');
});

test.each(['ws', 'wss'])(
  'an admitted %s pipe outlives its listener, and an unauthenticated peer does not',
  async (scheme) => {
    const { listener, dial } = await serve(scheme);
    const member = await dial();
    const heard = collect(member);
    await roundTrip(member, heard, 'key');
    stopTheClock();
    const stranger = collect(await dial());
    await listener.close();
    await stranger.closed;
    await roundTrip(member, heard, 'still here');
  },
);
