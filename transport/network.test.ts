import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { UNAUTHENTICATED_MS } from '../protocol/limits';
import { SCHEMES } from '../protocol/target';
import { movableTimers } from '../protocol/testing/timers';
import { dialAddress, isLoopback, listenAt } from './network';
import { PENDING_PEERS_MAX } from './pending-peers';
import { collect, echo, roundTrip, serve } from './testing/pipes';

describe.each(SCHEMES)('%s', (scheme) => {
  test('carries megabytes both ways, in order', async () => {
    const pipe = await (await serve(scheme)).dial();
    const heard = collect(pipe);
    await roundTrip(pipe, heard, 'hello');
    const bulk = randomBytes(3_000_000).toString('hex');
    pipe.write(Buffer.from(bulk));
    await expect.poll(heard.size, { timeout: 30_000 }).toBe(5 + bulk.length);
    expect(heard.text() === `hello${bulk}`).toBe(true);
    expect(pipe.queued).toBe(0);
  });

  test('the last bytes before a close reach a reader that starts late', async () => {
    const closed = vi.fn();
    const { dial } = await serve(scheme, (pipe) =>
      pipe.read({
        data() {
          pipe.write(Buffer.from('goodbye'));
          pipe.close().then(closed);
        },
        close() {},
      }),
    );
    const pipe = await dial();
    pipe.write(Buffer.from('hello'));
    await vi.waitUntil(() => closed.mock.calls.length, 10_000);
    expect(String(await collect(pipe).closed)).toBe('goodbye');
  });

  test('a destroy is reported to the peer, and not to the side that destroyed', async () => {
    let far;
    const { dial } = await serve(scheme, (pipe, admit) => {
      admit();
      far = collect(pipe);
    });
    const pipe = await dial();
    const close = vi.fn();
    pipe.read({ data() {}, close });
    pipe.write(Buffer.from('hello'));
    await expect.poll(() => far?.text()).toBe('hello');
    pipe.destroy();
    pipe.write(Buffer.from('late'));
    expect(String(await far.closed)).toBe('hello');
    expect(close).not.toHaveBeenCalled();
  });

  test('an unauthenticated peer is dropped in time, and an admitted peer is not', async () => {
    const advance = movableTimers();
    const { dial } = await serve(scheme);
    const member = await dial();
    const heard = collect(member);
    await roundTrip(member, heard, 'key');
    const { closed } = collect(await dial());
    advance(UNAUTHENTICATED_MS);
    expect(await closed).toHaveLength(0);
    await roundTrip(member, heard, 'still here');
  });

  test('an unauthenticated peer that sends too much is dropped before most of it is read', async () => {
    let far;
    const { dial } = await serve(scheme, (pipe) => {
      far = collect(pipe);
    });
    const pipe = await dial();
    pipe.write(randomBytes(1_000_000));
    await collect(pipe).closed;
    expect((await far.closed).length).toBeLessThan(100_000);
  });

  test('a crowd of unauthenticated peers does not keep a newcomer out', async () => {
    let waiting = 0;
    let most = 0;
    const { dial } = await serve(scheme, (pipe, admit) => {
      most = Math.max(most, ++waiting);
      echo(pipe, admit, () => waiting--);
    });
    for (let count = 0; count < PENDING_PEERS_MAX + 20; count++) await dial();
    const pipe = await dial();
    await roundTrip(pipe, collect(pipe), 'key');
    expect(most).toBeLessThanOrEqual(PENDING_PEERS_MAX + 2);
  });

  test('a port that is taken is named, and is free again after a close', async () => {
    const { listener, address, certificate, dial } = await serve(scheme);
    const options = { certificate, accept: echo, onError() {} };
    await expect(listenAt(address, options)).rejects.toMatchObject({ code: 'port_in_use' });
    await listener.close();
    await expect(dial()).rejects.toMatchObject({ code: 'unreachable', message: expect.stringContaining('refused') });
    await (await listenAt(address, options)).close();
  });
});

describe.each(['wss', 'quic'])('the pin of %s', (scheme) => {
  test.each([
    ['another fingerprint', 'A'.repeat(43)],
    ['no fingerprint', undefined],
  ])('refuses %s', async (_, fingerprint) => {
    const { address, dial } = await serve(scheme);
    await expect(dialAddress(address, { fingerprint })).rejects.toMatchObject({
      code: 'certificate',
      message: expect.stringContaining('certificate'),
    });
    await expect(dial()).resolves.toBeDefined();
  });
});

test.each(['ws', 'wss'])('a %s dial that gets no answer ends when it is aborted', async (scheme) => {
  const mute = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void mute.close());
  await once(mute, 'listening');
  const dial = new AbortController();
  const address = { scheme, host: '127.0.0.1', port: mute.address().port };
  const outcome = dialAddress(address, { fingerprint: 'A', signal: dial.signal }).catch((error) => error);
  const [socket] = await once(mute, 'connection');
  dial.abort(new Error('enough'));
  expect((await outcome).message).toBe('enough');
  await new Promise((resolve) => socket.on('error', resolve).on('close', resolve).resume());
});

test('plain ws is for loopback only', async () => {
  const address = { scheme: 'ws', host: '0.0.0.0', port: 0 };
  await expect(listenAt(address, { accept: echo, onError() {} })).rejects.toThrow('use wss://');
  await expect(dialAddress(address, {})).rejects.toThrow('unencrypted');
  expect(
    ['localhost', '127.0.0.1', '127.8.9.10', '::1', '0:0:0:0:0:0:0:1'].filter((host) => !isLoopback(host)),
  ).toEqual([]);
  expect(['::', '127.0.0.1.example', '127.999.0.1', 'localhost.example', '1::1', '::10'].filter(isLoopback)).toEqual(
    [],
  );
});
