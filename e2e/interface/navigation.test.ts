// Naming sessions, ending them, and getting from one to another.
import { mkdirSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { muxa } from '../muxa/muxa';
import { Agent, failureOf, Host, PREFIX, signerAt, TestClock, until } from '../rig';
import { test } from '../rig/fixture';

const names = async (machine) => (await machine.status()).sessions.map(({ name }) => name);

function folder(world, name) {
  mkdirSync(world.path(name));
  return world.path(name);
}

test('a rename keeps the id, reaches every client and the wall file, and refuses a name that is taken', async ({
  world,
}) => {
  await muxa(world, 'new', '-s', 'taken');
  const term = await world.attach(['-s', 'first'], { screen: true });
  const { id } = await world.session('first');
  term.send(`${PREFIX},taken\r`);
  await term.screen.waitFor('there is a session taken already');
  term.send(`${PREFIX},second\r`);
  await term.screen.waitFor('local#second');
  await world.ok(['mux', 'rename', 'second', 'third']);
  expect(await muxa(world, 'rename', '-s', 'third', 'last')).toMatchObject({ id, name: 'last' });
  await term.screen.waitFor('local#last');
  await term.detach();
  expect(term.output).toContain('[detached from last]');
  expect(readFileSync(`${world.home}/.local/state/mux/wall`, 'utf8')).toContain(`local#last id=${id}`);
});

test.for(['&', 'x'])('%s kills only after a y', async (key, { world }) => {
  const term = await world.attach(['-s', 'kept']);
  term.send(`${PREFIX}c${PREFIX}${key}n`);
  await term.ok('true');
  expect(await names(world)).toEqual(['kept', 'kept/2']);
  term.send(`${PREFIX}${key}y`);
  await until(async () => (await names(world)).join() === 'kept');
});

test('; goes back and forth, each switch says where it landed, and an unknown chord says so', async ({ world }) => {
  const term = await world.attach(['-s', 'home'], { screen: true });
  term.chord('c');
  await term.screen.waitFor('local#home/2');
  term.chord(';');
  await term.screen.waitFor(/local#home$/m);
  term.chord(';');
  expect(await term.variable('MUX_SESSION')).toBe((await world.session('home/2')).id);
  term.chord('~');
  await term.screen.waitFor('Ctrl-\\ ~ is not a chord');
});

test('] pastes what copy mode took, in another session', async ({ world }) => {
  const term = await world.attach([], { screen: true });
  term.type('echo word$((6*7))');
  await term.screen.waitFor('word42');
  term.send(`${PREFIX}[?word42\rvey${PREFIX}cecho got-${PREFIX}]-$((3*3))\r`);
  await term.screen.waitFor('got-word42-9');
});

test("--cwd sets a new session's folder, and c starts in the folder that it has moved to", async ({ world }) => {
  const host = await Host.start(world);
  const [start, moved] = [folder(world, 'start'), folder(world, 'with space')];
  const term = await world.attach(['--cwd', start, 'box']);
  expect(await term.ok(`pwd; cd '${moved}'`)).toBe(start);
  term.chord('c');
  expect(await term.ok('pwd')).toBe(moved);
  expect(await names(host)).toEqual(['0', '0/2']);
});

test('switch turns to a session that it creates or that exists, and -A follows', async ({ world }) => {
  const agent = await Agent.start(world, 'alice');
  const [project, existing] = [folder(world, 'project'), await muxa(world, 'new', '-s', 'existing')];
  const term = await world.attach(['-A', '-s', 'home'], { env: agent.env, screen: true });
  term.type(`mux switch --cwd ${project} made`);
  await term.screen.waitFor('local#made');
  expect(await term.ok('pwd')).toBe(project);
  expect(await signerAt((await world.session('made')).agentSocket)).toBe('alice');

  term.type('mux switch existing');
  await term.screen.waitFor('local#existing');
  expect(await term.variable('MUX_SESSION')).toBe(existing.id);
  expect(await signerAt(existing.agentSocket)).toBe('alice');
});

test('switch fails outside a session, and in one that no client shows', async ({ world }) => {
  expect((await world.run(['mux', 'switch', 'work'])).stderr).toMatch(/inside a session/);
  await muxa(world, 'new', '-s', 'alone', '--', 'bash');
  expect((await muxa(world, 'run', '-s', 'alone', 'mux switch work')).output).toMatch(/no client is showing/);
  expect(await names(world)).toEqual(['alone']);
});

test('during an outage chords work or wait, and d leaves', async ({ world }) => {
  const clock = await TestClock.start(world);
  const host = await Host.start(world);
  const term = await world.attach(['--transport', 'ssh', 'box'], { screen: true });
  const breakLink = async () => {
    host.relay.hold();
    host.relay.cut();
    await term.screen.waitFor('gives up');
  };
  await breakLink();
  term.chord('?');
  await term.screen.waitFor('any other key closes');
  await clock.advance(1500);
  term.send(`q${PREFIX},renamed\r`);
  host.relay.release();
  await until(async () => (await names(host)).join() === 'renamed');
  await term.ok('true');
  await breakLink();
  await term.detach();
});

test('a command for a session that is running is not ignored in silence', async ({ world }) => {
  await muxa(world, 'new', '-s', 'work');
  const term = world.term(['mux', '-s', 'work', '--', 'top'], { screen: true });
  await term.screen.waitFor(/work.* running.*not run/s);
});

test('the holder of a read-only key is told of the key, and one who gave the flag of the flag', async ({ world }) => {
  await muxa(world, 'new', '-s', 'demo');
  const { url, env } = await world.listen('ws', ['--read-only']);
  const byKey = await world.attach(['-s', 'demo', url], { env, screen: true, cols: 120 });
  const byFlag = await world.attach(['-s', 'demo', '--read-only'], { screen: true, cols: 120 });
  for (const term of [byKey, byFlag]) term.send('x');
  await byKey.screen.waitFor('a key that allows more');
  await byFlag.screen.waitFor('without --read-only');
});

test('a far daemon that is not running is named with its host', async ({ world }) => {
  await Host.start(world);
  const { stdout } = await world.run(['muxa', 'capture', '-s', 'work', '--host', 'box']);
  expect(JSON.parse(stdout).error).toEqual({ code: 'no_daemon', message: expect.stringContaining('`mux box`') });
});

test.for([
  ['mux', '--cwd', '/', '--cwd', '/tmp'],
  ['mux', '-s', 'a', '-s', 'b'],
  ['muxa', 'capture', '-s', 'a', '-s', 'b'],
  ['muxd', 'status', '--sock', 'a', '--sock=b'],
  ['muxweb', '--port', '1', '--port', '2'],
])('%s: a flag with one value, given twice, is wrong usage', async (argv, { world }) => {
  expect(await failureOf(world.term(argv))).toEqual({ status: 2, said: expect.stringContaining('twice') });
});
