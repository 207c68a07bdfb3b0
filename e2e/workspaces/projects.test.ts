// Workspaces: their names, their windows, and what acts on a whole one.
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { ARM_MS } from '../../client/core/laptop/consent';
import { readText } from '../../machine/files';
import { muxa } from '../muxa/muxa';
import { crashDaemon, cutPower, failureOf, Host, PREFIX, PROMPT, reboot, TestClock, until } from '../rig';
import { test } from '../rig/fixture';
import { slowDisk } from '../rig/preload';
import { savedFiles } from '../rig/saves';
import { focusOf, sized, withSplits } from '../rig/terminal/tiles';
import { placed, start } from './workspaces';

async function walk(world, term, keys) {
  const visited = [];
  for (const key of keys) {
    term.chord(key);
    visited.push(await focusOf(world, term));
  }
  return visited.join(' ');
}

test('n, p and digits stay in the workspace, and brackets go to the others where they were left', async ({ world }) => {
  await start(world, 'api', 'web', 'api/tests', 'web/tests');
  await placed(world, 'api api:1, api/tests api:2, web web:1, web/tests web:2');
  const term = await world.attach(['-s', 'api/tests'], { screen: true });
  expect(await walk(world, term, 'nn1%)2(o)')).toBe('api api/tests api api/1.2 web web/tests api/1.2 api web/tests');
  term.chord('7');
  await term.screen.waitFor('web has no window 7');
});

test("brackets also reach another host's workspaces", async ({ world }) => {
  const host = await Host.start(world);
  await start(host, 'api', 'web');
  const term = await world.attach(['-s', 'home'], { screen: true });
  term.type("mux switch 'box#api'");
  await until(async () => (await host.session('api')).clients === 1);
  expect(await walk(host, term, ')')).toBe('web');
  expect(await walk(world, term, ')')).toBe('home');
});

test('a far program takes the client to another host only behind Enter, or with consent', async ({ world }) => {
  const clock = await TestClock.start(world);
  const host = await Host.start(world);
  const term = await world.attach(['-s', 'far', 'box'], { screen: true });
  const askedAndAccepted = async () => {
    await term.screen.waitFor('box#far asks to go to local#home');
    expect(await focusOf(host, term)).toBe('far');
    await clock.advance(ARM_MS);
    term.chord('\r');
    await term.expect(']2;local#home');
    expect(await focusOf(world, term)).toBe('home');
    term.chord(';');
    await term.expect(']2;box#far');
  };
  // The client has no session on this machine yet.
  term.type("mux switch 'local#home'");
  await askedAndAccepted();

  // The user is in the middle of a line.
  await term.ok('mkfifo go');
  term.type("(cat go; mux switch 'local#home') & clear; echo cleared-$((6*7))");
  await term.screen.waitFor('cleared-42');
  term.send('true half-typed; ');
  await term.screen.waitFor('half-typed');
  host.write('go', '');
  await askedAndAccepted();

  term.type("mux switch 'local#home'");
  // The title changes before the daemon has answered, so these keys wait in a tile that turns out to be a duplicate.
  await term.expect(']2;local#home');
  expect(await focusOf(world, term)).toBe('home');
});

test('a name is within the workspace, unless its session is alone there', async ({ world }) => {
  const term = await world.attach();
  term.send(`${PREFIX},api\r${PREFIX}c${PREFIX},tests\r`);
  await placed(world, 'api api:1, api/tests api:2');
  term.send(`${PREFIX}$core\r`);
  await placed(world, 'core core:1, core/tests core:2');
  await world.ok(['mux', 'rename', 'core/tests', 'web/tests']);
  await placed(world, 'core core:1, web/tests web:1');
  expect((await world.run(['mux', 'rename', '--workspace', 'web', 'core'])).stderr).toContain('workspace core already');
  await world.ok(['mux', 'rename', '--workspace', 'web', 'site']);
  await placed(world, 'core core:1, site/tests site:1');
});

