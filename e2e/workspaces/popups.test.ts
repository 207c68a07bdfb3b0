// Popups, keys that run a command, and splits that a program makes.
import { existsSync, mkdirSync } from 'node:fs';
import { expect } from 'vitest';
import { POPUPS_MAX } from '../../protocol/workspace/workspace';
import { muxa } from '../muxa/muxa';
import { Agent, crashDaemon, Host, PREFIX, PROMPT, TestClock, until } from '../rig';
import { test } from '../rig/fixture';
import { shellGate } from '../rig/gate';
import { focusOf, mouse, sized, withSplits } from '../rig/terminal/tiles';
import { placed, start } from './workspaces';

test("a popup has its session's folder and ssh keys, takes all input, and outlives a lost link", async ({ world }) => {
  const [{ env }, host] = [await Agent.start(world, 'alice'), await Host.start(world)];
  mkdirSync(world.path('project'));
  world.writeSettings('keys: {g: {popup: \'pwd; ssh-add -L | cut -d" " -f3; read x; touch "got $x"\'}}\n');
  const term = await withSplits(world, '', ['-A', '--transport', 'ssh', 'box'], { env });
  term.type(`cd ${world.path('project')}; clear; echo under-$((6*7))`);
  await term.screen.waitFor('under-42');
  term.send(`${PREFIX}gpl`);
  await term.screen.waitFor(/under-42[\s\S]*┌ box#main\/popup[\s\S]*project +│[\s\S]*alice[\s\S]*└─+┘/);
  await sized(host, 'main 101x20, popup 81x16');
  host.relay.cut();
  term.send(`${mouse(0, 0, 0)}${mouse(0, 0, 0, 'm')}um\r`);
  await term.screen.waitUntil(() => term.screen.text() === `under-42\n${PROMPT}`);
  expect(existsSync(world.path('project/got plum'))).toBe(true);
  expect((await muxa(host, 'ls', '--ended')).ended).toEqual([]);
});

test('a popup stays with its window through a switch, a detach and a crash', async ({ world }) => {
  world.writeSettings('keys: {g: popup}\n');
  const term = await withSplits(world, 'c%g');
  expect(await focusOf(world, term)).toBe('main/popup');
  term.chord('n');
  expect(await focusOf(world, term)).toBe('main');
  term.chord(';');
  expect(await focusOf(world, term)).toBe('main/popup');
  await term.detach();
  await crashDaemon(world);
  const again = await withSplits(world, '');
  await again.screen.waitFor('┌ local#main/popup');
  again.type('exit');
  await again.screen.waitUntil(() => !again.screen.text().includes('┌'));
  expect(await focusOf(world, again)).toBe('main/2.2');
});

test('`mux popup` exits with the status of its command, and needs a client', async ({ world }) => {
  const term = await withSplits(world, '');
  term.type("mux popup -- sh -c 'echo inside; read x; exit $x'; echo status-$?");
  await term.screen.waitFor(/│inside/);
  term.type('7');
  await term.screen.waitFor('status-7');
  await start(world, 'aside');
  expect((await muxa(world, 'run', '-s', 'aside', 'mux popup -- true')).output).toContain('no client is showing');
});

test('a popup that ends while you type takes your keystrokes until you pause', async ({ world }) => {
  const clock = await TestClock.start(world);
  world.writeSettings('keys: {g: popup}\n');
  const term = await withSplits(world, 'g');
  await term.screen.waitFor('┌');
  process.kill((await world.session('main/popup')).pid, 'SIGKILL');
  await term.screen.waitFor('it closes when you stop typing');
  term.type('touch stray');
  await clock.during(term.screen.waitUntil(() => !term.screen.text().includes('┌')));
  expect(await term.ok('ls')).not.toContain('stray');
});

test('a popup can switch the client, as a project switcher does', async ({ world }) => {
  await start(world, 'web', 'web/tests');
  await (await world.attach(['-s', 'web/tests'])).detach();
  world.writeSettings("keys: {f: {popup: 'read name; mux switch $name'}}\n");
  const term = await withSplits(world, '');
  term.send(`${PREFIX}fweb\r`);
  await term.screen.waitFor('local#web/tests');
  await placed(world, 'web web:1, web/tests web:2, main main:1');
});

test('a window has so many popups', async ({ world }) => {
  world.writeSettings('keys: {g: popup}\n');
  const term = await withSplits(world, 'g'.repeat(POPUPS_MAX));
  expect((await world.status()).sessions).toHaveLength(POPUPS_MAX + 1);
  term.chord('g');
  await term.screen.waitFor(`this window has ${POPUPS_MAX} popups`);
});

test('a key runs a command out of sight, and only a failure is reported and kept', async ({ world }) => {
  const run = (line) => `{run: '${line}'}`;
  const send = 'muxa send -s $MUX_PARENT_SESSION --enter "echo sent-\\$((6*7))"';
  world.writeSettings(`keys: {t: ${run(send)}, b: ${run('echo why; exit 3')}}\n`);
  const term = await withSplits(world, '');
  term.chord('t');
  await term.screen.waitFor('sent-42');
  await placed(world, 'main main:1');
  term.chord('b');
  await term.screen.waitFor(/`echo why; exit 3` ended with status 3/);
  await until(async () => (await muxa(world, 'ls', '--ended')).ended.length === 1);
  expect((await muxa(world, 'capture', '--ended', '-s', 'main/job')).text).toBe('why');
});

test("a key's command that fails after a while is kept too", async ({ world }) => {
  const gate = shellGate(world);
  world.writeSettings(`keys: {b: {run: 'echo why; ${gate.command}; exit 3'}}\n`);
  const term = await withSplits(world, '');
  term.chord('b');
  await gate.reached();
  // Behind these round trips, the client has asked to hear of the command's end.
  for (const _ of [1, 2]) await term.sh('true');
  gate.open();
  await placed(world, 'main main:1');
  await until(async () => (await muxa(world, 'ls', '--ended')).ended.length === 1);
  expect((await muxa(world, 'capture', '--ended', '-s', 'main/job')).text).toBe('why');
});

test('a program splits its session with no client, and the new tile has the focus', async ({ world }) => {
  await start(world, 'main');
  await muxa(world, 'run', '-s', 'main', "mux do split-down -- sh -c 'echo below-$((6*7)); exec sh'");
  const term = await withSplits(world, '');
  await term.screen.waitFor(/local#main\/1\.2.*\nbelow-42/);
  expect(await focusOf(world, term)).toBe('main/1.2');
  await sized(world, 'main 101x9, 1.2 101x9');
});
