// The wall: its tiles, its input, and the file that it is restored from.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { readText } from '../../machine/files';
import { Agent, Host, PREFIX, signerAt, until } from '../rig';
import { test } from '../rig/fixture';
import { Recorder } from '../rig/terminal/recorder';

const FILE = '.local/state/mux/wall';

const wallFile = (world) => readText(join(world.home, FILE)) ?? '';
const remembered = (world) => wallFile(world).match(/^\S+#\S+/gm) ?? [];

/** Wide enough that two tiles lie side by side, with the second from column 82. */
const wall = (world, args = [], options = {}) =>
  world.term(['mux', 'wall', ...args], { cols: 161, rows: 24, screen: true, ...options });

/** Leaves a session that shows NAME-42. */
async function marked(world, name, args = [], options = {}) {
  const term = await world.attach(['-s', name, ...args], options);
  term.type(`clear; echo ${name}-$((6*7))`);
  await term.expect(`${name}-42`);
  await term.detach();
}

async function recording(world, name, modes) {
  const recorder = new Recorder(world, modes);
  const term = world.term(['mux', '-s', name, '--', ...recorder.argv]);
  await term.expect('recording');
  await term.detach();
  return recorder;
}

describe('tiles', () => {
  test('come from every host attached to, on one login each, and are offered no keys', async ({ world }) => {
    const [{ env }, host] = await Promise.all([Agent.start(world, 'alice'), Host.start(world)]);
    world.writeSettings('hosts:\n  box:\n    agent: true\n');
    await marked(world, 'near', ['-A'], { env });
    for (const name of ['far', 'farther']) await marked(world, name, ['--transport', 'ssh', 'box'], { env });
    const logins = host.logins();
    const term = wall(world, [], { env });
    await term.screen.waitFor(/1 local#near[\s\S]*near-42[\s\S]*farther-42/);
    term.send(`${PREFIX}2${PREFIX}An`);
    expect(await term.ok('echo $HOME')).toBe(host.home);
    expect(host.logins()).toBe(logins + 1);
    const sessions = [await world.session('near'), await host.session('far')];
    expect(await Promise.all(sessions.map(({ agentSocket }) => signerAt(agentSocket)))).toEqual([null, null]);
    expect(sessions[1].attached).toMatchObject([{ transport: 'ssh' }]);
  });

  test('do not resize a session by looking; typing does, and full screen is an ordinary attach', async ({ world }) => {
    const driver = await world.attach(['-s', 'busy'], { cols: 100, rows: 30 });
    await marked(world, 'idle');
    const term = wall(world);
    await term.screen.waitFor(/busy[\s\S]*idle-42/);
    term.send(`${PREFIX}2${PREFIX}1`);
    term.resize(181, 24);
    await term.screen.waitFor(/^.{90}│/m);
    expect(await world.session('busy')).toMatchObject({ cols: 100, rows: 30, clients: 2 });
    await driver.detach();
    expect(await term.ok('stty size')).toBe('22 90');
    term.chord('w');
    expect(await term.ok('stty size')).toBe('24 181');
    await term.screen.waitUntil(() => term.screen.xterm.buffer.active.type === 'normal');
    expect(await world.session('busy')).toMatchObject({ clients: 1 });
  });

  test('say when they ring, offer keys, and have ended', async ({ world }) => {
    const { env } = await Agent.start(world, 'alice');
    await (await world.attach(['-s', 'other'])).detach();
    const tell = (line) => world.ok(['muxa', 'send', '-s', 'other', '--enter', line]);
    const term = await world.attach(['-A', '-s', 'mine'], { env, cols: 161, screen: true });
    term.chord('w');
    await term.screen.waitFor(/local#mine.*live │.*local#other.*live, no keys$/m);
    await tell(String.raw`printf '\a'`);
    await term.screen.waitFor(/local#other.*live, ● bell/);
    await tell('exit');
    await term.screen.waitFor(/local#other.*ended[\s\S]*ended/);
    await until(() => remembered(world).join() === 'local#mine');
    term.type('exit 5');
    expect(await term.exited()).toBe(5);
  });

  test('are added and dismissed without leaving, and no session is created or ended by it', async ({ world }) => {
    for (const name of 'ab') await marked(world, name);
    const term = wall(world, ['local#a']);
    await term.screen.waitFor('a-42');
    expect(term.screen.text()).not.toContain('b-42');
    term.send(`${PREFIX}alocal#b\r${PREFIX}alocal#missing\r`);
    await term.screen.waitFor(/b-42[\s\S]*x dismisses/);
    term.send(`${PREFIX}x${PREFIX}1${PREFIX}x`);
    await term.screen.waitFor(/^ 1 local#b sh +live, no keys\nb-42/);
    await term.detach();
    expect(remembered(world)).toEqual(['local#b']);
    expect((await world.status()).sessions.map(({ name }) => name)).toEqual(['a', 'b']);
  });

  test('of a whole daemon go on pages where they do not fit, even at 10 by 3', async ({ world }) => {
    for (const name of 'abc') await marked(world, name);
    const term = wall(world, ['local'], { cols: 50, rows: 8 });
    await term.screen.waitFor(/a-42.*b-42[\s\S]*page 1\/2/);
    term.chord('\x1b[6~');
    await term.screen.waitFor(/c-42[\s\S]*page 2\/2/);
    const tiny = wall(world, ['local'], { cols: 10, rows: 3 });
    await tiny.screen.waitFor(/^ 1 local#a\na-42/);
    tiny.chord('?');
    await tiny.screen.waitFor('mux: ');
    tiny.send(`q${PREFIX}[`);
    await tiny.screen.waitFor('copy');
    tiny.send(`/4\rq${PREFIX}p`);
    await tiny.screen.waitFor(/^ 3 local#c\nc-42/);
    await tiny.detach();
  });

  test('name their socket where two daemons share a host', async ({ world }) => {
    await marked(world, 'a');
    await marked(world, 'a', ['--sock', 'other']);
    await wall(world).screen.waitFor(/1 local#a \(default\) .* 2 local#a \(other\) /);
  });

  test('get what was typed before their daemon had named them', async ({ world }) => {
    await marked(world, 'a');
    const term = wall(world, ['local']);
    term.type('echo early-$((6*7))');
    await term.screen.waitFor('early-42');
  });

  test('keep a flood to themselves, and have a copy mode each', async ({ world }) => {
    for (const name of 'ab') await marked(world, name);
    const term = wall(world);
    await term.screen.waitFor('b-42');
    term.type('yes flood');
    await term.screen.waitFor(/^flood +│b-42/m);
    term.send(`${PREFIX}2${PREFIX}[?b-4\ryE`);
    const [, copied] = await term.expect(/\x1b\]52;c;(.*?)\x07/);
    expect(atob(copied)).toBe('b-42');
    expect(term.screen.text()).not.toMatch(/│.*flood/);
  });
});

test('a click focuses a tile, and the mouse and pastes reach each program as it asked', async ({ world }) => {
  const plain = await recording(world, 'plain', String.raw`\033[?1000h`);
  const modern = await recording(world, 'modern', String.raw`\033[?1002h\033[?1006h\033[?2004h`);
  const term = wall(world);
  await term.screen.waitFor(/recording.*recording/);
  const paste = `\x1b[200~one${PREFIX}d\x1b[201~`;
  const click = (x, y) => `\x1b[<0;${x};${y}M\x1b[<32;${x + 1};${y}M\x1b[<0;${x + 1};${y}m`;
  term.send(`${click(3, 5)}${paste}.${click(100, 9)}${click(84, 5)}${paste}.`);
  expect(await plain.through('.')).toBe(`\x1b[M #$\x1b[M#$$one${PREFIX}d.`);
  expect(await modern.through('.')).toBe(`${click(3, 4)}${paste}.`);
});

describe('a host', () => {
  test('that is down holds up only its own tile, and comes back by itself', async ({ world }) => {
    const host = await Host.start(world);
    await marked(world, 'far', ['--transport', 'ssh', 'box']);
    await marked(world, 'near');
    host.relay.down = true;
    const term = wall(world);
    await term.screen.waitFor(/box#far +reconnecting[\s\S]*near-42/);
    term.send(`typed blind${PREFIX}2`);
    expect(await term.ok('echo fine')).toBe('fine');
    await term.screen.waitFor('dropped what was typed at box#far');
    host.relay.down = false;
    await term.screen.waitFor('far-42');
    term.chord('1');
    expect(await term.ok('echo back')).toBe('back');
  });

  test('that asks for a passphrase asks inside its tile, and the answer is not shown', async ({ world }) => {
    const host = await Host.start(world);
    await marked(world, 'far', ['--transport', 'ssh', 'box']);
    await marked(world, 'near');
    await world.ok(['ssh-keygen', '-q', '-p', '-P', '', '-N', 'open sesame', '-f', host.loginKey.privateFile]);
    const term = wall(world);
    term.send('too soon');
    await term.screen.waitFor(/near-42[\s\S]*passphrase/);
    term.chord('2');
    expect(await term.ok('echo fine')).toBe('fine');
    term.send(`${PREFIX}1open sesame\r`);
    await term.screen.waitFor('far-42');
    expect(await term.ok('echo in')).toBe('in');
    expect(term.output).not.toContain('sesame');
  });
});

describe('the wall file', () => {
  test('has a line for each attach that was accepted, also when they come at once', async ({ world }) => {
    const names = ['a', 'b', 'c', 'd', 'e'];
    const terms = await Promise.all(names.map((name) => world.attach(['-s', name])));
    await Promise.all(terms.map((term) => term.detach()));
    const { url } = await world.listen('ws');
    expect(await world.term(['mux', '-s', 'refused', url]).exited()).toBe(255);
    expect(await world.term(['mux', '-s', 'failed', '--', 'no-such-program']).exited()).toBe(127);
    expect(remembered(world).sort()).toEqual(names.map((name) => `local#${name}`));
  });

  test('forgets a session that has ended, and does not take a new one of its name for it', async ({ world }) => {
    for (const name of ['kept', 'gone']) await marked(world, name);
    await world.ok(['muxa', 'kill', '-s', 'gone']);
    await world.ok(['muxa', 'new', '-s', 'gone']);
    const term = wall(world);
    await term.screen.waitFor(/^ 1 local#kept sh +live, no keys\nkept-42/);
    await term.detach();
    expect(remembered(world)).toEqual(['local#kept']);
  });

  test('loses every line of a session that is dismissed', async ({ world }) => {
    world.write(FILE, 'local#a\n');
    for (const name of 'ab') await marked(world, name);
    const term = wall(world);
    await term.screen.waitFor(/2 local#b.*live, no keys\na-42.*b-42/);
    term.chord('x');
    await term.detach();
    expect(remembered(world)).toEqual(['local#b']);
  });

  test('never starts a daemon', async ({ world }) => {
    world.write(FILE, 'local#old\n');
    const term = wall(world);
    expect(await term.exited()).toBe(0);
    expect(term.output).toContain('the wall is empty');
    expect([existsSync(world.socket), remembered(world)]).toEqual([false, []]);
  });

  test('that is not UTF-8 is named and left alone, and attaching still works', async ({ world }) => {
    const saved = Buffer.from('mux-wall 1\n# Büro\n', 'latin1');
    const path = world.write(FILE, saved);
    await marked(world, 'a');
    const term = wall(world);
    expect(await term.exited()).toBe(255);
    expect(term.output.trim()).toBe(`mux: ${path}:2: this line is not UTF-8; save the file as UTF-8`);
    expect(readFileSync(path)).toEqual(saved);
    world.write(FILE, 'mux-wall 1\n# Büro\n');
    await marked(world, 'b');
    expect(wallFile(world)).toMatch(/^mux-wall 1\n# Büro\nlocal#b id=/);
  });

  test('may be edited by hand; a damaged line is named and kept, and the other tiles open', async ({ world }) => {
    await marked(world, 'a');
    world.write(FILE, '\ufeffmux-wall 1\r\n\r\nnot a tile\r\nlocal#a\r\n');
    await wall(world).screen.waitFor(/a-42[\s\S]*line 3 of \S+ is damaged/);
    await marked(world, 'b');
    expect(wallFile(world)).toMatch(/^mux-wall 1\n\nnot a tile\nlocal#a\nlocal#b id=/);
  });

  test('of a later format is left alone, and attaching still works', async ({ world }) => {
    world.write(FILE, 'mux-wall 2\n');
    await marked(world, 'a');
    const term = wall(world);
    expect(await term.exited()).toBe(255);
    expect(term.output).toMatch(/^mux: .*newer mux/);
    expect(wallFile(world)).toBe('mux-wall 2\n');
  });
});

test('-A is wrong usage, and the line says why', async ({ world }) => {
  expect(await world.run(['mux', 'wall', '-A'])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/your keys/),
  });
});

test('rows that a smaller tile pushes out reach the scrollback, once', async ({ world }) => {
  const term = await world.attach([], { cols: 80, rows: 24, screen: true });
  await term.ok('seq -f row-%g- 70 >/dev/tty');
  term.chord('w');
  await term.expect('mux wall');
  await term.ok('seq -f row-%g- 71 120 >/dev/tty');
  expect((await world.session()).rows).toBeLessThan(24);
  term.chord('w');
  await until(async () => (await world.session()).rows === 24, 'the session to fill the screen again');
  await term.ok('true');
  await term.screen.settled();
  const everything = [...term.screen.scrollback(), ...term.screen.lines()].join('\n');
  const rows = [...everything.matchAll(/row-(\d+)-/g)].map(([, row]) => Number(row));
  expect(rows).toEqual(Array.from({ length: 120 }, (_, index) => index + 1));
});