test('the client stays in its workspace while that has a window, and leaves when it is killed whole', async ({
  world,
}) => {
  await start(world, 'api', 'api/a', 'api/b', 'web');
  const term = await world.attach(['-s', 'api/b'], { screen: true });
  term.type('exit');
  await term.screen.waitFor('api/b ended');
  expect(await focusOf(world, term)).toBe('api/a');
  term.send(`${PREFIX}Xy`);
  await term.exited();
  expect(term.output).toContain('[api/a ended');
  await placed(world, 'web web:1');
});

test('a killed workspace takes its ended sessions along', async ({ world }) => {
  await start(world, 'api', 'web');
  await muxa(world, 'new', '-s', 'api/job', '--', 'sh', '-c', 'exit 3');
  await until(async () => (await muxa(world, 'ls', '--ended')).ended[0]?.workspace === 'api');
  await world.ok(['mux', 'kill', '--workspace', 'api']);
  expect(await muxa(world, 'ls', '--ended')).toMatchObject({ sessions: [{ name: 'web' }], ended: [] });
  expect((await world.run(['mux', 'kill', '--workspace', 'api'])).stderr).toContain('there is no workspace api');
});

test.for([
  ['an upgrade', (world) => world.ok(['muxd', 'upgrade'])],
  ['a crash', crashDaemon],
  ['a power cut', cutPower],
])('after %s a workspace comes back whole, at the window where it was left', async ([, happen], { world }) => {
  const term = await withSplits(world, 'c%c2h');
  await world.ok(['mux', 'move', 'main/3', 'other']);
  await term.detach();
  const { id } = await world.session('main/2');
  const records = () => savedFiles(world).filter((path) => path.endsWith('.json'));
  const file = () => readText(join(dirname(records()[0]), 'workspaces')) ?? '';
  await until(() => records().length === 4 && file().includes(`"active":"${id}"`) && file().includes('other'));
  await happen(world);
  const again = await world.attach(['local#main']);
  expect(await focusOf(world, again)).toBe('main/2');
  await muxa(world, 'restore', '--workspace', 'other');
  await placed(world, 'main main:1, main/2 main:2, main/2.2 main:2, other/3 other:1');
});

test('`muxd stop` returns only once the last change of a workspace is on a slow disk', async ({ world }) => {
  slowDisk(world, 300);
  await start(world, 'api', 'web');
  await world.ok(['sh', '-c', 'mux-tmux join-pane -s web -t api && muxd stop']);
  await reboot(world);
  await muxa(world, 'restore');
  await placed(world, 'api api:1, web api:1');
});

test('a session moves into another window or workspace, and two windows join', async ({ world }) => {
  const term = await withSplits(world, 'cc');
  term.send(`${PREFIX}.1\r`);
  await placed(world, 'main main:1, main/3 main:1, main/2 main:2');
  term.send(`${PREFIX}@2\r`);
  await placed(world, 'main main:1, main/3 main:1, main/2 main:1');
  await sized(world, '2 50x19, main 25x19, 3 24x19');
  term.send(`${PREFIX}.web\r`);
  await placed(world, 'main main:1, main/2 main:1, web/3 web:1');
  expect(await focusOf(world, term)).toBe('web/3');
  await world.ok(['mux', 'move', '--window', 'main', 'web']);
  await placed(world, 'web/3 web:1, web/2 web:2, web/main web:2');
  expect((await world.run(['mux', 'move', 'web/3', 'web:5'])).stderr).toContain('has no window 5');
});

test('Space takes the next layout', async ({ world }) => {
  const term = await withSplits(world, '%" ');
  await sized(world, 'main 33x19, 1.2 33x19, 1.3 33x19');
  term.chord(' ');
  await sized(world, 'main 101x6, 1.2 101x5, 1.3 101x6');
});

test('typing goes to all tiles of a window only while their titles say so', async ({ world }) => {
  const term = await withSplits(world, 'c1%');
  term.chord('S');
  await term.screen.waitFor(/typing in all.*typing in all/);
  term.type('echo both-$((6*7))');
  await term.screen.waitFor(/^both-42[\s\S]*│both-42/m);
  term.chord('S');
  await term.ok('echo one');
  await term.screen.waitUntil(() => !term.screen.text().includes('typing in all'));
  expect((await muxa(world, 'capture', '-s', 'main')).text).not.toContain('echo one');
  expect((await muxa(world, 'capture', '-s', 'main/2')).text).not.toContain('both');
});

