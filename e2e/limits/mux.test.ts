// Both sides of each limit under "mux" in docs/limits.md.
import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { ENTRIES_MAX } from '../../client/core/wall/file';
import { LINE_MAX } from '../../client/mux/line-editor';
import { NOTICES_MAX } from '../../client/mux/notices';
import { FILE_MAX } from '../../machine/yaml';
import { INPUT_GAP_MS } from '../../protocol/limits';
import { failure, muxa } from '../muxa/muxa';
import { FakeDaemon, failureOf, Host, PROMPT, TestClock, until } from '../rig';
import { justUnder, range } from '../rig/edges';
import { test } from '../rig/fixture';
import { shellGate } from '../rig/gate';

test('the wall file takes sessions up to the limit, and then the oldest goes', async ({ world }) => {
  const earlier = range(ENTRIES_MAX - 1).map((at) => `local#old${at}`);
  const file = world.write('.local/state/mux/wall', `mux-wall 1\n${earlier.join('\n')}\n`);
  const afterAttach = async (name) => {
    await (await world.attach(['-s', name])).detach();
    return readFileSync(file, 'utf8').match(/^local#\w+/gm);
  };
  expect(await afterAttach('last')).toEqual([...earlier, 'local#last']);
  expect(await afterAttach('extra')).toEqual([...earlier.slice(1), 'local#last', 'local#extra']);
});

test('a typed password is taken up to the limit, and the rest is ignored', async ({ world }) => {
  const answer = world.path('answer');
  const ssh = `#!/bin/sh\n[ "$1" = -G ] && exit\n"$SSH_ASKPASS" Password: >${answer}.part; mv ${answer}.part ${answer}\n`;
  const env = { MUX_SSH: world.write('asking-ssh', ssh, 0o755) };
  const term = world.term(['mux', 'wall', 'box#work'], { env, screen: true });
  await term.screen.waitFor('Password:');
  const longest = `${'x'.repeat(LINE_MAX - 1)}y`;
  term.type(`${longest}z`);
  await until(() => existsSync(answer));
  expect(readFileSync(answer, 'utf8').trim()).toBe(longest);
});

test.for([
  ['just in time delivers the keys typed meanwhile', justUnder(INPUT_GAP_MS), true],
  ['too late drops the keys typed meanwhile, with a notice', INPUT_GAP_MS + 1, false],
])("a tile's first dial that ends %s", async ([, ms, delivered], { world }) => {
  const [clock, gate] = [await TestClock.start(world), shellGate(world)];
  const host = await Host.start(world, { preamble: gate.command });
  await host.ok(['muxa', 'new', '-s', 'work', '--cwd', host.home]);
  const term = world.term(['mux', 'wall', 'box#work'], { screen: true, cols: 120 });
  await Promise.all([gate.reached(), term.screen.waitFor('box#work')]);
  // The help opens once the keys before it have been read.
  term.type('touch early');
  term.chord('?');
  await term.screen.waitFor('any other key closes');
  term.send('q');
  await clock.jump(ms);
  gate.open();

  await term.screen.waitFor(delivered ? PROMPT : 'dropped what was typed');
  term.type('touch late');
  await until(() => existsSync(`${host.home}/late`));
  expect(existsSync(`${host.home}/early`)).toBe(delivered);
});

test('of one waiting notice too many, the oldest goes', async ({ world }) => {
  const daemon = await FakeDaemon.start(world);
  const term = world.term(['mux', '--sock', daemon.socket]);
  const { peer, id } = await daemon.attached();
  const texts = range(NOTICES_MAX + 1).map((at) => `notice ${at}`);
  peer.link.batch(() => {
    for (const text of texts) peer.link.send('notice', id, { text });
    peer.link.send('exit', id, { status: 0 });
  });
  // Notices that nobody has had the time to read are printed at the exit.
  expect((await failureOf(term)).said.match(/notice \d+/g)).toEqual(texts.slice(1));
});

/** A comment makes it this long. */
const padded = (yaml, length) => `${yaml}\n#`.padEnd(length, 'é');

test('a settings file is read up to the limit, and one character more is wrong usage', async ({ world }) => {
  const settings = (length) => world.writeSettings(padded('prefix: C-a', length));
  settings(FILE_MAX);
  const term = await world.attach();
  term.send('\x01d');
  expect(await term.exited()).toBe(0);

  settings(FILE_MAX + 1);
  expect(await failureOf(world.term(['mux']))).toEqual({
    status: 2,
    said: expect.stringContaining(`more than ${FILE_MAX} characters`),
  });
});

test('a roster is read up to the limit, and one character more is `bad_roster`', async ({ world }) => {
  const roster = (length) => world.write('roster.yaml', padded('name: team\nsessions:\n  - name: job', length));
  expect(await failure(world, ['up', roster(FILE_MAX + 1)])).toMatchObject({
    code: 'bad_roster',
    message: expect.stringContaining(`more than ${FILE_MAX} characters`),
  });
  expect((await muxa(world, 'up', roster(FILE_MAX))).sessions).toMatchObject([{ name: 'job' }]);
});
