// A full disk, a descriptor that turns blocking, and a system without /proc.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { muxa, startProgram, startShell } from '../muxa/muxa';
import { daemonsOf, Installation, isAlive, killForGood, removeFiles, until } from '../rig';
import { test } from '../rig/fixture';
import { fillableDisk, hideProc, preload } from '../rig/preload';

function stateFile(world, suffix) {
  const folder = `${world.home}/.local/state/mux/daemons`;
  return `${folder}/${readdirSync(folder).find((name) => name.endsWith(suffix))}`;
}

test('on a full disk a revoked key stops working at once, past an upgrade too, and is stored later', async ({
  world,
}) => {
  const full = fillableDisk(world);
  const kept = await world.listen('ws');
  const key = (await world.ok(['muxd', 'listen', kept.url])).trim();
  const holder = await world.attach([kept.url], { env: { MUX_KEY: key } });
  const admits = async (MUX_KEY) => (await world.run(['mux', 'ls', kept.url], { env: { MUX_KEY } })).status === 0;
  const stored = () => JSON.parse(readFileSync(stateFile(world, '.keys'), 'utf8')).keys.length;

  writeFileSync(full, '');
  expect(await world.run(['muxd', 'revoke', key])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no longer works, but that could not be stored'),
  });
  expect(await holder.exited()).toBe(255);
  await world.ok(['muxd', 'upgrade']);
  expect([await admits(key), await admits(kept.key), stored()]).toEqual([false, true, 2]);

  rmSync(full);
  await until(() => stored() === 1);
  expect([await admits(key), await admits(kept.key)]).toEqual([false, true]);
});

// libuv does this to each descriptor that it passes to posix_spawn, and the flag is shared with the parent.
test('after an upgrade that has made the masters blocking, an exit hangs nobody', async ({ world }) => {
  const [leaving, staying] = [await world.attach(['-s', 'leaving']), await world.attach(['-s', 'staying'])];
  const successor = new Installation(world).before(
    'bound',
    `const fs = require('node:fs');
    const masters = fs.readdirSync('/proc/self/fd').filter((fd) => {
      try { return fs.readlinkSync('/proc/self/fd/' + fd).endsWith('ptmx'); } catch {}
    });
    // A child's standard descriptors are made blocking on every system.
    for (const fd of masters) require('node:child_process').spawnSync('true', { stdio: [Number(fd)] });
    fs.writeFileSync('${world.path('flags')}', fs.readFileSync('/proc/self/fdinfo/' + masters[0]));`,
  );
  expect((await successor.upgrade()).status).toBe(0);
  const [, flags] = /flags:\s*(\d+)/.exec(readFileSync(world.path('flags'), 'utf8'));
  expect(Number.parseInt(flags, 8) & 0o4000, 'O_NONBLOCK').toBe(0);

  await muxa(world, 'kill', '-s', 'leaving');
  await leaving.exited();
  expect(await staying.ok('echo alive')).toBe('alive');
});

describe('without /proc', () => {
  test("a dead daemon's record is not taken for the program that has its pid now", async ({ world }) => {
    hideProc(world);
    await muxa(world, 'new');
    const file = stateFile(world, '.daemon');
    const record = JSON.parse(readFileSync(file, 'utf8'));
    await killForGood(world, record.pid);
    // The start time is in seconds, and no pid comes round so soon.
    const start = record.start.replace(/\d{4}$/, '2001');
    writeFileSync(file, JSON.stringify({ ...record, start, pid: world.start(['sleep', '1000']).pid }));
    expect(await (await world.attach()).ok('echo fresh')).toBe('fresh');
  });

  test('a daemon whose socket is gone is still found after the machine has been renamed', async ({ world }) => {
    hideProc(world);
    await muxa(world, 'new', '-s', 'kept');
    preload(world, `require('node:os').hostname = () => 'renamed';`);
    removeFiles(world.runtime);
    expect((await world.session()).name).toBe('kept');
    expect(daemonsOf(world)).toHaveLength(1);
  });

  test('`muxa kill` ends the jobs that outlive a hang-up, before it says so', async ({ world }) => {
    hideProc(world);
    const shell = await startShell(world, 'bash');
    const job = Number((await shell.output('nohup sleep 1000 >/dev/null 2>&1 & disown; echo pid $!')).split('pid ')[1]);
    expect(isAlive(job)).toBe(true);
    await shell.kill();
    expect(isAlive(job)).toBe(false);
  });

  test('`wait --idle` lasts as long as a silent command in a shell without marks', async ({ world }) => {
    hideProc(world);
    const shell = await startProgram(world, 'plain', 'sh');
    await shell.wait('--idle');
    await shell.send('--enter', `sleep 1; : "$(sleep 1)"; : >${world.path('slept')}`);
    await shell.wait('--idle');
    expect(existsSync(world.path('slept'))).toBe(true);
  });

  test.for(['bash', 'zsh'])(
    '%s keeps its marks through a subshell, and loses them by `exec`',
    async (name, { world }) => {
      hideProc(world);
      const shell = await startShell(world, name);
      expect(await shell.run('(read -t 1; exit 9)')).toMatchObject({ exitCode: 9, mechanism: 'marks' });
      expect(await shell.run(`exec ${name} -f`)).toMatchObject({ mechanism: 'pgid' });
    },
  );

  test('`muxa whoami` knows its session, and refuses a claim from outside', async ({ world }) => {
    hideProc(world);
    const shell = await startShell(world, 'bash');
    expect(JSON.parse(await shell.output('muxa whoami')).id).toBe(shell.row.id);
    const outside = await world.run(['muxa', 'whoami'], { env: { MUX_SESSION: shell.row.id } });
    expect(JSON.parse(outside.stdout).error.code).toBe('unknown_sender');
  });
});
