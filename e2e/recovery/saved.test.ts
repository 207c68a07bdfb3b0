// Sessions on disk: what a reboot, a stop or an unwatched exit leaves, and how it comes back.
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect } from 'vitest';
import { RESTORE, STATUS } from '../../protocol/requests';
import { SEEN_MS } from '../../server/session/clients/link-read';
import { SAVE_MS } from '../../server/session/saving/saver';
import { code, failure, muxa, startProgram, startShell } from '../muxa/muxa';
import {
  crashDaemon,
  cutPower,
  daemonsOf,
  FakeAgent,
  foregroundDaemon,
  Host,
  PROMPT,
  signerAt,
  TestClock,
  until,
} from '../rig';
import { range } from '../rig/edges';
import { test } from '../rig/fixture';
import { shellGate } from '../rig/gate';
import { fillableDisk } from '../rig/preload';
import { savedFiles, savedWith } from '../rig/saves';
import { STREAM, TestClient } from '../rig/wire/test-client';

const endedOf = async (machine) => (await muxa(machine, 'ls', '--ended')).ended;
const lastScreen = async (machine, name) => (await muxa(machine, 'capture', '--ended', '-s', name, '--history')).text;
const noDaemon = (machine) => until(() => daemonsOf(machine).length === 0);
const setSave = (machine, mode) => machine.writeSettings(`save: ${mode}\n`);

/** A shell that has moved to a folder, printed 100 lines, and is running a job that counts its starts. */
async function workIn(world, name, ...args) {
  if (!existsSync(`${world.home}/.config`)) setSave(world, 'history');
  mkdirSync(world.path(name));
  const term = await world.attach(['-s', name, ...args]);
  term.type(`cd ${name}; seq -f '${name} line %g' 100; sh -c 'echo >>runs; echo ${name}-$((6*7)); exec sleep 600'`);
  await savedWith(world, `${name}-42`);
  return term;
}

