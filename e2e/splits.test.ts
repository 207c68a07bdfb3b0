// Making and changing splits, and finding them again.
import { mkdirSync } from 'node:fs';
import { expect } from 'vitest';
import { muxa } from './muxa/muxa';
import { Agent, crashDaemon, Host, PREFIX, signerAt, until } from './rig';
import { test } from './rig/fixture';
import { focusOf, mouse, SPLIT_SIZE, sized, withSplits } from './rig/tiles';

const THREE = 'main 50x19, 0 50x9, 1 50x9';
const WHOLE = { ...SPLIT_SIZE, screen: true };

test('a new tile has the folder and the offer of the one that was split, and each session has its size', async ({
  world,
}) => {
  const agent = await Agent.start(world, 'alice');
  mkdirSync(world.path('project'));
  const term = await withSplits(world, '', ['-A'], { env: agent.env });
  await term.ok('cd project');
  term.send(`${PREFIX}%${PREFIX}"`);
  expect(await term.ok('pwd')).toBe(world.path('project'));
  await sized(world, THREE);
  const signers = async () => Promise.all((await world.status()).sessions.map((each) => signerAt(each.agentSocket)));
  expect(await signers()).toEqual(['alice', 'alice', 'alice']);
  term.chord('A');
  await until(async () => !(await signers()).includes('alice'), 'every offer to be withdrawn');
});

test('keys and clicks move the focus, which returns to the tile that last had it', async ({ world }) => {
  const term = await withSplits(world, '%"');
  for (const [keys, name] of [
    ['h', 'main'],
    ['l', '1'],
    ['\x1b[A', '0'],
    ['k', '0'],
  ]) {
    term.chord(keys);
    expect(await focusOf(world, term)).toBe(name);
  }
  term.send(mouse(0, 5, 5) + mouse(0, 5, 5, 'm'));
  expect(await focusOf(world, term)).toBe('main');
});

test('keys and a drag move a border, and the layout scales with the terminal', async ({ world }) => {
  const term = await withSplits(world, '%"');
  term.send(`${PREFIX}LLK`);
  await sized(world, 'main 58x19, 0 42x7, 1 42x11');
  term.send(mouse(0, 58, 5) + mouse(32, 40, 5) + mouse(32, 33, 6) + mouse(0, 33, 6, 'm'));
  await sized(world, 'main 33x19, 0 67x7, 1 67x11');
  term.resize(50, 40);
  await sized(world, 'main 16x39, 0 33x15, 1 33x23');
});

test('a terminal that is too small shows the focused tile, and refuses one more', async ({ world }) => {
  const term = await withSplits(world, '%');
  term.resize(20, 20);
  await sized(world, 'main 50x19, 0 20x20');
  term.chord('h');
  await sized(world, 'main 20x20, 0 20x20');
  term.chord('"');
  await term.screen.waitFor(/no\s+room/);
  term.resize(101, 20);
  await sized(world, 'main 50x19, 0 50x19');
});

test("a zoomed tile and the last one left have the terminal's own scrollback", async ({ world }) => {
  const term = await withSplits(world, '%');
  await sized(world, 'main 50x19, 0 50x19');
  term.chord('z');
  await sized(world, 'main 50x19, 0 101x20');
  term.type("seq -f 'zoomed %g' 50");
  await term.screen.waitUntil(() => term.screen.scrollback().includes('zoomed 1'));
  term.chord('z');
  await sized(world, 'main 50x19, 0 50x19');
  term.type('exit');
  await sized(world, 'main 101x20');
  term.type("seq -f 'last %g' 50");
  await term.screen.waitUntil(() => term.screen.scrollback().includes('last 1'));
});

test.for(['', 'z'])('when a tile ends, the focus stays in its split (after %j)', async (zoom, { world }) => {
  const term = await withSplits(world, `%c;${zoom}`);
  term.type('exit 3');
  await term.screen.waitFor('local#0 ended with status 3');
  expect(await focusOf(world, term)).toBe('main');
});

