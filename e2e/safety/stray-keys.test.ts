// What is typed for a session that has ended reaches no other session, and not the shell that started the client.
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { TYPING_PAUSE_MS } from '../../client/mux/tile';
import { muxa } from '../muxa/muxa';
import { Host, PREFIX, PROMPT, reboot, TestClock, until } from '../rig';
import { test } from '../rig/fixture';
import { focusOf, withSplits } from '../rig/terminal/tiles';

/** A client that holds the local session `home`, and has the focus in `far` on box. */
async function onTwoHosts(world) {
  const box = await Host.start(world);
  world.writeSettings('transport: ssh\n');
  const term = await world.attach(['-s', 'home'], { screen: true, cols: 200 });
  term.send(`${PREFIX}sbox#far`);
  await term.screen.waitFor('box#far');
  term.send('\r');
  expect(await term.variable('HOME')).toBe(box.home);
  return { box, term };
}

/** Types a command, and then has the client show its help, which proves that it has dealt with the command. */
async function typeStray(world, term) {
  term.type(`touch ${world.path('stray')}`);
  term.chord('?');
  await term.screen.waitFor('detach');
  term.chord('?');
}

async function expectNothingRan(world, term) {
  term.chord('x');
  expect(await term.variable('HOME')).toBe(world.home);
  expect(existsSync(world.path('stray'))).toBe(false);
}

test('when a host reboots, its session stays in view and takes the keys, until a chord moves the focus', async ({
  world,
}) => {
  const { box, term } = await onTwoHosts(world);
  await reboot(box);
  await term.screen.waitFor(/the daemon on box has died.*Enter restarts it/s);
  await typeStray(world, term);
  await expectNothingRan(world, term);
});

test('after `exit` the focus does not move to another host either', async ({ world }) => {
  const { term } = await onTwoHosts(world);
  term.type('exit');
  await term.screen.waitFor('box#far ended');
  await typeStray(world, term);
  await expectNothingRan(world, term);
});

test('after `exit` the focus goes on to a session of the same host', async ({ world }) => {
  const term = await withSplits(world, 'c');
  term.type('exit');
  await term.screen.waitFor('local#main/2 ended');
  expect(await focusOf(world, term)).toBe('main');
});

test.for([
  ['alone', 'c', 'main/2'],
  ['in a split', '%', 'main/1.2'],
])(
  'a shell that is killed while %s stays in view, and Enter restarts it only after a pause',
  async ([, key, name], { world }) => {
    const clock = await TestClock.start(world);
    const term = await withSplits(world, key);
    process.kill((await world.session(name)).pid, 'SIGKILL');
    await term.screen.waitFor(new RegExp(`local#${name} ended with status 137.*Enter\\s+restarts\\s+it`, 's'));
    await typeStray(world, term);
    expect((await world.status()).sessions.map(({ name }) => name)).toEqual(['main']);

    await clock.advance(TYPING_PAUSE_MS);
    term.send('\r');
    await until(async () => (await world.status()).sessions.length === 2, 'the restart');
    expect(await focusOf(world, term)).toBe(name);
    await muxa(world, 'run', '-s', 'main', 'true');
    expect(existsSync(world.path('stray'))).toBe(false);
  },
);

test('the last session keeps the client until typing has paused, so that the outer shell gets nothing', async ({
  world,
}) => {
  const outer = world.term(['sh'], { screen: true });
  await outer.expect(PROMPT);
  outer.type('mux; echo "back $?"');
  await until(async () => (await world.run(['mux', 'ls'])).stdout.includes('unix'));
  await outer.ok('true');
  outer.send('half a li');
  await outer.expect('half a li');
  process.kill((await world.session()).pid, 'SIGKILL');
  await outer.expect('exits when you stop typing');
  outer.type(`ne; touch ${world.path('stray')}`);
  await outer.expect('back 137');
  await outer.ok('true');
  expect(existsSync(world.path('stray'))).toBe(false);
});
