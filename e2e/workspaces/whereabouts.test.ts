// Knowing where you are: the scrollback after a switch, the terminal's title, and the status line.
import { randomBytes } from 'node:crypto';
import { expect } from 'vitest';
import { SWITCH_HISTORY_ROWS } from '../../server/session/output/feed';
import { muxa } from '../muxa/muxa';
import { Agent, Host, PATIENCE_MS, PROMPT, Screen, until } from '../rig';
import { test } from '../rig/fixture';
import { sized } from '../rig/terminal/tiles';
import { start } from './workspaces';

const numbered = (word, from, to) => Array.from({ length: to - from + 1 }, (_, at) => `${word}${from + at}`);

/** The numbered lines under the last divider, and the name in that divider. */
function lastPart(text) {
  const [, name, rest = ''] = /^[\s\S]*\n── (\S+) ─+\n([\s\S]*)/.exec(`\n${text}`) ?? [];
  return { name, lines: rest.match(/^[AB]\d+$/gm) ?? [] };
}

test("after a switch, the scrollback ends with that session's own lines under its name", async ({ world }) => {
  const screen = await Screen.start(world, ['mux', '-s', 'api']);
  const shown = async () => lastPart(await screen.text({ history: true }));
  for (const [word, key] of [
    ['A', 'c'],
    ['B', 'p'],
  ]) {
    await screen.waitFor(new RegExp(`^${PROMPT}`));
    await screen.type(`seq -f ${word}%g 100`);
    await screen.waitFor(`${word}100`);
    await screen.chord(key);
  }
  await expect.poll(shown, { timeout: PATIENCE_MS }).toEqual({ name: 'local#api', lines: numbered('A', 1, 100) });
  await screen.chord('n');
  await expect.poll(shown, { timeout: PATIENCE_MS }).toEqual({ name: 'local#api/2', lines: numbered('B', 1, 100) });
});

test('a switch back draws a bounded history again, and a closed overlay draws none', async ({ world }) => {
  const count = SWITCH_HISTORY_ROWS + 500;
  const term = await world.attach(['-s', 'api']);
  term.type(`seq -f A%g ${count}`);
  await term.expect(`A${count}\r`);
  term.chord('c');
  await term.expect('── local#api/2');
  term.chord('p');
  await term.expect('── local#api ');
  const lines = (await term.readThrough(new RegExp(`A${count}\\b`))).match(/A\d+/g);
  expect(lines).toEqual(numbered('A', count - SWITCH_HISTORY_ROWS - 22, count));
  term.chord('?');
  await term.expect('any other key closes');
  term.type('qecho done-$((6*7))');
  expect(await term.readThrough('done-42')).not.toMatch(/── local|A2000/);
});

test('on a slow link, the screen comes ahead of the history', async ({ world }) => {
  const host = await Host.start(world);
  const noise = host.write('noise', randomBytes(90_000).toString('base64').replace(/.{70}/g, '$&\n'));
  await muxa(host, 'new', '-s', 'api');
  await muxa(host, 'new', '-s', 'api/log', '--', 'sh', '-c', `echo FIRST; cat ${noise}; echo; echo LAST; exec cat`);
  await muxa(host, 'wait', '-s', 'api/log', '--for', 'LAST');
  const term = await world.attach(['--transport', 'ssh', 'box#api']);
  host.relay.bytesPerSecond = 200_000;
  term.chord('n');
  expect(await term.readThrough('LAST')).not.toContain('FIRST');
  await term.expect('FIRST');
});

test("the title has the place and the count of waiting sessions, ahead of the program's own", async ({ world }) => {
  await start(world, 'api', 'api/tests', 'web');
  const screen = await Screen.start(world, ['mux', '-s', 'api/tests']);
  const titled = (title) => until(async () => (await screen.ask('#{pane_title}')) === title, `the title ${title}`);
  await titled('local#api 2:tests');
  await screen.type(String.raw`printf '\033]0;own\007'`);
  await titled('local#api 2:tests - own');
  await muxa(world, 'send', '-s', 'web', '--enter', String.raw`printf '\a'`);
  await titled('local#api 2:tests [1 waiting] - own');
  await screen.chord('u');
  await titled('local#web');
});

test('the status line has the windows, their marks, and whether keys are offered', async ({ world }) => {
  const { env } = await Agent.start(world, 'alice');
  await start(world, 'api', 'api/tests', 'api/logs');
  world.writeSettings('status: true\n');
  const term = await world.attach(['-s', 'api/tests'], { env, screen: true });
  const status = (pattern) => term.screen.waitUntil(() => pattern.test(term.screen.lines().at(-1)));
  await status(/^ local#api +1 +2:tests\* +3:logs +no keys/);
  await sized(world, 'api 80x24, api/tests 80x23, api/logs 80x24');
  await muxa(world, 'send', '-s', 'api/logs', '--enter', String.raw`printf '\a'`);
  await until(async () => (await world.session('api/logs')).attention);
  term.chord('A');
  await status(/2:tests\* +3:logs● +1 waiting +keys/);
});

test('the current window stays in a status line that is too short for all', async ({ world }) => {
  await start(world, ...[...'abcdef'].map((letter) => `api/${letter.repeat(12)}`));
  world.writeSettings('status: true\n');
  const term = await world.attach(['-s', `api/${'e'.repeat(12)}`], { screen: true, cols: 60 });
  await term.screen.waitFor(/‹ 4:d+ +5:e+\* › +no keys/);
});

test("the wall keeps a workspace's tiles together, and names a workspace that the name does not", async ({ world }) => {
  await start(world, 'api', 'web');
  await muxa(world, 'new', '-s', 'coder', '--workspace', 'api');
  const term = world.term(['mux', 'wall', 'local'], { screen: true, cols: 160 });
  await term.screen.waitFor(/1 local#api .*2 local#coder in api [\s\S]*3 local#web /);
});