describe('after a power cut', () => {
  test('a session is listed as lost with no daemon, and comes back in its folder under its history', async ({
    world,
  }) => {
    await workIn(world, 'api');
    const before = await world.session();
    await cutPower(world);
    expect(await world.ok(['mux', 'ls'])).toMatch(new RegExp(`^api +sleep 600 +lost .* ${world.path('api')}$`, 'm'));
    expect(daemonsOf(world)).toEqual([]);

    const term = await world.attach(['-s', 'api'], { screen: true, cols: 120 });
    await term.screen.waitFor(/api-42\n\[mux: session api was lost .* `sleep 600`; this is a new shell\]\n/);
    const rows = [...term.screen.scrollback(), ...term.screen.lines()].filter((row) => row.startsWith('api line'));
    expect(rows).toEqual(range(100).map((at) => `api line ${at + 1}`));
    await term.screen.waitFor(`${PROMPT} sleep 600`);
    term.send('\x15');
    expect(await term.ok('pwd; wc -l <runs')).toBe(`${world.path('api')}\n1`);
    expect((await world.session()).id).not.toBe(before.id);
    expect(await endedOf(world)).toEqual([]);
  });

  test('plain `mux` restores the last used, and a command or `muxa new` starts clean', async ({ world }) => {
    const [older] = [await workIn(world, 'older'), await workIn(world, 'newer')];
    older.type('typed last');
    await savedWith(world, 'typed last');
    await cutPower(world);
    await (await world.attach()).detach();
    expect((await world.session()).name).toBe('older');

    const clean = await startProgram(world, 'newer', 'cat');
    expect(await clean.screen('--history')).toBe('');
    await clean.kill();
    const term = await world.attach(['-s', 'newer', '--', 'sh']);
    expect(term.output).not.toContain('newer line');
    expect(await lastScreen(world, 'newer')).toContain('newer line 1\n');
  });

  test('what was restored outlasts another, and no offer of keys comes back', async ({ world }) => {
    setSave(world, 'history');
    const agent = await FakeAgent.start(world, 'alice');
    const term = await world.attach(['-A', '-s', 'work'], agent);
    term.type('echo early-$((6*7))');
    await savedWith(world, 'early-42');
    for (const times of [1, 2]) {
      await cutPower(world);
      const { restored } = await world.json(['muxa', 'restore'], agent);
      expect([restored.length, await signerAt(restored[0].agentSocket)]).toEqual([1, null]);
      await until(() => savedFiles(world).every((file) => file.includes(restored[0].id)));
      const { text } = await muxa(world, 'capture', '-s', 'work', '--history');
      expect([text.match(/early-42/g).length, text.match(/was lost/g).length]).toEqual([1, times]);
    }
  });

  test('the wall keeps the tile, and Enter restarts it', async ({ world }) => {
    await workIn(world, 'api');
    await cutPower(world);
    const wall = world.term(['mux', 'wall'], { screen: true });
    await wall.screen.waitFor(/local#api .*lost.*Enter restarts it/s);
    wall.send('\r');
    await wall.screen.waitFor(new RegExp(`local#api .*live.*api-42.*${PROMPT}`, 's'));
    await wall.detach();

    // A script's restore makes a new id too, and the tile follows.
    await world.ok(['muxd', 'stop']);
    await muxa(world, 'restore');
    await world.term(['mux', 'wall'], { screen: true }).screen.waitFor(/local#api .*live/);
  });

  test('a new number does not hide a lost session, and a folder that has gone is said', async ({ world }) => {
    await workIn(world, '0');
    await cutPower(world);
    rmSync(world.path('0'), { recursive: true });
    await world.attach(['--', 'sh']);
    expect((await world.session()).name).toBe('1');
    await (await world.attach(['-s', '0'], { screen: true, cols: 200 })).screen.waitFor('cannot be entered any more');
  });
});

test('a stop keeps tags and both screens, and a restore leaves the old modes behind', async ({ world }) => {
  const program = String.raw`printf 'below\n\033[?1049h\033[?1000h\033[3;5r\033]2;a title\007above'; exec sleep 600`;
  const row = await muxa(world, 'new', '-s', 'editor', '--tag', 'team=a', '--', 'sh', '-c', program);
  await muxa(world, 'wait', '-s', 'editor', '--for', 'above');
  await world.ok(['muxd', 'stop']);
  await until(() => world.processes().length === 0);
  const { id, tags, command, cwd, socket, host } = row;
  expect(await endedOf(world)).toMatchObject([
    { id, tags, command, cwd, socket, host, title: 'a title', reason: 'lost' },
  ]);
  expect(await lastScreen(world, 'editor')).toBe('above');
  expect(await code(world, 'restore', '-s', 'other')).toBe('no_such_session');

  const term = await world.attach(['-s', 'editor'], { screen: true });
  await term.screen.waitFor(/^below\nabove\n\[mux: /);
  expect([term.screen.xterm.buffer.active.type, term.screen.xterm.modes.mouseTrackingMode]).toEqual(['normal', 'none']);
  expect(await world.session()).toMatchObject({ tags, title: '' });
});

test("a host's lost sessions are listed and restored from here, and its daemon's log can be read", async ({
  world,
}) => {
  const host = await Host.start(world);
  await host.ok(['muxa', 'new', '-s', 'far', '--sock', 'work']);
  await world.ok(['muxd', 'stop', '--host', 'box', '--sock', 'work']);
  await noDaemon(world);
  expect(await world.ok(['mux', 'ls', '--sock', 'work', 'box'])).toMatch(/^far .* lost/m);
  await noDaemon(world);
  expect((await muxa(world, 'ls', '--all', '--ended', '--host', 'box')).ended).toMatchObject([{ name: 'far' }]);

  const wall = world.term(['mux', 'wall', '--read-only', '--sock', 'work', 'box#far']);
  await wall.exited();
  expect(wall.output).toContain('`mux -s far --sock work box` restores it');
  expect(await world.ok(['muxd', 'log', '--host', 'box', '--sock', 'work'])).toContain('session far');
  expect((await muxa(world, 'restore', '--host', 'box', '--sock', 'work')).restored).toMatchObject([{ name: 'far' }]);
});

describe('an exit', () => {
  test('that nobody saw is listed with its status and its output, until it is attached to', async ({ world }) => {
    await muxa(world, 'new', '-s', 'nightly', '--', 'sh', '-c', 'seq 300000; echo failed; exit 3');
    await noDaemon(world);
    expect(await endedOf(world)).toMatchObject([{ name: 'nightly', reason: 'exited', exitCode: 3 }]);
    expect(await world.ok(['mux', 'ls'])).toMatch(/^nightly .* exited 3/m);
    expect(await lastScreen(world, 'nightly')).toMatch(/299999\n300000\nfailed$/);
    // Neither of these means a job that has exited.
    expect([(await muxa(world, 'restore')).restored, (await world.attach()).output.includes('failed')]).toEqual([
      [],
      false,
    ]);
    expect(await code(world, 'capture', '-s', 'nightly')).toBe('no_such_session');

    const term = await world.attach(['-s', 'nightly'], { screen: true, cols: 160 });
    await term.screen.waitFor(/failed\n\[mux: session nightly ended with status 3 on .*, while it ran `sh -c seq/);
    expect(await endedOf(world)).toEqual([]);
  });

  test.for([
    ['typed', (_, term) => term.type('exit 4')],
    ['by Ctrl-D', (_, term) => term.send('\x04')],
    ['by `muxa kill`', (world) => muxa(world, 'kill', '-s', '0')],
    ['by `mux kill`', (world) => world.ok(['mux', 'kill', '0'])],
  ])('%s erases the session at once', async ([, end], { world }) => {
    const term = await world.attach();
    await savedWith(world, PROMPT);
    await end(world, term);
    await term.exited();
    await noDaemon(world);
    expect([savedFiles(world), readFileSync(`${world.home}/.local/state/mux/wall`, 'utf8').includes('#0')]).toEqual([
      [],
      false,
    ]);
  });

  test("of a shell that has just run `reboot` is not taken for its owner's", async ({ world }) => {
    const term = await world.attach(['--', 'bash', '--norc']);
    await term.ok(`trap 'exit 1' HUP`);
    await muxa(world, 'wait', '-s', '0', '--idle');
    process.kill((await world.session()).pid, 'SIGHUP');
    await term.exited();
    expect(await endedOf(world)).toMatchObject([{ name: '0' }]);
  });

  test.for([
    ['`mux kill`', (world) => world.ok(['mux', 'kill', 'job'])],
    ['`muxa kill --ended`', (world) => muxa(world, 'kill', '--ended', '-s', 'job')],
  ])('is forgotten by %s', async ([, forget], { world }) => {
    await muxa(world, 'new', '-s', 'job', '--', 'false');
    await noDaemon(world);
    expect(savedFiles(world)).not.toEqual([]);
    await forget(world);
    expect(savedFiles(world)).toEqual([]);
    expect(await world.run(['mux', 'kill', 'job'])).toMatchObject({
      status: 255,
      stderr: expect.stringContaining('no session job'),
    });
  });
});

describe('a job that succeeds', () => {
  test.for([
    ['before a client that is awake is erased', 'SIGCONT', []],
    ['before a client that is asleep is kept', 'SIGSTOP', [{ name: 'night', exitCode: 0 }]],
  ])('%s', async ([, signal, expected], { world }) => {
    const [clock, gate] = [await TestClock.start(world), shellGate(world)];
    await foregroundDaemon(world);
    const term = world.term(['mux', '-s', 'night', '--', 'sh', '-c', `echo begun; ${gate.command}`]);
    await savedWith(world, 'begun');
    term.kill(signal);
    gate.open();
    await until(async () => (await world.status()).sessions.length === 0);
    if (signal === 'SIGSTOP') await clock.jump(SEEN_MS);
    await until(async () => savedFiles(world).length === 0 || (await endedOf(world)).length > 0);
    expect(await endedOf(world)).toMatchObject(expected);
  });
});

test('a command that a shutdown has ended a moment before the daemon is lost, and a failed job is not', async ({
  world,
}) => {
  await foregroundDaemon(world);
  const { pid } = await muxa(world, 'new', '-s', 'server', '--', 'sleep', '1000');
  await muxa(world, 'new', '-s', 'job', '--', 'false');
  const daemon = (await world.status()).pid;
  process.kill(pid, 'SIGTERM');
  await until(async () => (await endedOf(world)).length === 2);
  process.kill(daemon, 'SIGTERM');
  await noDaemon(world);
  expect((await endedOf(world)).map(({ name, reason }) => [name, reason]).sort()).toEqual([
    ['job', 'exited'],
    ['server', 'lost'],
  ]);
});

test.for([
  ['a crash', crashDaemon, []],
  ['a power cut', cutPower, ['--ended']],
])('%s before a restored session is on disk loses none of its history', async ([, fault, flags], { world }) => {
  setSave(world, 'history');
  const full = fillableDisk(world);
  await (await startShell(world, 'bash')).run('echo early-$((6*7))');
  await world.ok(['muxd', 'stop']);
  await noDaemon(world);
  await foregroundDaemon(world);
  // The record is written, and the output is not.
  writeFileSync(full, '.output');
  await muxa(world, 'restore');
  await until(() => existsSync(`${full}.refused`));
  await fault(world);
  rmSync(full);
  expect((await muxa(world, 'capture', '-s', 'bash', '--history', ...flags)).text).toContain('early-42');
});

test('a mistake in the settings erases no output, and is logged', async ({ world }) => {
  const shell = await startShell(world, 'bash');
  await shell.run('echo early-$((6*7))');
  await savedWith(world, 'early-42');
  world.writeSettings('sav: history\n');
  await crashDaemon(world);
  await world.ok(['muxd', 'stop']);
  expect(await world.ok(['muxd', 'log'])).toMatch(/no output is saved, because of .*settings.yaml:1/);
  expect(await lastScreen(world, 'bash')).toContain('early-42');
});

test('of ended sessions with one name, each is listed, restarted and forgotten by its id', async ({ world }) => {
  const job = (word) => muxa(world, 'new', '-s', 'job', '--', 'sh', '-c', `echo ${word}; read go; exit 3`);
  const end = async () => process.kill((await world.session()).pid, 'SIGKILL') && noDaemon(world);
  const first = await job('first');
  const wall = world.term(['mux', 'wall', 'local#job'], { screen: true });
  await wall.screen.waitFor('first');
  await end();
  const second = await job('second');
  await end();
  expect(await world.ok(['mux', 'ls'])).toMatch(new RegExp(`job \\(${second.id}\\).*\njob \\(${first.id}\\)`));
  wall.send('\r');
  await wall.screen.waitFor(/live, no keys\nfirst\n/);

  await world.ok(['mux', 'kill', '--ended', 'job']);
  expect([await endedOf(world), (await world.session()).name]).toEqual([[], 'job']);
});

test('a roster does not take a restored shell for its command, and `down` forgets what was lost of it', async ({
  world,
}) => {
  const roster = world.write('team.yaml', 'name: team\nsessions:\n  - name: server\n    command: [sleep, "1000"]\n');
  const lose = async () => {
    await muxa(world, 'up', roster);
    await world.ok(['muxd', 'stop']);
    await noDaemon(world);
  };
  await lose();
  await muxa(world, 'down', roster);
  expect(await endedOf(world)).toEqual([]);
  await lose();
  await muxa(world, 'restore');
  expect(await code(world, 'up', roster)).toBe('exists');
});

describe('the files', () => {
  test('are private, hold no environment, and are not written while the session is quiet', async ({ world }) => {
    const clock = await TestClock.start(world);
    await world.attach([], { env: { A_TOKEN: 'in-the-environment' } });
    await savedWith(world, PROMPT);
    const stats = () => savedFiles(world).map((file) => [file, statSync(file).mtimeMs, statSync(file).mode & 0o777]);
    const before = stats();
    expect(new Set([...before.map(([, , mode]) => mode), statSync(dirname(before[0][0])).mode & 0o777])).toEqual(
      new Set([0o600, 0o700]),
    );
    expect(
      savedFiles(world)
        .map((file) => readFileSync(file, 'latin1'))
        .join(),
    ).not.toContain('in-the-environment');
    await clock.advance(10 * SAVE_MS.every);
    await world.status();
    expect(stats()).toEqual(before);
  });

  test('lose their output when `save:` is turned down, and go when it is off', async ({ world }) => {
    const shell = await startShell(world, 'bash');
    await shell.run('echo early');
    await savedWith(world, 'early');
    setSave(world, 'names');
    await shell.run(String.raw`printf '\033]2;printed\007'`);
    await until(() => savedFiles(world).length === 1 && savedFiles(world)[0].endsWith('.json'));
    expect(readFileSync(savedFiles(world)[0], 'utf8')).not.toContain('printed');
    setSave(world, 'off');
    await shell.run('true');
    await until(() => savedFiles(world).length === 0);
    await world.ok(['muxd', 'stop']);
    expect([savedFiles(world), await endedOf(world)]).toEqual([[], []]);
  });

  test('fall back on what was saved before where they are torn, and are named where that is gone too', async ({
    world,
  }) => {
    setSave(world, 'history');
    const term = await world.attach(['-s', 'work']);
    term.type('echo first-$((6*7))');
    const output = await savedWith(world, 'first-42');
    // A resize begins a new generation of both files.
    term.resize(100, 30);
    term.type('echo second-$((6*7))');
    await savedWith(world, 'second-42');
    await cutPower(world);
    const record = output.replace(/output$/, 'json');
    for (const file of [record, output]) truncateSync(file, statSync(file).size >> 1);
    expect(await lastScreen(world, 'work')).toMatch(/first-42\n[^\n]*$/);

    await noDaemon(world);
    writeFileSync(`${output}.old`, 'mux-output 1\nrubbish');
    expect((await failure(world, ['capture', '--ended', '-s', 'work'])).message).toContain(`${output} is damaged`);
    await noDaemon(world);
    for (const file of [record, `${record}.old`]) writeFileSync(file, '{');
    expect(await world.ok(['mux', 'ls'])).toContain(`is damaged; remove ${record.replace(/json$/, '*')}`);
    expect(await (await world.attach(['-s', 'work'])).ok('echo fine')).toBe('fine');
  });

  test('stop no session on a full disk, and catch up once there is room', async ({ world }) => {
    const full = fillableDisk(world);
    const term = await world.attach();
    await savedWith(world, PROMPT);
    writeFileSync(full, '');
    term.type('echo unsaved-$((6*7))');
    await until(() => existsSync(`${full}.refused`));
    expect(await term.ok('echo alive')).toBe('alive');
    rmSync(full);
    term.type('true');
    await savedWith(world, 'unsaved-42');
  });
});

test('an attach does not wait behind a restore of many sessions', async ({ world }) => {
  const first = await TestClient.withDaemon(world);
  await Promise.all(range(30).map(() => first.create()));
  await world.ok(['muxd', 'stop']);
  const client = await TestClient.withDaemon(world);
  const restoring = client.call(RESTORE, { launch: {} });
  await client.add({ name: 'new', create: 'missing', view: STREAM }).until(({ accepted }) => accepted);
  const { sessions } = await client.call(STATUS, {});
  expect(sessions.findIndex(({ name }) => name === 'new')).toBeLessThan(10);
  expect((await restoring).restored).toHaveLength(30);
});
