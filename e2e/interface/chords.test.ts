// What each chord does in full screen.
import { describe, expect } from 'vitest';
import { Agent, PREFIX, PROMPT, signerAt, until } from '../rig';
import { test } from '../rig/fixture';
import { Recorder } from '../rig/terminal/recorder';

const names = async (world) => (await world.status()).sessions.map(({ name }) => name);
const signerOf = async (world, name) => signerAt((await world.session(name)).agentSocket);

/** Presses a chord, and gives the name of the session that the keys right behind it reach. */
async function after(world, term, key) {
  term.chord(key);
  const id = await term.variable('MUX_SESSION');
  return (await world.status()).sessions.find((session) => session.id === id)?.name;
}

async function walk(world, term, keys) {
  const visited = [];
  for (const key of keys) visited.push(await after(world, term, key));
  return visited.join(' ');
}

test('c, n, p and digits turn to windows, and keys right behind them follow', async ({ world }) => {
  const term = await world.attach();
  expect(await walk(world, term, 'ccnnppp139')).toBe('0/2 0/3 0 0/2 0 0/3 0/2 0 0/3 0/3');
  await term.detach();
  expect(term.output).toContain('[detached from 0/3]');
});

test('n and p go on to other workspaces, from one that has a single window', async ({ world }) => {
  for (const name of 'abc') await (await world.attach(['-s', name])).detach();
  expect(await walk(world, await world.attach(['-s', 'b']), 'nnn')).toBe('c a b');
  expect(await walk(world, await world.attach(['-s', 'b']), 'ppp')).toBe('a c b');
});

test('what is typed between c and d in one burst is not lost', async ({ world }) => {
  const term = await world.attach();
  term.send(`${PREFIX}cecho burst-$((6*7))\r${PREFIX}d`);
  expect(await term.exited()).toBe(0);
  await world.term(['mux', '-s', '0/2']).expect('burst-42');
  expect(await names(world)).toEqual(['0', '0/2']);
});

test('a switch leaves no mode of one session on in another', async ({ world }) => {
  const term = await world.attach([], { screen: true });
  const state = () => ({ ...term.screen.xterm.modes, buffer: term.screen.xterm.buffer.active.type });
  await term.screen.waitFor(PROMPT);
  const calm = state();
  term.type(String.raw`printf '\033[?1049h\033[?1002h\033[?2004h\033[?1h\033=\033[4h\033[?7l\033(0lqk\033(B'`);
  await term.screen.waitFor('┌─┐');
  const wild = state();
  term.chord('c');
  await term.screen.waitUntil(() => term.screen.text() === PROMPT);
  expect(state()).toEqual(calm);
  term.chord('p');
  await term.screen.waitFor('┌─┐');
  expect(state()).toEqual(wild);
  expect(wild).not.toEqual(calm);
});

test("when a session ends another takes its place, and the last one's status is the client's", async ({ world }) => {
  const term = await world.attach([], { screen: true });
  await after(world, term, 'c');
  term.type('exit 3');
  await term.screen.waitFor('local#0/2 ended with status 3');
  term.type('exit 4');
  expect(await term.exited()).toBe(4);
});

test('the prefix twice sends it once, and the settings can name another', async ({ world }) => {
  world.writeSettings('prefix: C-a\n');
  const recorder = new Recorder(world);
  const term = world.term(['mux', '--', ...recorder.argv]);
  await term.expect('recording');
  term.send(`${PREFIX}d\x01\x01d.`);
  expect(await recorder.through('.')).toBe(`${PREFIX}d\x01d.`);
  term.send('\x01d');
  expect(await term.exited()).toBe(0);
});

describe('keys are offered', () => {
  test('to a sibling made by chord, and still to a session that is out of sight', async ({ world }) => {
    const { env } = await Agent.start(world, 'alice');
    await after(world, await world.attach(['-A'], { env }), 'c');
    await after(world, await world.attach(['-s', 'plain'], { env }), 'c');
    const signers = await Promise.all((await names(world)).map((name) => signerOf(world, name)));
    expect(signers).toEqual(['alice', 'alice', null, null]);
  });

  test('without -A once A says so, and no longer after the next', async ({ world }) => {
    const { env } = await Agent.start(world, 'alice');
    await (await world.attach(['-s', 'other'])).detach();
    const term = await world.attach(['-s', 'mine'], { env });
    expect(await after(world, term, 'n')).toBe('other');
    expect(await signerOf(world, 'other')).toBeNull();
    await after(world, term, 'A');
    expect(await signerOf(world, 'other')).toBe('alice');
    await after(world, term, 'A');
    expect(await signerOf(world, 'other')).toBeNull();
  });

  test('by a default in the settings, unless -a says no', async ({ world }) => {
    world.writeSettings('hosts:\n  local:\n    agent: true\n');
    const { env } = await Agent.start(world, 'alice');
    await world.attach(['-s', 'yes'], { env });
    await world.attach(['-a', '-s', 'no'], { env });
    expect([await signerOf(world, 'yes'), await signerOf(world, 'no')]).toEqual(['alice', null]);
  });
});

test('help shows the chords, the session, the host, the link and who signs, until a key', async ({ world }) => {
  const { env } = await Agent.start(world, 'alice');
  const term = await world.attach(['-A', '-s', 'work'], { env, screen: true });
  term.chord('?');
  await term.screen.waitFor(/d +detach[\s\S]*session +work\n host +local.*\n link +unix.*\n agent +\S+@\S+ signs/);
  term.send('q');
  await term.screen.waitUntil(() => term.screen.text() === PROMPT);
  expect(term.screen.scrollback().join('')).toBe('');
});

describe('copy mode', () => {
  test('searches history that has scrolled away, and copies by OSC 52', async ({ world }) => {
    const term = await world.attach([], { screen: true });
    term.type('seq -f "row %g here" 500');
    await term.screen.waitFor('row 500');
    term.send(`${PREFIX}[?row 42 \r`);
    await term.screen.waitFor(/row 41 here\nrow 42 here/);
    term.send('Vjy');
    const [, copied] = await term.expect(/\x1b\]52;c;(.*?)\x07/);
    expect(atob(copied)).toBe('row 42 here\nrow 43 here\n');
    await term.screen.waitFor(`row 500 here\n${PROMPT}`);
  });

  test('leaves the keys behind its last one to the session', async ({ world }) => {
    const term = await world.attach();
    term.type(`${PREFIX}[kqecho after-$((6*7))`);
    await term.expect('after-42');
  });

  test("opens at the session's cursor", async ({ world }) => {
    const term = await world.attach();
    term.type(String.raw`seq 100; printf '\033[H\033[Jtop-%s\n' 42`);
    await term.expect('top-42');
    term.send(`${PREFIX}[kyy`);
    const [, copied] = await term.expect(/\x1b\]52;c;(.*?)\x07/);
    expect(atob(copied)).toBe('top-42\n');
  });

  test('holds its place while output arrives, and loses none of it', async ({ world }) => {
    const other = await world.attach();
    const term = await world.attach([], { screen: true });
    term.chord('[');
    await term.screen.waitFor('q leave');
    other.type('seq 100');
    await other.expect('\n100\r');
    await term.screen.waitFor('G shows new output');
    expect(term.screen.text()).not.toContain('100');
    term.send('G');
    await term.screen.waitFor(/^100$/m);
    term.send('q');
    await until(() => term.screen.scrollback().includes('1'), 'the lines to reach the scrollback');
    await term.screen.settled();
    expect([...term.screen.scrollback(), ...term.screen.lines()].filter((line) => /^\d+$/.test(line))).toHaveLength(
      100,
    );
  });
});
