import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { constants, openSync } from 'node:fs';
import { connect, createServer, Socket } from 'node:net';
import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { TLSSocket } from 'node:tls';
import { expect, vi } from 'vitest';
import { test } from '../e2e/rig/fixture';
import { DIRECT_WRITE_MAX, readDirectly, writeDirectly } from './direct-io';

async function socketPair(world) {
  const server = createServer().listen(world.path('socket'));
  const near = connect(world.path('socket'));
  const [[far]] = await Promise.all([once(server, 'connection'), once(near, 'connect')]);
  world.defer(() => void [near.destroy(), far.destroy(), server.close()]);
  return [near, far];
}

/** Unlike a unix socket, a pipe that is nearly full takes part of a write. */
function pipeEnds(world) {
  const path = world.path('fifo');
  execFileSync('mkfifo', [path]);
  const reading = new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });
  const writing = new Socket({ fd: openSync(path, constants.O_WRONLY | constants.O_NONBLOCK), readable: false });
  world.defer(() => void [writing.destroy(), reading.destroy()]);
  return [writing, reading];
}

const texts = (pieces) => pieces.map((piece) => Buffer.from(piece).toString());

test('a reader gets what was buffered, then each read in bytes of its own, and then the end', async ({ world }) => {
  const [near, far] = await socketPair(world);
  near.write('buffered');
  await once(far, 'readable');
  const [pieces, events] = [[], []];
  const rest = ['one', 'two'];
  readDirectly(far, (bytes) => {
    pieces.push(bytes);
    if (rest.length > 0) near.write(rest.shift());
    else near.end();
  });
  far.on('data', (bytes) => events.push(bytes)).resume();
  await once(far, 'end');
  expect(texts(pieces)).toEqual(['buffered', 'one', 'two']);
  // This fails if Node renames its fields.
  expect(texts(events)).toEqual(['buffered']);
});

test('a paused stream is not read until it resumes', async ({ world }) => {
  const [near, far] = await socketPair(world);
  const pieces = [];
  readDirectly(far, (bytes) => pieces.push(bytes));
  far.pause();
  near.write('waiting');
  far.write('a round trip');
  await once(near, 'data');
  await new Promise(setImmediate);
  expect(pieces).toEqual([]);
  near.end();
  await once(far.resume(), 'end');
  expect(texts(pieces)).toEqual(['waiting']);
});

test('small writes skip the stream until there is no room, and all arrive in order', async ({ world }) => {
  const [near, far] = pipeEnds(world);
  const [queued, onDequeued] = [vi.spyOn(near, 'write'), vi.fn()];
  const sent = [];
  const send = (text) => {
    sent.push(text);
    writeDirectly(near, text, onDequeued);
  };
  while (near.writableLength === 0 && sent.length < 1000) send(`${sent.length}`.padEnd(DIRECT_WRITE_MAX, '€'));
  expect(queued).toHaveBeenCalledTimes(1);
  const received = [];
  far.on('data', (bytes) => {
    received.push(bytes);
    // Reading has made room, and the stream has not yet used it.
    if (received.length > 1) return;
    send('behind the queue');
    near.end();
  });
  await once(far, 'end');
  expect(Buffer.concat(received).toString() === sent.join('')).toBe(true);
  expect(onDequeued).toHaveBeenCalledTimes(2);
});

test('a write that fails is reported by the stream', async ({ world }) => {
  const [near, far] = await socketPair(world);
  far.destroy();
  writeDirectly(near, 'too late');
  expect((await once(near, 'error'))[0].code).toBe('EPIPE');
});

test('a write to a TLS socket does not leave in the clear', async ({ world }) => {
  const [near, far] = await socketPair(world);
  writeDirectly(near, 'plain');
  const secured = new TLSSocket(near).on('error', () => {});
  writeDirectly(secured, 'secret');
  secured.destroy();
  const wire = String(await buffer(far));
  expect(wire).toContain('plain');
  expect(wire).not.toContain('secret');
});

test('a stream with no descriptor is read and written as usual', async () => {
  const stream = new PassThrough();
  const read = new Promise((resolve) => readDirectly(stream, resolve));
  writeDirectly(stream, 'through');
  expect(texts([await read])).toEqual(['through']);
});