test('a swap takes the focus along, and a tile that is broken out is a place of its own', async ({ world }) => {
  const term = await withSplits(world, '%"}');
  await sized(world, 'main 50x9, 0 50x9, 1 50x19');
  term.chord('!');
  await until(async () => (await world.session('1')).split === null);
  expect(await focusOf(world, term)).toBe('1');
  term.chord('n');
  await sized(world, 'main 101x9, 0 101x9, 1 101x20');
  term.chord('n');
  expect(await focusOf(world, term)).toBe('1');
});

test('the picker gives a split one row, and finds each of its sessions', async ({ world }) => {
  const term = await withSplits(world, '%c');
  term.chord('s');
  await term.screen.waitFor(/local#main \+1 /);
  expect(term.screen.text()).not.toContain('local#0');
  term.send('\r');
  expect(await focusOf(world, term)).toBe('0');
  term.send(`${PREFIX};${PREFIX}smain\r`);
  expect(await focusOf(world, term)).toBe('main');
});

test.for([
  ['a detach', async () => {}],
  ['an upgrade', (host) => host.ok(['muxd', 'upgrade'])],
  ['a crash', (host) => crashDaemon(host)],
  ['a stop', (host) => host.ok(['muxd', 'stop'])],
])('after %s, another machine gets the whole split by one name', async ([, happen], { world }) => {
  const host = await Host.start(world);
  const term = await withSplits(world, '%"L', ['box']);
  await term.detach();
  await happen(host);
  const again = world.machine('laptop').term(['mux', '-s', '0', 'box'], { ...WHOLE, cols: 203 });
  await again.screen.waitFor(/box#main.*box#0[\s\S]*box#1/);
  await sized(host, 'main 109x19, 0 93x9, 1 93x9');
  expect(await focusOf(host, again)).toBe('0');
});

test('a change that is made while the link is down is kept, and a second client sees it', async ({ world }) => {
  const host = await Host.start(world);
  const term = await withSplits(world, '%', ['--transport', 'ssh', 'box']);
  const other = await host.attach(['-s', 'main'], WHOLE);
  await other.screen.waitFor(/#main.*#0/);
  host.relay.hold();
  host.relay.cut();
  term.chord('{');
  await term.screen.waitFor(/#0.*#main/);
  host.relay.release();
  await other.screen.waitFor(/#0.*#main/);
  term.chord('"');
  await other.screen.waitFor('#1');
});

test('a key for one session learns of no other, and a read-only client changes nothing', async ({ world }) => {
  await withSplits(world, '%');
  const [one, all] = [
    await world.listen('ws', ['--read-only', '-s', 'main']),
    await world.listen('ws', ['--read-only']),
  ];
  const watch = ({ url, env }) => world.attach(['-s', 'main', url], { ...WHOLE, env });
  const [guest, viewer] = [await watch(one), await watch(all)];
  await viewer.screen.waitFor('#0');
  viewer.chord('L');
  await viewer.screen.waitFor('a read-only client changes no split');
  guest.chord('z');
  await guest.screen.waitFor('is not in a split');
  expect(guest.output).not.toContain('#0');
  await sized(world, 'main 50x19, 0 50x19');
});

test('back on the wall, a session that was in full screen has the size of its tile', async ({ world }) => {
  await muxa(world, 'new', '-s', 'untouched');
  const term = await withSplits(world, '');
  term.send(`${PREFIX}w${PREFIX}alocal#untouched\r`);
  await sized(world, 'untouched 80x24, main 50x18');
});

test('a roster lays its sessions out, and leaves a split that was changed since', async ({ world }) => {
  const roster = world.write(
    'r.yaml',
    'name: r\nsessions: [{name: main}, {name: a}, {name: b}]\nlayouts:\n  - columns: [main, {rows: [a, b]}]\n    sizes: [2, 1]\n',
  );
  const { sessions } = await muxa(world, 'up', roster);
  expect(sessions.map(({ split }) => split)).toEqual(Array(3).fill(expect.any(String)));
  const term = await withSplits(world, '');
  await sized(world, 'main 67x19, a 33x9, b 33x9');
  term.chord('H');
  await sized(world, 'main 63x19, a 37x9, b 37x9');
  await muxa(world, 'up', roster);
  await term.ok('true');
  await sized(world, 'main 63x19, a 37x9, b 37x9');
});
