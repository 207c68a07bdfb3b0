import { once } from 'node:events';
import { existsSync, renameSync, statSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { expect } from 'vitest';
import { accepts, exchange, freePort, serveEcho } from '../../e2e/rig';
import { test } from '../../e2e/rig/fixture';
import { dialEndpoint, listenAtEndpoint } from './endpoint';

const HAS_IPV6 = Object.values(networkInterfaces()).some((all) => all.some(({ address }) => address === '::1'));

async function listen(world, at) {
  const listener = await listenAtEndpoint(at, (socket) => socket.resume().end('forward'));
  world.defer(listener.close);
  return listener;
}

test.for([
  ['localhost', [true, HAS_IPV6, false]],
  ['127.0.0.2', [false, false, true]],
  ['*', [true, HAS_IPV6, true]],
])('%s is reached at the addresses that it names, until it closes', async ([host, reached], { world }) => {
  const { port, close } = await listen(world, { host, port: await freePort() });
  const reach = () => Promise.all(['127.0.0.1', '::1', '127.0.0.2'].map((host) => accepts({ host, port })));
  expect(await reach()).toEqual(reached);
  close();
  expect(await reach()).toEqual([false, false, false]);
});

test('a port that is taken on either loopback address is named, and not half bound', async ({ world }) => {
  for (const host of HAS_IPV6 ? ['127.0.0.1', '::1'] : ['127.0.0.1']) {
    const port = await freePort();
    const other = await serveEcho(world, { host, port });
    await expect(listen(world, { host: 'localhost', port })).rejects.toMatchObject({
      code: 'port_taken',
      message: `cannot listen on localhost:${port} (it is in use); choose another port`,
    });
    await other.close();
    expect((await listen(world, { host: 'localhost', port })).port).toBe(port);
  }
});

test('a live socket is left alone, and a stale one is replaced by a private one', async ({ world }) => {
  const path = world.path('socket');
  const other = await serveEcho(world, world.path('bound'));
  renameSync(world.path('bound'), path);
  await expect(listen(world, { path })).rejects.toMatchObject({ code: 'port_taken' });
  expect(String(await exchange(path, 'echo'))).toBe('echo');

  await other.close();
  expect(existsSync(path)).toBe(true);
  const { close } = await listen(world, { path });
  expect(String(await exchange(path, ''))).toBe('forward');
  expect(statSync(path).mode & 0o777).toBe(0o600);
  close();
  expect(existsSync(path)).toBe(false);
});

test('a path that cannot be used is explained', async ({ world }) => {
  const long = world.path('x'.repeat(120));
  await expect(listen(world, { path: long })).rejects.toThrow('longer than');
  expect((await once(dialEndpoint({ path: long }), 'error'))[0].message).toContain('longer than');
  await expect(listen(world, { path: world.path('missing/socket') })).rejects.toThrow('no such folder');
  await expect(listen(world, { path: world.write('file', '') })).rejects.toThrow('is not a socket');
});