test('a roster is a workspace, and `run` leaves a prompt after Ctrl-C', async ({ world }) => {
  const roster = world.write(
    'r.yaml',
    'name: my app\nsessions: [{name: edit}, {name: serve, run: "echo up-$((6*7)); cat"}]\n',
  );
  await muxa(world, 'up', roster);
  await placed(world, 'edit my-app:1, serve my-app:2');
  await muxa(world, 'wait', '-s', 'serve', '--for', 'up-42');
  await muxa(world, 'keys', '-s', 'serve', 'C-c');
  await muxa(world, 'wait', '-s', 'serve', '--idle');
  await muxa(world, 'up', roster);
  expect((await muxa(world, 'capture', '-s', 'serve')).text.match(/up-42/g)).toHaveLength(1);
  expect(await focusOf(world, await world.attach(['-s', 'my-app']))).toBe('edit');
  expect(await world.ok(['mux', 'ls'])).toMatch(/\nmy-app:\n 1 edit .*\n(.*\n)? 2 serve /);
});

test('the picker groups a workspace, and goes to, renames and kills it whole', async ({ world }) => {
  await start(world, 'api', 'api/tests');
  await (await world.attach(['-s', 'api/tests'])).detach();
  const term = await world.attach(['-s', 'home'], { screen: true });
  term.chord('s');
  await term.screen.waitFor(/┌ local#api +workspace, 2 windows.*\n │ local#api .*\n └ local#api\/tests /);
  term.send('api\r');
  expect(await focusOf(world, term)).toBe('api/tests');
  term.send(`${PREFIX};${PREFIX}sapi`);
  await term.screen.waitFor('workspace, 2 windows');
  term.send('\x12core\r');
  await placed(world, 'core core:1, core/tests core:2, home home:1');
  term.send('\x15core');
  await term.screen.waitFor(/local#core +workspace/);
  term.send('\x18y');
  await placed(world, 'home home:1');
});

test("a tmux user's first words are commands", async ({ world }) => {
  expect(await world.ok(['mux', 'help'])).toContain('Usage:');
  expect(await world.ok(['mux', 'help', 'new'])).toContain('mux new:');
  expect(await world.ok(['muxa', '--help'])).toContain('--host TARGET');
  expect(await failureOf(world.term(['mux', 'kill']))).toMatchObject({ status: 2 });
  await (await world.attach(['new', '-s', 'work'])).detach();
  expect((await failureOf(world.term(['mux', 'new', '-s', 'work']))).said).toContain('a session work already');
  expect((await failureOf(world.term(['mux', 'attach', '-t', 'typo']))).said).toContain('no session typo');
  expect(await focusOf(world, await world.attach(['attach', '-t', 'work']))).toBe('work');
  expect(await focusOf(world, await world.attach(['new']))).toBe('0');
});

test('a session that a mistyped name creates says so', async ({ world }) => {
  await start(world, 'api', 'notes');
  const term = world.term(['mux', '-s', 'apu'], { screen: true });
  await term.screen.waitFor('created apu; the nearest existing name is api');
  const inNewWorkspace = world.term(['mux', '-s', 'nodes/x'], { screen: true });
  await inNewWorkspace.screen.waitFor('created nodes/x; the nearest existing name is notes');
  const known = await world.attach(['-s', 'api']);
  await known.ok('true');
  expect(known.output).not.toContain('created');
});

test('the picker installs mux on a host that lacks it', async ({ world }) => {
  const host = await Host.start(world, { build: false });
  world.write('.local/state/mux/wall', 'box#work\n');
  const term = await world.attach([], { screen: true });
  term.chord('s');
  await term.screen.waitFor(/box +has no muxd/);
  term.send('\x1b[F\r');
  await term.screen.waitFor(/Install mux .* there\? \(y\/n\)/);
  term.send('y');
  await term.expect('Installed mux');
  await term.screen.waitFor('type to filter');
  term.send('box#fresh\r');
  await term.screen.waitFor(PROMPT);
  expect(await term.ok('echo $HOME')).toBe(host.home);
});
