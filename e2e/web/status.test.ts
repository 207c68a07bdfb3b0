// What the page says of its hub, its hosts and their sessions.
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { expect } from 'vitest';
import { HUB_SILENT_MS } from '../../client/web/limits';
import { Host, PROMPT, until } from '../rig';
import { WebHub } from '../rig/browser/browser';
import { outputOf, PHONE, startSessions, test } from '../rig/browser/browser-fixture';

test('on a phone, the wall names a host that cannot be reached, and the list the link that it has moved to', async ({
  world,
  visit,
}) => {
  const box = await Host.start(world);
  await startSessions(box, 'far');
  box.relay.down = true;
  const tab = await visit((await WebHub.start(world, ['box'])).url, PHONE);
  await tab.page
    .getByRole('region', { name: 'Wall' })
    .getByText(/cannot reach box/)
    .waitFor();
  expect(await tab.page.getByText('No sessions yet').isVisible()).toBe(false);
  box.relay.down = false;
  await tab.button('Hosts and sessions').tap();
  await tab.page.getByRole('navigation').getByText('wss', { exact: true }).waitFor();
});

test('a hub that stopped leaves no list, and one that was killed is said not to answer', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const [stopped, killed] = [await WebHub.start(world), await WebHub.start(world)];
  const tab = await visit(stopped.url, { movableClock: true });
  await tab.entry('one').waitFor();
  stopped.process.kill('SIGINT');
  await tab.page.getByRole('navigation').waitFor({ state: 'hidden' });

  await tab.page.goto(killed.url);
  await tab.entry('one').waitFor();
  killed.process.kill('SIGKILL');
  await tab.banner('Reconnecting to muxweb');
  await tab.page.clock.fastForward(HUB_SILENT_MS);
  await tab.banner('muxweb does not answer');
});

test('going back to a host that is no longer shown, or to a session that is gone, names it', async ({
  world,
  visit,
}) => {
  await startSessions(world, 'one', 'two');
  const { url, env } = await world.listen('ws');
  const first = await WebHub.start(world, [url], { env });
  const tab = await visit(first.url);
  await tab.work('one');
  await tab.chord('w');
  first.process.kill('SIGINT');
  await once(first.process, 'exit');
  await tab.page.goto((await WebHub.start(world, ['--port', `${first.port}`])).url);
  await tab.entry('two').waitFor();
  await tab.page.evaluate('history.go(-2)');
  await tab.page.getByText(`This muxweb does not show ${url}`).waitFor();

  await tab.work('two');
  await tab.chord('w');
  await world.ok(['muxa', 'kill', '-s', 'two']);
  await tab.page.goBack();
  await tab.banner('The session two has ended');
  expect(await tab.heading('two').count()).toBe(1);
});

test('a name that is taken keeps the dialog and its text, and a session can be renamed', async ({ world, visit }) => {
  const long = 'a-name-that-is-far-too-long-for-the-list-of-sessions-to-show';
  await startSessions(world, 'one', 'two');
  const tab = await visit((await WebHub.start(world)).url);
  await tab.tile('two').waitFor();
  await tab.button('New session').click();
  await tab.type('one');
  await tab.page.getByRole('dialog').getByText('There is a session named one').waitFor();
  expect(await tab.page.getByLabel('Name', { exact: true }).inputValue()).toBe('one');
  await tab.button('Cancel').click();

  await tab.work('one');
  await tab.chord(',');
  await tab.type(long);
  await tab.heading(long).waitFor();
  expect(await tab.entry(long).getAttribute('title')).toContain(long);
  expect((await world.status()).sessions.map(({ name }) => name)).toContain(long);
});

test('a double click on End ends one session, and opens no other', async ({ world, visit }) => {
  await startSessions(world, 'one', 'two', 'three', 'four');
  // One column of tiles, so that there is one under the dialog's button.
  const tab = await visit((await WebHub.start(world)).url, { viewport: { width: 600, height: 1000 } });
  await tab.button('End one').click();
  await tab.button('End').dblclick();
  await tab.entry('one').waitFor({ state: 'detached' });
  expect(await tab.heading('Wall').count()).toBe(1);
});

