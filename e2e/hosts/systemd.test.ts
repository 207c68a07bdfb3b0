// systemd's scopes, and the unit's takeover. A real user manager needs root to set up, so scripts stand in for its tools.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect } from 'vitest';
import { commandLine, crashDaemon, gone, isAlive, keepersOf, openFiles, until } from '../rig';
import { test } from '../rig/fixture';
import { preload } from '../rig/preload';

const LOGIN = '/user.slice/user-1000.slice/session-4.scope';
const MANAGER = '/user.slice/user-1000.slice/user@1000.service/app.slice';

/** Every process seems to be in `cgroup`. */
function startIn(world, cgroup) {
  preload(
    world,
    `const fs = require('node:fs'), real = fs.readFileSync;
    fs.readFileSync = (path, ...rest) => /^\\/proc\\/\\d+\\/cgroup$/.test(path) ? '0::${cgroup}\\n' : real(path, ...rest);`,
  );
}

/** `before` runs first in each call of busctl. */
function userManager(world, { cgroup = LOGIN, before = '' } = {}) {
  const log = world.write('calls', '');
  world.write('run/systemd/private', '');
  const bus = world.write('run/bus', '');
  world.env.XDG_RUNTIME_DIR = dirname(bus);
  world.write(`${world.bin}/busctl`, `#!/bin/sh\n${before}\necho "$*" >>${log}\n`, 0o755);
  world.write(`${world.bin}/systemctl`, '#!/bin/sh\n', 0o755);
  startIn(world, cgroup);
  const calls = () => readFileSync(log, 'utf8');
  const scopeOf = (pid) => new RegExp(`(\\S+) fail \\d PIDs au \\d+ (\\d+ )*${pid} `).exec(calls())?.[1];
  return { log, bus, calls, scopeOf };
}

const anchorsOf = (world) => world.processes().filter((pid) => commandLine(pid).includes('mux-anchor'));
const start = (world, name, ...command) => world.ok(['muxa', 'new', '-s', name, '--', ...command]);

test('the daemon, its keeper and each session get a scope, and a program starts only in its own', async ({ world }) => {
  const { log, scopeOf } = userManager(world);
  await start(world, 'a', 'sh', '-c', `grep -c " $$ " ${log} >seen.tmp; mv seen.tmp seen; exec cat`);
  await start(world, 'b', 'cat');
  await until(() => existsSync(world.path('seen')));
  expect(readFileSync(world.path('seen'), 'utf8')).toBe('1\n');
  const { pid, sessions } = await world.status();
  for (const session of sessions) expect(scopeOf(session.pid)).toContain(`-session-${session.id}.scope`);
  expect(await until(() => scopeOf(pid))).toMatch(/^mux-\w{8}-daemon-\d+\.scope$/);
  await until(() => keepersOf(world).some((keeper) => scopeOf(keeper)?.includes('-keeper-')));

  // The anchor keeps the login open, so the manager outlives a logout.
  const [anchor] = anchorsOf(world);
  expect(scopeOf(anchor)).toBeUndefined();
  await world.ok(['muxd', 'stop']);
  await gone(anchor);
});

test('after a crash, the new daemon moves itself and the sessions that shared its cgroup', async ({ world }) => {
  const { bus, scopeOf } = userManager(world);
  rmSync(bus);
  await start(world, 'a', 'cat');
  const session = await world.session();
  expect([scopeOf(session.pid), anchorsOf(world)]).toEqual([undefined, []]);
  world.write(bus, '');
  const { pid } = await crashDaemon(world);
  await until(() => scopeOf(pid) && scopeOf(session.pid));
  expect(anchorsOf(world).flatMap(openFiles).join()).toMatch(/^socket:\[\d+\](,\/dev\/null)+$/);
});

test('a manager that does not know OOMPolicy is asked again without it', async ({ world }) => {
  const { scopeOf } = userManager(world, { before: 'case "$*" in *OOMPolicy*) exit 1;; esac' });
  await start(world, 'a', 'cat');
  expect(scopeOf((await world.session()).pid)).toContain('-session-');
});

test.for([
  ['refuses', 'echo Access denied >&2; exit 1', 'Access denied'],
  ['hangs', 'exec sleep 600', 'it does not answer'],
])('sessions start, and print nothing of it, where the manager %s', async ([, before, cause], { world }) => {
  userManager(world, { before });
  const term = await world.attach([], { screen: true });
  expect(await term.ok('echo $((6 * 7))')).toBe('42');
  expect(await world.ok(['muxa', 'capture', '-s', '0'])).not.toContain('denied');
  await until(async () => (await world.ok(['muxd', 'log'])).includes(`has made no scope (${cause})`));
});

test.for([
  ['a user unit', `${MANAGER}/mux.service`, expect.stringContaining('-session-')],
  ['a system service', '/system.slice/mux.service', undefined],
  ['a container', '/', undefined],
])('the daemon of %s stays in it', async ([, cgroup, sessionScope], { world }) => {
  const { scopeOf } = userManager(world, { cgroup });
  world.start(['muxd']);
  await until(async () => (await world.run(['muxd', 'status'])).status === 0);
  await start(world, 'a', 'cat');
  const { pid, sessions } = await world.status();
  expect([scopeOf(pid), scopeOf(sessions[0].pid), anchorsOf(world)]).toEqual([undefined, sessionScope, []]);
});

test('the unit takes over a daemon that runs already, with its sessions', async ({ world }) => {
  await start(world, 'a', 'cat');
  const before = await world.status();
  const [command] = (await world.ok(['muxd', 'unit'])).match(/(?<=ExecStart=).*/);
  const main = world.start(command.split(' '));
  await until(async () => (await world.ok(['muxd', 'log'])).includes('a supervisor has taken'));
  expect(await world.status()).toMatchObject({ pid: before.pid, sessions: [{ pid: before.sessions[0].pid }] });

  // A daemon without sessions has a keeper only if it is to stay.
  await world.ok(['muxa', 'kill', '-s', 'a']);
  const { pid } = await crashDaemon(world);
  expect(isAlive(main.pid)).toBe(true);
  main.kill('SIGTERM');
  await gone(pid);
  await until(() => main.exitCode === 0);
});
