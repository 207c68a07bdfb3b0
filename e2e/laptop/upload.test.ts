// `Ctrl-\ U`, `Ctrl-\ v` and copy mode, with a real X clipboard.
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { UPLOAD_KEPT_MS, UPLOAD_SWEEP_MS } from '../../server/laptop/uploads';
import { treeOf } from '../../transport/files/testing/transfers';
import { crashDaemon, Host, PROMPT, TestClock, until } from '../rig';
import { Desktop } from '../rig/desktop';
import { test } from '../rig/fixture';
import { namesIn, OVER_SSH, upload, uploadsOf } from './transfers';

const WIDE = { cols: 200 };
const DATA = randomBytes(3_000_000);
const FAR_PATH = /\/[\w./-]*\/uploads\/\w+\/[\w-]+\.[a-z]{3}/;

async function underWay(world) {
  const host = await Host.start(world, { bytesPerSecond: 1_000_000 });
  const term = await world.attach(OVER_SSH, WIDE);
  await upload(term, world.write('data.bin', DATA));
  await term.expect(/uploading "data.bin": [1-9]\d?% of 3 MB/);
  return { host, term };
}

test('dropped files are private on the host, and each path is a paste of its own', async ({ world }) => {
  const host = await Host.start(world, { preamble: 'export XDG_CACHE_HOME="$HOME/my cache"' });
  const shot = world.write("it's $(a) shot.png", 'plum', 0o666);
  const script = world.write('my tools/run', 'fig', 0o777);
  symlinkSync(world.write('secret', 'key'), join(dirname(script), 'link'));
  const term = await world.attach(OVER_SSH, WIDE);
  term.type(String.raw`printf '\033[?2004hready-%s' 1; cat >typed`);
  await term.expect('ready-1');
  term.chord('U');
  await term.expect('upload to box');
  term.type(`\x1b[200~${shot.replace(/[ '$()]/g, '\\$&')} '${dirname(script)}' \x1b[201~`);
  await term.expect('my_tools');
  term.type('');
  const uploads = join(host.home, 'my cache/mux/uploads');
  const folder = join(uploads, namesIn(uploads)[0]);
  const pastes = ['it_s_a_shot.png', 'my_tools'].map((name) => `\x1b[200~'${folder}/${name}'\x1b[201~`);
  expect(await until(() => readFileSync(join(host.home, 'typed'), 'utf8'))).toBe(`${pastes.join(' ')}\n`);
  expect(treeOf(folder)).toEqual({ 'it_s_a_shot.png': 'plum', my_tools: 'folder', 'my_tools/run': 'fig' });
  const modes = ['..', '.', ...Object.keys(treeOf(folder))].map((name) => statSync(join(folder, name)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o700, 0o600, 0o700, 0o700]);
  await until(() => term.output.includes('left out 1 link'));
});

test('an ordinary paste, a missing file and a read-only client upload nothing', async ({ world }) => {
  const file = world.write('a.txt', 'plum');
  const term = await world.attach([], WIDE);
  term.send(`\x1b[200~${file}\x1b[201~`);
  await term.expect(file);
  term.send('\x15');
  await upload(term, `${file}.not`);
  await term.expect(`cannot read ${file}.not (no such file or directory)`);
  const watcher = await world.attach(['--read-only'], WIDE);
  watcher.chord('U');
  await watcher.expect('a read-only client uploads nothing');
  expect(namesIn(uploadsOf(world))).toEqual([]);
  await upload(term, '~/a.txt');
  expect(readFileSync((await term.expect(FAR_PATH))[0], 'utf8')).toBe('plum');
});

test('it goes on after a lost link and a crash, and its path goes to the session that asked', async ({ world }) => {
  const { host, term } = await underWay(world);
  term.chord('c');
  await until(async () => (await host.status()).sessions.length === 2);
  host.relay.cut();
  await until(() => host.logins() > 1);
  await crashDaemon(host);
  await term.expect('pasted its path into box#0');
  const screenOf = (name) => host.ok(['muxa', 'capture', '-s', name]);
  const [path] = await until(async () => FAR_PATH.exec(await screenOf('0')));
  expect(readFileSync(path).equals(DATA)).toBe(true);
  expect(await screenOf((await host.status()).sessions.find(({ name }) => name !== '0').name)).not.toContain('uploads');
});

