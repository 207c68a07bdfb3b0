// A broken installation, a full or unreadable disk, a wrong clock and a shared home lose nothing.
import { readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { muxa, startProgram, startShell } from '../muxa/muxa';
import { CHECKOUT, crashDaemon, cutPower, daemonsOf, Installation, isAlive, killNow, until } from '../rig';
import { test } from '../rig/fixture';
import { shellGate } from '../rig/gate';
import { fillableDisk, preload } from '../rig/preload';
import { savedFiles, savedWith } from '../rig/saves';

const endedOf = async (machine) => (await muxa(machine, 'ls', '--ended')).ended;
const logHas = (world, text) =>
  until(async () => (await world.ok(['muxd', 'log'])).includes(text), `"${text}" in the log`);

test('where no installation starts, the keeper says why, and waits for one that does', async ({ world }) => {
  const { dist } = new Installation(world);
  const modules = join(dirname(dist), 'node_modules');
  const env = { PATH: world.env.PATH.replace(`${world.bin}:`, '') };
  const { pid } = await world.json([`${dist}/muxa.js`, 'new'], { env });
  rmSync(modules);
  await killNow((await world.status()).pid);
  await logHas(world, 'waits for a muxd that works');
  expect([await world.ok(['muxd', 'log']), isAlive(pid)]).toEqual([
    expect.stringMatching(/could not start.*node-pty/),
    true,
  ]);
  symlinkSync(join(CHECKOUT, 'node_modules'), modules);
  expect((await world.status()).sessions).toMatchObject([{ pid }]);
});

test('the installation from before an upgrade takes over from one that has gone', async ({ world }) => {
  const { pid } = await world.json([`${world.bin}/muxa`, 'new'], {
    env: { PATH: world.env.PATH.replace(`${world.bin}:`, '') },
  });
  const next = new Installation(world);
  await next.upgrade();
  rmSync(next.dist, { recursive: true });
  expect((await crashDaemon(world)).sessions).toMatchObject([{ pid }]);
});

test('after a crash, a shell that ends just after typing is kept, since its status is unknown', async ({ world }) => {
  const term = await world.attach(['-s', 'api']);
  await crashDaemon(world);
  await term.ok('true');
  process.kill((await world.session()).pid, 'SIGHUP');
  await term.exited();
  expect(await endedOf(world)).toMatchObject([{ name: 'api', exitCode: null }]);
});

test.for([-365, 365])('a boot with the clock off by %i days erases nothing', async (days, { world }) => {
  await muxa(world, 'new', '-s', 'exited', '--', 'false');
  await startProgram(world, 'lost', 'sh', '-c', 'echo begun; exec cat');
  await savedWith(world, 'begun');
  for (const off of [days, 0]) {
    await cutPower(world);
    const skew = world.write('skew.cjs', `const { now } = Date; Date.now = () => now() + ${off} * 864e5;`);
    await world.ok(['muxa', 'new', '-s', `boot${off}`], { env: { NODE_OPTIONS: `--require ${skew}` } });
    expect((await endedOf(world)).map(({ name }) => name)).toEqual(expect.arrayContaining(['exited', 'lost']));
  }
});

test.for(['', ', and the daemon dies meanwhile'])(
  'a job that fails on a full disk is saved once there is room%s',
  async (crash, { world }) => {
    const full = fillableDisk(world);
    const gate = shellGate(world);
    await startProgram(world, 'job', 'sh', '-c', `echo begun; ${gate.command}; echo failed-$((6*7)); exit 3`);
    await savedWith(world, 'begun');
    world.write(full, '');
    gate.open();
    await until(async () => (await endedOf(world)).length === 1);
    if (crash) await crashDaemon(world);
    expect((await muxa(world, 'capture', '--ended', '-s', 'job')).text).toContain('failed-42');
    rmSync(full);
    await until(() => daemonsOf(world).length === 0);
    expect(await endedOf(world)).toMatchObject([{ reason: 'exited', exitCode: 3 }]);
    expect((await muxa(world, 'capture', '--ended', '-s', 'job')).text).toBe('begun\nfailed-42');
  },
);

test('a history that cannot be read at a crash comes back when it can, and is not saved over', async ({ world }) => {
  const shell = await startShell(world, 'bash');
  await shell.run('echo first-$((6*7)); seq 3000');
  await shell.run('echo second-$((6*7))');
  const folder = dirname(await savedWith(world, 'second-42'));
  await shell.run('echo third-$((6*7))');
  await savedWith(world, 'third-42');
  renameSync(folder, `${folder}.away`);
  world.write(folder, 'not a folder');
  await crashDaemon(world);
  await shell.run('echo later-$((6*7))');
  expect(await shell.screen('--history')).not.toContain('first-42');
  rmSync(folder);
  renameSync(`${folder}.away`, folder);
  await savedWith(world, 'later-42');
  expect((await shell.screen('--history')).match(/^\w+-42/gm)).toEqual([
    'first-42',
    'second-42',
    'third-42',
    'later-42',
  ]);
});

/** A machine that has the world's home folder, and this id, name and network address. */
function sharingHome(world, name, id, mac) {
  const machine = world.machine(`${name}-${mac.at(-1)}`);
  machine.env.HOME = world.home;
  machine.env.MUX_RUNTIME_DIR = world.runtime;
  preload(
    machine,
    `const [fs, os] = [require('node:fs'), require('node:os')]; const { readFileSync, readdirSync } = fs;
    fs.readFileSync = (path, ...rest) => (path === '/etc/machine-id' ? '${id}' : readFileSync(path, ...rest));
    fs.readdirSync = (path, ...rest) => (path === '/sys/class/net' ? [] : readdirSync(path, ...rest));
    os.hostname = () => '${name}';
    os.networkInterfaces = () => ({ eth0: [{ mac: '${mac}' }] });`,
  );
  return machine;
}

test.for([
  ['two machines with no id stay apart', '', '02:00:00:00:00:02', []],
  ['clones with one id stay apart', 'abc', '02:00:00:00:00:02', []],
  ['a machine that has been renamed finds its sessions', 'abc', '02:00:00:00:00:01', ['api']],
])('in a shared home, %s', async ([, id, mac, found], { world }) => {
  await startProgram(sharingHome(world, 'alpha', id, '02:00:00:00:00:01'), 'api', 'sh', '-c', 'echo begun; exec cat');
  const file = await savedWith(world, 'begun');
  await cutPower(world);
  const { restored } = await muxa(sharingHome(world, 'beta', id, mac), 'restore');
  expect([restored.map(({ name }) => name), savedFiles(world).includes(file)]).toEqual([found, true]);
});

test('after a reboot, a session that is given no name does not take that of a lost one', async ({ world }) => {
  await muxa(world, 'new', '--', 'sh', '-c', 'echo begun; exec cat');
  await savedWith(world, 'begun');
  await cutPower(world);
  expect((await muxa(world, 'new')).name).toBe('1');
});

test('the file of a long command goes with its session, though an upgrade has come between', async ({ world }) => {
  await muxa(world, 'new', '-s', 'other');
  const shell = await startShell(world, 'bash');
  const files = () => readdirSync(dirname(shell.row.agentSocket)).filter((name) => name.startsWith('command-'));
  await shell.wait('--idle');
  await shell.refusal('run', '--timeout', '1', `sleep 600 # ${'x'.repeat(2000)}`);
  await world.ok(['muxd', 'upgrade']);
  expect(files()).toHaveLength(1);
  await shell.kill();
  await until(() => files().length === 0);
});

test('an upgrade hands over when a session was last typed into, so `exit` just before it still erases', async ({
  world,
}) => {
  await muxa(world, 'new', '-s', 'other');
  const gate = shellGate(world);
  const job = await startProgram(world, 'job', 'sh', '-c', `read x; ${gate.command}`);
  const finish = await new Installation(world).upgradeUntil('ready');
  await job.send('--enter', '');
  await finish();
  gate.open();
  await until(async () => (await world.status()).sessions.length === 1);
  expect(await endedOf(world)).toEqual([]);
});
