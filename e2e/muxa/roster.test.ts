// Rosters, and the systemd unit that brings one up.
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { expect } from 'vitest';
import { Host, need, until } from '../rig';
import { test } from '../rig/fixture';
import { example } from './docs';
import { code, failure, muxa } from './muxa';

const roster = (...names) => `name: fleet\nsessions:\n${names.map((name) => `  - name: ${name}\n`).join('')}`;
const names = async (world) => (await muxa(world, 'ls')).sessions.map(({ name }) => name);

test("the manual's roster comes up once, however it was saved, and goes down", async ({ world }) => {
  const file = world.write('fleet.yaml', `\ufeff${example('scripting', 'yaml').replaceAll('\n', '\r\n')}`);
  const [first, second] = await Promise.all([muxa(world, 'up', file), muxa(world, 'up', file)]);
  const ids = first.sessions.map(({ id }) => id);
  expect([...first.started, ...second.started].sort()).toEqual(ids.toSorted());
  expect(first.sessions[0]).toMatchObject({ socket: world.socket, roster: file });
  expect(first.sessions[0].tags).toEqual({ role: 'worker', roster: 'fleet' });
  await muxa(world, 'wait', '-s', 'coder', '--for', '^model large:high 1\\.10$');
  expect(await muxa(world, 'up', file)).toMatchObject({ started: [], kept: ids });
  expect(await muxa(world, 'down', file)).toEqual({ killed: ids });
  expect(await muxa(world, 'down', file)).toEqual({ killed: [] });
});

test("folders and a socket's path start at the roster's file", async ({ world }) => {
  mkdirSync(world.path('team/src'), { recursive: true });
  const sessions = ['cwd: src', 'cwd: ~/', 'cwd:'].map((cwd, n) => `  - {name: s${n}, command: "pwd; cat", ${cwd} }\n`);
  world.write(world.path('team/fleet.yaml'), `name: fleet\nsocket: ./s\nsessions:\n${sessions.join('')}`);
  await muxa(world, 'up', 'team/fleet.yaml');
  const folderOf = async (name) => (await muxa(world, 'wait', '--sock', 'team/s', '-s', name, '--for', '/.+')).match;
  expect(await Promise.all(['s0', 's1', 's2'].map(folderOf))).toEqual([
    world.path('team/src'),
    world.home,
    world.path('team'),
  ]);
});

test('a roster touches only what it started', async ({ world }) => {
  const mine = world.write('mine.yaml', roster('a', 'dropped'));
  const { started } = await muxa(world, 'up', mine);
  await muxa(world, 'up', world.write('theirs.yaml', roster('b')));
  await muxa(world, 'new', '-s', 'c', '--tag', 'roster=fleet');
  for (const taken of ['b', 'c']) {
    expect(await code(world, 'up', world.write('mine.yaml', roster('fresh', taken)))).toBe('exists');
  }
  expect(await muxa(world, 'down', world.write('mine.yaml', roster('a', 'b', 'c')))).toEqual({ killed: started });
  expect(await names(world)).toEqual(['b', 'c']);
  renameSync(`${world.home}/theirs.yaml`, mine);
  await muxa(world, 'down', mine);
  expect(await names(world)).toEqual(['c']);
});

test('a fault late in the file starts nothing', async ({ world }) => {
  const file = world.write('fleet.yaml', `${roster('a', 'b')}    cwd: nowhere\n`);
  const message = expect.stringContaining(`${file}:5: sessions[1].cwd `);
  expect(await failure(world, ['up', file])).toEqual({ code: 'bad_roster', message });
  expect(await code(world, 'up', 'missing.yaml')).toBe('bad_roster');
  expect(existsSync(world.socket)).toBe(false);
});

test('systemd accepts the unit, whatever is in its paths', async ({ world }) => {
  const file = world.write('odd $HOME 100% "dir"/fleet.yaml', roster('a'));
  const unit = await world.ok(['muxd', 'unit', '--sock', './my %n.sock', file]);
  expect(unit).toContain(`--sock "${world.dir}/my %%n.sock" "${world.home}/odd $$HOME 100%% \\"dir\\"/fleet.yaml"`);
  const verify = [need('systemd-analyze', 'systemd'), '--user', 'verify', world.write('mux.service', unit, 0o644)];
  expect(await world.run(verify, { env: { XDG_RUNTIME_DIR: world.home } })).toMatchObject({
    status: 0,
    stderr: expect.not.stringContaining('mux.service'),
  });
  expect((await world.run(['muxd', 'unit', world.write('bad.yaml', 'name: x')])).stderr).toContain(
    'bad.yaml:1: sessions',
  );
});

test("the unit's roster waits for the unit's own daemon", async ({ world }) => {
  const unit = await world.ok(['muxd', 'unit', '--roster', world.write('fleet.yaml', `socket: work\n${roster('a')}`)]);
  const commandOf = (key) => new RegExp(`^${key}=-?(.*)$`, 'm').exec(unit)[1].split(' ');
  const up = world.start(commandOf('ExecStartPost'));
  expect(await code(world, 'wait', '--sock', 'work', '-s', 'a', '--idle')).toBe('no_daemon');
  const daemon = world.start(commandOf('ExecStart'));
  await until(() => up.exitCode === 0);
  const { pid, sessions } = await world.status({ env: { MUX_SOCK: 'work' } });
  expect(sessions).toMatchObject([{ name: 'a' }]);
  expect(Number(await world.ok(['ps', '-o', 'ppid=', '-p', `${pid}`]))).toBe(daemon.pid);
});

test('after `mux install`, the unit names the launchers that outlive a version', async ({ world }) => {
  const box = await Host.start(world);
  await world.ok(['mux', 'install', 'box']);
  const bin = `${box.home}/.local/share/mux/bin`;
  const unit = await world.ok([`${bin}/muxd`, 'unit', world.write('fleet.yaml', roster('a'))]);
  expect(unit).toContain(`ExecStart=${bin}/muxd --sock`);
  expect(unit).toContain(`ExecStartPost=-${bin}/muxa up`);
});

test('a program that is not there starts nothing, and one on the PATH of its session does', async ({ world }) => {
  world.write('tools/worker', '#!/bin/sh\nexec /bin/cat\n', 0o755);
  const text = `name: fleet\nsessions:\n  - {name: a, command: [cat]}\n  - name: b\n    command: [worker]\n`;
  const file = world.write('fleet.yaml', text);
  expect(await failure(world, ['up', file])).toEqual({
    code: 'spawn_failed',
    message: expect.stringContaining('fleet.yaml:5: sessions[1].command'),
  });
  expect(await code(world, 'ls')).toBe('no_daemon');
  world.write('fleet.yaml', `${text}    env: {PATH: tools}\n`);
  expect((await muxa(world, 'up', file)).started).toHaveLength(2);
});