test('typing goes on beside it, and the chord cancels it at both ends', async ({ world }) => {
  const { host, term } = await underWay(world);
  expect(await term.ok(`ls -A ${uploadsOf(host)}/*`)).toMatch(/^\.mux-partial-\w+$/);
  term.chord('\x03');
  await term.expect('"data.bin" was not uploaded: it was cancelled');
  await until(() => namesIn(uploadsOf(host)).length === 0);
});

test('an upload expires, also one that an earlier daemon took', async ({ world }) => {
  const clock = await TestClock.start(world);
  const old = join(uploadsOf(world), 'old');
  mkdirSync(old, { recursive: true });
  utimesSync(old, 0, (Date.now() - UPLOAD_KEPT_MS) / 1000);
  const term = await world.attach([], WIDE);
  await until(() => !existsSync(old));
  const file = world.write('a.txt', 'plum');
  await upload(term, file);
  const [path] = await term.expect(FAR_PATH);
  await clock.jump(UPLOAD_KEPT_MS - UPLOAD_SWEEP_MS / 2);
  term.send('\x15');
  expect(await term.ok(`cat ${path}`)).toBe('plum');
  await until(async () => (await clock.jump(UPLOAD_SWEEP_MS)) ?? namesIn(uploadsOf(world)).length === 0);
});

test("the clipboard's image is uploaded as it is, and its text never is", async ({ world }) => {
  const [host, desktop] = await Promise.all([Host.start(world), Desktop.start(world)]);
  const temporary = dirname(world.write('tmp/keep', ''));
  const term = await world.attach(OVER_SSH, { ...WIDE, env: { ...desktop.env, TMPDIR: temporary } });
  term.chord('v');
  await term.expect('the clipboard has no image');
  await desktop.copy('UTF8_STRING', 'a password');
  term.chord('v');
  expect(await term.ok(`ls ${uploadsOf(host)} 2>/dev/null | wc -l`)).toBe('0');
  await desktop.copy('image/png', DATA);
  term.chord('v');
  const [path] = await term.expect(FAR_PATH);
  expect([path.endsWith('/clipboard.png'), readFileSync(path).equals(DATA)]).toEqual([true, true]);
  await until(() => namesIn(temporary).length === 1);
  const headless = await world.attach(OVER_SSH, WIDE);
  headless.chord('v');
  await headless.expect('there is no clipboard here');
});

async function copyLine(world, env) {
  const term = await world.attach([], { ...WIDE, screen: true, env: { VTE_VERSION: '7600', ...env } });
  term.type('echo plüm-$((6*7))');
  await term.expect(new RegExp(`m-42\\s+${PROMPT}`));
  term.chord('[kVy');
  return term;
}

test('copy mode and a drag reach the clipboard of a terminal that ignores OSC 52', async ({ world }) => {
  const desktop = await Desktop.start(world);
  const term = await copyLine(world, desktop.env);
  await until(async () => (await desktop.read()).trim() === 'plüm-42');
  term.chord('%');
  await term.screen.waitFor(/^plüm-42.*│/m);
  const row =
    term.screen
      .text()
      .split('\n')
      .findIndex((line) => line.startsWith('plüm')) + 1;
  term.send(`\x1b[<0;1;${row}M\x1b[<32;4;${row}M\x1b[<0;4;${row}m`);
  await until(async () => (await desktop.read()) === 'plüm');
  expect(term.output).not.toContain('has not reached');
});

test.for([
  ['no display', {}, 'has not reached the clipboard (mux has no display here)'],
  ['no program for it', { WAYLAND_DISPLAY: 'none' }, 'has not reached the clipboard (install wl-clipboard)'],
  ['an unknown terminal', { VTE_VERSION: undefined, SSH_CONNECTION: '1' }, 'only if this terminal takes OSC 52'],
])('a copy with %s says so', async ([, env, notice], { world }) => {
  await (await copyLine(world, env)).expect(notice);
});
