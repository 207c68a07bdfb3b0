// Making and changing splits, and finding them again.
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { readText } from '../../machine/files';
import { muxa } from '../muxa/muxa';
import { Agent, crashDaemon, cutPower, Host, PREFIX, signerAt, until } from '../rig';
import { test } from '../rig/fixture';
import { savedFiles } from '../rig/saves';
import { focusOf, mouse, SPLIT_SIZE, sized, withSplits } from '../rig/terminal/tiles';

const THREE = 'main 50x19, 1.2 50x9, 1.3 50x9';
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
    ['l', 'main/1.3'],
    ['\x1b[A', 'main/1.2'],
    ['k', 'main/1.2'],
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
  await sized(world, 'main 58x19, 1.2 42x7, 1.3 42x11');
  term.send(mouse(0, 58, 5) + mouse(32, 40, 5) + mouse(32, 33, 6) + mouse(0, 33, 6, 'm'));
  await sized(world, 'main 33x19, 1.2 67x7, 1.3 67x11');
  term.resize(50, 40);
  await sized(world, 'main 16x39, 1.2 33x15, 1.3 33x23');
});

test('a terminal that is too small shows the focused tile, and refuses one more', async ({ world }) => {
  const term = await withSplits(world, '%');
  term.resize(20, 20);
  await sized(world, 'main 50x19, 1.2 20x20');
  term.chord('h');
  await sized(world, 'main 20x20, 1.2 20x20');
  term.chord('"');
  await term.screen.waitFor(/no\s+room/);
  term.resize(101, 20);
  await sized(world, 'main 50x19, 1.2 50x19');
});

test("a zoomed tile and the last one left have the terminal's own scrollback", async ({ world }) => {
  const term = await withSplits(world, '%');
  await sized(world, 'main 50x19, 1.2 50x19');
  term.chord('z');
  await sized(world, 'main 50x19, 1.2 101x20');
  term.type("seq -f 'zoomed %g' 50");
  await term.screen.waitUntil(() => term.screen.scrollback().includes('zoomed 1'));
  term.chord('z');
  await sized(world, 'main 50x19, 1.2 50x19');
  term.type('exit');
  await sized(world, 'main 101x20');
  term.type("seq -f 'last %g' 50");
  await term.screen.waitUntil(() => term.screen.scrollback().includes('last 1'));
});

test.for(['', 'z'])('when a tile ends, the focus stays in its split (after %j)', async (zoom, { world }) => {
  const term = await withSplits(world, `%c;${zoom}`);
  term.type('exit 3');
  await term.screen.waitFor('local#main/1.2 ended with status 3');
  expect(await focusOf(world, term)).toBe('main');
});

test('a swap takes the focus along, and a tile that is broken out is a place of its own', async ({ world }) => {
  const term = await withSplits(world, '%"}');
  await sized(world, 'main 50x9, 1.2 50x9, 1.3 50x19');
  term.chord('!');
  await until(async () => (await world.session('main/1.3')).split === null);
  expect(await focusOf(world, term)).toBe('main/1.3');
  term.chord('n');
  await sized(world, 'main 101x9, 1.2 101x9, 1.3 101x20');
  term.chord('n');
  expect(await focusOf(world, term)).toBe('main/1.3');
});

test('the picker gives a split one row, and finds each of its sessions', async ({ world }) => {
  const term = await withSplits(world, '%c');
  term.chord('s');
  await term.screen.waitFor(/local#main(\/1\.2)? \+1 /);
  expect(term.screen.text().match(/ \+1 /g)).toHaveLength(1);
  term.send('\r');
  expect(await focusOf(world, term)).toBe('main/1.2');
  term.send(`${PREFIX};${PREFIX}s1.2\r`);
  expect(await focusOf(world, term)).toBe('main/1.2');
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
  const again = world.machine('laptop').term(['mux', '-s', 'main/1.2', 'box'], { ...WHOLE, cols: 203 });
  await again.screen.waitFor(/box#main .*box#main\/1\.2[\s\S]*box#main\/1\.3/);
  await sized(host, 'main 109x19, 1.2 93x9, 1.3 93x9');
  expect(await focusOf(host, again)).toBe('main/1.2');
});

test('a change that is made while the link is down is kept, and a second client sees it', async ({ world }) => {
  const host = await Host.start(world);
  const term = await withSplits(world, '%', ['--transport', 'ssh', 'box']);
  const other = await host.attach(['-s', 'main'], WHOLE);
  await other.screen.waitFor(/#main .*#main\/1\.2/);
  host.relay.hold();
  host.relay.cut();
  term.chord('{');
  await term.screen.waitFor(/#main\/1\.2.*#main /);
  host.relay.release();
  await other.screen.waitFor(/#main\/1\.2.*#main /);
  term.chord('"');
  await other.screen.waitFor('#main/1.3');
});

test('two clients that change one split at the same moment both get what they asked for', async ({ world }) => {
  const host = await Host.start(world);
  const far = await withSplits(world, '%', ['--transport', 'ssh', 'box']);
  const near = await host.attach(['-s', 'main'], WHOLE);
  await near.screen.waitFor(/#main .*#main\/1\.2/);
  host.relay.hold();
  host.relay.cut();
  far.chord('"');
  far.chord('L');
  near.chord('h');
  near.chord('"');
  await sized(host, 'main 50x9, 1.3 50x9, 1.2 50x19');
  host.relay.release();
  await sized(host, 'main 54x9, 1.3 54x9, 1.2 46x9, 1.4 46x9');
  for (const term of [near, far]) await term.screen.waitFor(/#main .*#main\/1\.2[\s\S]*#main\/1\.3.*#main\/1\.4/);
});

test('a split keeps its id through its changes and a crash', async ({ world }) => {
  const term = await withSplits(world, '%');
  const { split } = await until(async () => {
    const session = await world.session('main');
    return session.split && session;
  });
  term.chord('"');
  await sized(world, THREE);
  await term.detach();
  expect((await crashDaemon(world)).sessions).toMatchObject(Array(3).fill({ split }));
});

test('after a power cut a split is as it was left', async ({ world }) => {
  const term = await withSplits(world, '%"');
  await sized(world, THREE);
  term.chord('!');
  await sized(world, 'main 50x19, 1.2 50x9, 1.3 101x20');
  await term.detach();
  const stored = () => savedFiles(world).filter((path) => path.endsWith('.json'));
  await until(() => stored().length === 3 && readText(join(dirname(stored()[0]), 'workspaces'))?.includes('columns'));
  await until(() => !readText(join(dirname(stored()[0]), 'workspaces')).includes('rows'));
  await cutPower(world);
  await world.attach(['-s', 'main/1.2'], SPLIT_SIZE);
  await sized(world, 'main 50x19, 1.2 50x19, 1.3 101x20');
});

test('a key for one session learns of no other, and a read-only client changes nothing', async ({ world }) => {
  await withSplits(world, '%');
  const [one, all] = [
    await world.listen('ws', ['--read-only', '-s', 'main']),
    await world.listen('ws', ['--read-only']),
  ];
  const watch = ({ url, env }) => world.attach(['-s', 'main', url], { ...WHOLE, env });
  const [guest, viewer] = [await watch(one), await watch(all)];
  await viewer.screen.waitFor('#main/1.2');
  viewer.chord('L');
  await viewer.screen.waitFor('a read-only client changes no split');
  guest.chord('z');
  await guest.screen.waitFor('is not in a split');
  expect(guest.output).not.toContain('#main/1.2');
  await sized(world, 'main 50x19, 1.2 50x19');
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
