// A daemon that is killed: another takes over, and every shell runs on.
import { readFileSync, rmSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { PROTOCOL_FIELDS } from '../../protocol/messages';
import { CRASH_LOOP } from '../../server/recovery/recover';
import { muxa, startProgram, startShell } from '../muxa/muxa';
import {
  crashDaemon,
  daemonsOf,
  FakeAgent,
  foregroundDaemon,
  Installation,
  isAlive,
  keepersOf,
  killNow,
  need,
  openFiles,
  RawClient,
  signerAt,
  TRANSPORTS,
  until,
  wayBy,
} from '../rig';
import { range } from '../rig/edges';
import { test } from '../rig/fixture';
import { preload } from '../rig/preload';
import { savedWith } from '../rig/saves';
import { Recorder } from '../rig/terminal/recorder';

const NOTICE = 'the daemon died';

test.for(TRANSPORTS)(
  'over %s a client comes back to its shell and its agent, and is told',
  async (transport, { world }) => {
    const way = await wayBy(world, transport);
    const term = await way.attach(['-A'], {
      env: (await FakeAgent.start(world, 'alice')).env,
      screen: true,
      cols: 160,
    });
    const [shell, before] = [await term.ok('echo $$'), await way.far.session()];
    await crashDaemon(way.far);
    await term.screen.waitFor(NOTICE);
    expect([await term.ok('echo $$'), await signerAt(before.agentSocket)]).toEqual([shell, 'alice']);
    expect(await way.far.session()).toMatchObject({ id: before.id, name: before.name, pid: before.pid });
  },
);

test('a session that is a moment old keeps its tags and its marks, through two crashes and an upgrade', async ({
  world,
}) => {
  await muxa(world, 'new', '-s', 'first');
  await world.ok(['muxd', 'upgrade']);
  const row = await muxa(world, 'new', '-s', 'young', '--tag', 'team=a', '--', 'bash');
  await crashDaemon(world);
  await crashDaemon(world);
  await world.ok(['muxd', 'upgrade']);
  expect((await muxa(world, 'ls', '--tag', 'team=a')).sessions).toMatchObject([{ id: row.id, pid: row.pid }]);
  expect(await muxa(world, 'run', '-s', 'young', '(exit 7)')).toMatchObject({ exitCode: 7, mechanism: 'marks' });

  await world.ok(['muxd', 'stop']);
  await until(() => world.processes().length === 0);
});

test('history comes back from disk, and an attached terminal is not given it twice', async ({ world }) => {
  const term = await world.attach([], { screen: true });
  term.type("seq -f 'row %g' 100");
  await savedWith(world, 'row 100');
  await crashDaemon(world);
  term.type('echo after-$((6*7))');
  await term.screen.waitFor('after-42');
  const rows = range(100).map((at) => `row ${at + 1}`);
  expect((await muxa(world, 'capture', '-s', '0', '--history')).text.match(/^row \d+/gm)).toEqual(rows);
  // The notice of the crash may lie over some of them for a while.
  const shown = () => [...term.screen.scrollback(), ...term.screen.lines()].filter((row) => /^row \d/.test(row));
  await term.screen.waitUntil(() => shown().join() === rows.join());
});

test('a full-screen program keeps its modes and redraws, even where no output is saved', async ({ world }) => {
  world.writeSettings('save: off\n');
  const file = world.write('notes', 'first line\nsecond line\n');
  const term = world.term(['mux', '--', need('vim'), '-u', 'NONE', '-n', '--cmd', 'set nocp mouse=a', file], {
    screen: true,
  });
  await term.screen.waitFor('second line');
  // The daemon has written the modes down by the time that it has told another client of them.
  await world.term(['mux'], { screen: true }).screen.waitFor('second line');
  await crashDaemon(world);
  const other = world.term(['mux'], { screen: true });
  await other.screen.waitFor('second line');
  expect([other.screen.xterm.buffer.active.type, other.screen.xterm.modes.mouseTrackingMode]).toEqual([
    'alternate',
    'drag',
  ]);
  expect(await world.session()).toMatchObject({ cols: 80, rows: 24 });
});

test('input that the dead daemon wrote but never confirmed is not typed again, and output goes on from its offset', async ({
  world,
}) => {
  const recorder = new Recorder(world);
  const { row, wait } = await startProgram(world, 'job', ...recorder.argv);
  await wait('--for', 'recording');
  const attach = async (client) => {
    const view = { kind: 'stream', cols: 80, rows: 24, serial: 1 };
    const { input } = await client.attach(1, { token: 'mine', id: row.id, view });
    return { input, offset: (await client.next('snapshot')).body.offset };
  };
  const first = await RawClient.connect(world);
  const before = await attach(first);
  first.type(1, 'once');
  await recorder.through('once');
  await crashDaemon(world);
  const after = await attach(await RawClient.connect(world));
  expect(after.input).toBe(4);
  expect(after.offset).toBe(before.offset);
});

test('a client with several sessions says it once, and the next to attach is not told', async ({ world }) => {
  const ids = [await muxa(world, 'new'), await muxa(world, 'new')].map(({ id }) => id);
  const noticesFor = async (token) => {
    const client = await RawClient.connect(world);
    for (const [at, id] of ids.entries()) await client.attach(at + 1, { token: `${token}${at}`, id });
    await client.roundTrip();
    return client.unread('notice').length;
  };
  expect(await noticesFor('mine')).toBe(0);
  await crashDaemon(world);
  expect([await noticesFor('mine'), await noticesFor('mine'), await noticesFor('other')]).toEqual([1, 0, 0]);
});

test('clients that come while no daemon runs wait for the one that takes over', async ({ world }) => {
  const hold = world.write('hold', '');
  const wait = `while (require('node:fs').existsSync('${hold}')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);`;
  preload(world, `if (process.env.MUX_KEEPER_HELD) ${wait}`);
  const { id } = await muxa(world, 'new');
  await killNow((await world.status()).pid);
  // The keeper starts it again.
  await killNow(await until(() => daemonsOf(world)[0]));
  const early = await RawClient.dial(world);
  early.link.send('hello', 0, { version: '0.0.0', ...PROTOCOL_FIELDS });
  const creating = muxa(world, 'new');
  rmSync(hold);
  await Promise.all([early.next('hello'), creating]);
  expect((await world.status()).sessions).toMatchObject([{ id }, {}]);
  expect([daemonsOf(world).length, await until(() => keepersOf(world).length === 1)]).toEqual([1, true]);
});

test("a keeper that is killed is replaced, and none holds an ended session's pty", async ({ world }) => {
  const [kept, ended] = [await startShell(world, 'bash'), await muxa(world, 'new', '--', 'sh', '-c', 'read go')];
  const masters = () =>
    keepersOf(world)
      .flatMap(openFiles)
      .filter((file) => file.endsWith('ptmx')).length;
  await until(() => masters() === 2);
  await muxa(world, 'send', '-s', ended.id, '--enter', '');
  await until(() => masters() === 1);
  const first = await until(() => keepersOf(world).length === 1 && keepersOf(world)[0]);
  await killNow(first);
  await until(() => keepersOf(world).some((pid) => pid !== first));
  await crashDaemon(world);
  expect(await kept.output('echo alive')).toBe('alive\n');
});

test("a listener and its keys come back, one that was closed does not, and no secret is in the keeper's sight", async ({
  world,
}) => {
  const [open, closed] = [await world.listen('ws'), await world.listen('ws')];
  await world.ok(['muxd', 'unlisten', closed.url]);
  await world.json(['muxa', 'new', '--env', 'A_TOKEN=hidden', '--', 'bash']);
  expect((await crashDaemon(world)).listeners).toEqual([open.url]);
  expect(await (await world.attach([open.url, '-s', 'far'], open)).ok('env | grep -c MUX_KEEPER || true')).toBe('0');
  const keeper = await until(() => keepersOf(world).length === 1 && keepersOf(world)[0]);
  const visible = ['cmdline', 'environ'].map((name) => readFileSync(`/proc/${keeper}/${name}`, 'utf8')).join();
  expect(visible).not.toMatch(/hidden|[0-9a-f]{32}/);
});

test('a script that waits goes on waiting, and learns that the status is unknown', async ({ world }) => {
  const job = await startProgram(world, 'job', 'sh', '-c', 'read go; echo last; exit 3');
  const tail = world.start(['muxa', 'tail', '-s', 'job']);
  let printed = '';
  tail.stdout.on('data', (text) => (printed += text));
  await until(() => printed.includes('attached'));
  await crashDaemon(world);
  await until(() => printed.includes('skipped'));
  await job.keys('Enter');
  await until(
    () => /last.*"type":"exit","exitCode":null/s.test(printed),
    () => printed,
  );
});

test.for(['ready', 'loaded', 'bound'])(
  'the old daemon may be killed when an upgrade has reached "%s"',
  async (step, { world }) => {
    const term = await world.attach();
    const [shell, { pid }] = [await term.ok('echo $$'), await world.status()];
    const finish = await new Installation(world).upgradeUntil(step);
    await killNow(pid);
    await finish();
    await until(() => daemonsOf(world).length === 1 && keepersOf(world).length === 1);
    await crashDaemon(world);
    expect(await term.ok('echo $$')).toBe(shell);
  },
);

test('daemons that keep dying as they take over cost no shell, and the log says so once', async ({ world }) => {
  // Each daemon that takes over dies as soon as it serves.
  const die = `const { on } = process; process.on = (name, ...rest) => name === 'SIGHUP' ? process.kill(process.pid, 'SIGKILL') : on.call(process, name, ...rest);`;
  const fault = world.write('fault', '');
  preload(world, `if (process.env.MUX_KEEPER_HELD && require('node:fs').existsSync('${fault}')) { ${die} }`);
  const term = await world.attach();
  await killNow((await world.status()).pid);
  await until(async () => (await world.ok(['muxd', 'log'])).includes(`died ${CRASH_LOOP.crashes} times in a row`));
  rmSync(fault);
  await world.status();
  await until(async () => (await world.session()).clients === 1);
  expect(await term.ok('echo alive')).toBe('alive');
});

test('where its installation has gone, the muxd on PATH takes over', async ({ world }) => {
  const { dist } = new Installation(world);
  const { pid } = await world.json([`${dist}/muxa.js`, 'new']);
  rmSync(dist, { recursive: true });
  expect((await crashDaemon(world)).sessions).toMatchObject([{ pid }]);
  expect(await world.ok(['muxd', 'log'])).toMatch(/the keeper could not start .*Cannot find module/);
});

describe('under the systemd unit', () => {
  test('the main process outlives a crash, and SIGTERM to it still ends everything', async ({ world }) => {
    const [start] = (await world.ok(['muxd', 'unit'])).match(/(?<=ExecStart=).*/);
    const main = await foregroundDaemon(world, start.split(' '));
    const term = await world.attach();
    await crashDaemon(world);
    expect([isAlive(main.pid), await term.ok('echo alive')]).toEqual([true, 'alive']);

    process.kill(main.pid, 'SIGTERM');
    expect(await main.exited).toEqual([0, null]);
    await until(() => world.processes().length === 0);
    expect((await muxa(world, 'ls', '--ended')).ended).toMatchObject([{ name: '0', reason: 'lost' }]);
  });
});
