import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { expect } from 'vitest';
import { exchange } from '../e2e/rig';
import { test } from '../e2e/rig/fixture';
import { SOCKET_PATH_MAX } from '../machine/socket';
import { UnixListener } from './unix';

async function bound(world, path, name) {
  const listener = new UnixListener(path, {}, (socket) => socket.resume().end(name), expect.unreachable);
  world.defer(() => listener.close());
  await listener.bind();
  return listener;
}

const answerAt = async (path) => String(await exchange(path, ''));

test('closing leaves the path to whoever has bound it since', async ({ world }) => {
  const path = world.path('socket');
  const first = await bound(world, path, 'first');
  const second = await bound(world, path, 'second');
  first.close();
  expect(await answerAt(path)).toBe('second');
  second.close();
  expect(existsSync(path)).toBe(false);
});

test('a deleted socket can be bound again', async ({ world }) => {
  const listener = await bound(world, world.path('socket'), 'back');
  rmSync(listener.path);
  expect(listener.bound).toBe(false);
  await listener.bind();
  expect(await answerAt(listener.path)).toBe('back');
});

test('the longest path works, is private, and leaves nothing beside it', async ({ world }) => {
  const folder = world.path('f').padEnd(SOCKET_PATH_MAX - 4, 'f');
  world.write(`${folder}/keep`, '');
  await bound(world, `${folder}/abc`, 'long');
  expect(await answerAt(`${folder}/abc`)).toBe('long');
  expect(statSync(`${folder}/abc`).mode & 0o777).toBe(0o600);
  expect(readdirSync(folder).sort()).toEqual(['abc', 'keep']);
});

test('a file that is no socket is never replaced', async ({ world }) => {
  const path = world.write('notes', 'precious');
  await expect(bound(world, path, '')).rejects.toThrow('is not a socket');
  expect(readFileSync(path, 'utf8')).toBe('precious');
});

test('a failure to bind names the path, and reads the same at each try', async ({ world }) => {
  const path = world.path('missing/socket');
  const listener = new UnixListener(path, {}, expect.unreachable, expect.unreachable);
  const tryToBind = () => listener.bind().catch(({ message }) => message);
  const first = await tryToBind();
  expect(first).toContain(path);
  expect(await tryToBind()).toBe(first);
});
