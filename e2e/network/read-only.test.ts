// A client that only watches.
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { Agent, accepts, freePort, PROMPT, RawClient, serveEcho, signerAt, TestClock, until } from '../rig';
import { test } from '../rig/fixture';

test('it sees everything, and neither types, resizes nor creates', async ({ world }) => {
  const driver = await world.attach([], { cols: 100, rows: 30 });
  const watcher = await world.attach(['--read-only'], { screen: true });
  watcher.type('touch intruded');
  watcher.resize(90, 20);
  watcher.chord('c');
  await watcher.screen.waitFor(/is read-only[\s\S]*starts no session/);
  expect(await driver.ok('touch driven; stty size')).toBe('30 100');
  await watcher.screen.waitFor('touch driven');
  expect(['intruded', 'driven'].map((name) => existsSync(world.path(name)))).toEqual([false, true]);
  expect((await world.session()).attached.map(({ readOnly }) => readOnly).sort()).toEqual([false, true]);
  await watcher.detach();
});

test('it offers no keys and forwards no port, and says so', async ({ world }) => {
  const { env } = await Agent.start(world, 'alice');
  const path = await (await world.attach()).variable('SSH_AUTH_SOCK');
  const port = await freePort();
  const flags = ['-A', '-L', `${port}:127.0.0.1:${await freePort()}`];
  const watcher = await world.attach(['--read-only', ...flags], { env, screen: true });
  await watcher.screen.waitFor('offers no keys');
  expect([await signerAt(path), await accepts(port)]).toEqual([null, false]);
  await world.attach(flags, { env });
  await until(() => accepts(port));
  expect(await signerAt(path)).toBe('alice');
});

test('the daemon itself refuses it a channel, and says why', async ({ world }) => {
  await world.attach();
  const to = { host: '127.0.0.1', port: (await serveEcho(world)).port };
  const [watcher, driver] = [await RawClient.connect(world, { readOnly: true }), await RawClient.connect(world)];
  for (const { link } of [watcher, driver]) {
    link.send('channel_open', 1, { service: 'local-forward', params: { to } });
    link.sendRaw('channel_data', 1, Uint8Array.of(7));
  }
  expect((await watcher.next('channel_close', 1)).body.reason).toContain('this link is read-only');
  expect([...(await driver.next('channel_data', 1)).body]).toEqual([7]);
});

test('it starts no daemon and no session', async ({ world }) => {
  expect(await world.term(['mux', '--read-only']).exited()).toBe(255);
  expect(existsSync(world.socket)).toBe(false);
  await world.attach();
  expect(await world.term(['mux', '--read-only', '-s', 'missing']).exited()).toBe(255);
  expect(await world.term(['mux', '--read-only', '--', 'sh']).exited()).toBe(2);
  expect((await world.status()).sessions).toHaveLength(1);
});

test('a key for watching one session shows that one, with its history, and no other', async ({ world }) => {
  const clock = await TestClock.start(world);
  const shared = await world.attach(['-s', 'shared']);
  await (await world.attach(['-s', 'private'])).ok('echo secret');
  const { url, env } = await world.listen('ws', ['--read-only', '-s', 'shared']);
  const guest = world.machine('guest');
  const watcher = await guest.attach([url], { env, screen: true });
  watcher.chord('n');
  watcher.type('touch intruded');
  await watcher.screen.waitFor('is read-only');
  await shared.ok('echo public');
  watcher.chord('[');
  await clock.during(watcher.screen.waitFor(/echo public[\s\S]*q leave/));
  expect(watcher.output).not.toContain('secret');
  expect(existsSync(world.path('intruded'))).toBe(false);
  expect(await guest.term(['mux', '-s', 'private', url], { env }).exited()).toBe(255);
});

test('on the wall its tiles say so, and a session that was only watched is restored that way', async ({ world }) => {
  await world.attach(['-s', 'a']);
  const wall = (...args) => world.term(['mux', 'wall', ...args], { screen: true });
  await world.ok(['muxa', 'new', '-s', 'b']);
  await wall().screen.waitFor(/local#a sh +live, no keys\n/);
  for (const tile of ['local#a', 'local#b']) {
    const watcher = wall('--read-only', tile);
    await watcher.screen.waitFor(new RegExp(`live, read-only\n${PROMPT}`));
    await watcher.detach();
  }
  const { screen } = wall();
  await screen.waitFor(/local#b sh[ ─]+live, read-only/);
  await screen.waitFor(/local#a sh[ ─]+live(?!, read-only)/);
});
