// What the daemon knows of each session, and how `mux ls` shows it.
import { mkdirSync } from 'node:fs';
import { expect } from 'vitest';
import { LIST_ANSWER_MS } from '../../client/commands/list/list';
import { muxa, SHELLS, startShell } from '../muxa/muxa';
import { Host, TestClock, until } from '../rig';
import { test } from '../rig/fixture';

const rowOf = async (machine) => (await muxa(machine, 'ls')).sessions[0];

test.for(SHELLS)('a row follows the folder, the program and the last status of %s', async (name, { world }) => {
  const shell = await startShell(world, name);
  mkdirSync(world.path('inner'));
  await shell.run('cd inner; sh -c "exit 3"');
  await until(async () => (await rowOf(world)).state === 'idle');
  expect(await rowOf(world)).toMatchObject({ cwd: world.path('inner'), foreground: name, lastExitCode: 3 });
  await shell.send('--enter', 'env true | less');
  await until(async () => (await rowOf(world)).foreground === 'less');
  expect((await rowOf(world)).state).toBe('running');
});

test('the table fits 80 columns, whatever the names and folders', async ({ world }) => {
  const cwd = world.path('漢字'.repeat(30), 'end\x1b[31m');
  mkdirSync(cwd, { recursive: true });
  const long = 'n'.repeat(64);
  for (const name of ['short', long]) await muxa(world, 'new', '-s', name, '--cwd', cwd, '--', 'cat');
  const term = world.term(['mux', 'ls'], { screen: true });
  await term.exited();
  await term.screen.settled();
  expect(term.screen.text().split('\n')).toEqual([
    expect.stringMatching(/^SESSION +PROGRAM +STATE +USED +FOLDER$/),
    expect.stringMatching(/^short +cat +running +\d+s ago +….*漢字\/end/),
    long,
    expect.stringMatching(/^ +cat +running/),
  ]);
  expect(term.output).not.toContain('\x1b');
});

test("--json is muxa's listing", async ({ world }) => {
  await muxa(world, 'new', '-s', 'work', '--', 'cat');
  await until(async () => (await rowOf(world)).foreground === 'cat');
  expect(await world.json(['mux', 'ls', '--json'])).toEqual(await muxa(world, 'ls'));
});

test.for([
  ['in time is listed', true, /^box#far /m],
  ['too late is named', false, /^box cannot be reached: no answer/m],
])('with --all, a host that answers %s, and holds up no other', async ([, inTime, wanted], { world }) => {
  const clock = await TestClock.start(world);
  const host = await Host.start(world);
  await muxa(host, 'new', '-s', 'far');
  await muxa(world, 'new', '-s', 'near');
  world.write('.local/state/mux/wall', 'mux-wall 1\nbox#far\n');
  host.relay.hold();
  const term = world.term(['mux', 'ls', '--all']);
  await term.expect('local#near');
  if (inTime) host.relay.release();
  else await clock.jump(LIST_ANSWER_MS);
  expect(await term.exited()).toBe(0);
  expect(term.output).toMatch(wanted);
});