test('the list has each folder and program, and the filter finds a session by them', async ({ world, visit }) => {
  await startSessions(world, 'one', 'two');
  mkdirSync(world.path('orchard'));
  const tab = await visit((await WebHub.start(world)).url);
  await tab.work('one');
  await world.ok(['muxa', 'send', '-s', 'two', 'cd orchard; cat\r']);
  await tab.entry('two').getByText('cat · orchard').waitFor();
  await tab.chord('s');
  await tab.page.keyboard.type('ORCH cat');
  await tab.entry('one').waitFor({ state: 'detached' });
  await tab.page.keyboard.press('Enter');
  await tab.heading('two').waitFor();
  await tab.entry('one').waitFor();
});

test('attention shows in the list, on the tile and in the title, notifies if that is allowed, and ends with a look', async ({
  world,
  visit,
}) => {
  await startSessions(world, 'one', 'two');
  const script = `window.notified = [];
    window.Notification = Object.assign(function (_, { body }) { notified.push(body); },
      { permission: 'granted', requestPermission: async () => 'granted' });
    document.hasFocus = () => false;`;
  const tab = await visit((await WebHub.start(world)).url, { script });
  const raise = async (text) => {
    await world.ok(['muxa', 'run', '-s', 'two', `muxa notify ${text}`]);
    for (const shown of [tab.entry('two'), tab.tile('two')]) await shown.locator('.note').getByText(text).waitFor();
  };
  await tab.tile('two').waitFor();
  await raise('unasked');
  await tab.button('Notifications: Off').click();
  await tab.button('Notifications: On').waitFor();
  await raise('built');
  expect([await tab.page.title(), await tab.page.evaluate('notified')]).toEqual(['(1) mux', ['local#two: built']]);
  await tab.page.evaluate('delete document.hasFocus');
  await tab.work('one');
  await tab.chord('u');
  await until(async () => (await tab.page.title()) === 'two · mux');
});

test.for(['local', 'box'])(
  'an ended session on %s shows its output with no daemon running, and restarts',
  async (target, { world, visit }) => {
    const machine = target === 'box' ? await Host.start(world) : world;
    await machine.ok(['muxa', 'new', '-s', 'job', '--', 'sh', '-c', 'seq -f row-%g. 100; exit 3']);
    await until(async () => (await machine.run(['muxd', 'status'])).status === 1, 'the daemon to leave');
    const tab = await visit((await WebHub.start(world, [target])).url);
    await tab.entry('job').click();
    await tab.banner('The session ended with status 3');
    await tab.expect('row-100.');
    expect((await tab.everything()).match(/^row-/gm)).toHaveLength(100);

    await tab.button('Restart').click();
    await tab.expect(PROMPT);
    expect(await outputOf(tab, machine, 'echo $MUX_SESSION')).toBe((await machine.session('job')).id);
    await tab.type('exit 4');
    await tab.banner('status 4');
  },
);

test('an ended session that is restarted elsewhere offers no restart', async ({ world, visit }) => {
  await world.ok(['muxa', 'new', '-s', 'job', '--', 'sh', '-c', 'exit 3']);
  const tab = await visit((await WebHub.start(world)).url);
  await tab.entry('job').and(tab.page.locator('.ended')).click();
  await tab.button('Restart').waitFor();
  await world.attach(['-s', 'job']);
  await tab.banner('The session job has been restarted or erased');
});

test('an ended session can be erased', async ({ world, visit }) => {
  await world.ok(['muxa', 'new', '-s', 'job', '--', 'sh', '-c', 'exit 3']);
  const tab = await visit((await WebHub.start(world)).url);
  await tab.entry('job').and(tab.page.locator('.ended')).click();
  await tab.button('Erase session').click();
  await tab.button('Erase').click();
  await tab.entry('job').waitFor({ state: 'detached' });
  expect((await world.json(['muxa', 'ls', '--ended'])).ended).toEqual([]);
});
