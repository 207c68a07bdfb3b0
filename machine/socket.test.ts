import { chmodSync, mkdirSync, statSync, symlinkSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, vi } from 'vitest';
import { test } from '../e2e/rig/fixture';
import { ensurePrivateFolder, runtimeFolder, userId } from './folders';
import { SOCKET_PATH_MAX, socketPath } from './socket';

test('--sock comes first, then a non-empty MUX_SOCK, then the default', ({ world: { runtime } }) => {
  const path = (choice, MUX_SOCK) => socketPath(choice, { MUX_RUNTIME_DIR: runtime, MUX_SOCK });
  expect(path('flag', 'variable')).toBe(`${runtime}/flag.sock`);
  expect(path(undefined, 'variable')).toBe(`${runtime}/variable.sock`);
  expect(path(undefined, '')).toBe(`${runtime}/default.sock`);
  expect(path('./here', '/there')).toBe(resolve('here'));
  expect(path(undefined, '/there')).toBe('/there');
});

test('the runtime folder does not follow XDG_RUNTIME_DIR', () => {
  expect(runtimeFolder({ MUX_RUNTIME_DIR: '', XDG_RUNTIME_DIR: '/run/user/1' })).toBe(`/tmp/mux-${userId()}`);
});

test("a path's length is counted in bytes", () => {
  const longest = `/${'x'.repeat(SOCKET_PATH_MAX - 1)}`;
  expect(socketPath(longest, {})).toBe(longest);
  expect(() => socketPath(longest.replace('x', 'é'), {})).toThrow('too long');
});

test('the runtime folder is made private, and refused once it is not', ({ world }) => {
  const inside = (folder) => () => socketPath('a', { MUX_RUNTIME_DIR: folder });
  ensurePrivateFolder(world.runtime);
  expect(statSync(world.runtime).mode & 0o777).toBe(0o700);
  expect(inside(world.runtime)).not.toThrow();

  symlinkSync(world.runtime, world.path('link'));
  expect(inside(world.path('link'))).toThrow('not a real folder');
  expect(() => ensurePrivateFolder(world.write('file', ''))).toThrow('not a real folder');

  mkdirSync(world.path('open'));
  chmodSync(world.path('open'), 0o777);
  expect(inside(world.path('open'))).toThrow('can be written by others');

  const otherUser = userId() + 1;
  const getuid = vi.spyOn(process, 'getuid').mockReturnValue(otherUser);
  world.defer(() => getuid.mockRestore());
  expect(inside(world.runtime)).toThrow('belongs to another user');
});
