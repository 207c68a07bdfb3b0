// Selecting and searching in the page, also while a session has another client's size.
import { expect } from 'vitest';
import { until } from '../rig';
import { WebHub } from '../rig/browser/browser';
import { PHONE, startSessions, test } from '../rig/browser/browser-fixture';

const numbered = (count) => Array.from({ length: count }, (_, at) => `n${at + 1}.`);

async function withOtherClient(world, visit, size, options = {}) {
  await startSessions(world, 'one');
  const tab = await visit((await WebHub.start(world)).url, options);
  await tab.work('one');
  const ours = await world.session();
  const term = await world.attach(['-s', 'one'], size);
  await tab.banner(`${size.cols}×${size.rows}`);
  term.type('seq -f n%g. 300');
  await tab.expect('n300.');
  return { tab, term, ours };
}

test('a drag selects its own line and resizes nothing; the size comes back when the other client leaves', async ({
  world,
  visit,
}) => {
  const { tab, term, ours } = await withOtherClient(world, visit, { cols: 60, rows: 15 });
  await tab.drag('n295.', 1, 200);
  expect([await tab.copy(), await world.session()]).toMatchObject(['n295.', { cols: 60, rows: 15 }]);
  await term.detach();
  await until(async () => (await world.session()).cols === ours.cols);
  await tab.page.locator('#banner').waitFor({ state: 'hidden' });
  expect((await tab.everything()).match(/^n\d+\.$/gm)).toEqual(numbered(300));
});

test.for([
  ['smaller', { cols: 30, rows: 10 }],
  ['larger', { cols: 150, rows: 70 }],
])('on a phone, a %s session has all of its history, and no bar hides a match', async ([, size], { world, visit }) => {
  const { tab } = await withOtherClient(world, visit, size, PHONE);
  await until(() => tab.isInSight('n300.'));
  await tab.page.reload();
  await tab.expect('n300.');
  await tab.button('Search').tap();
  for (const line of ['n1.', 'n150.', 'n299.']) {
    await tab.page.getByLabel('Search the scrollback').fill(line);
    await tab.page.locator('#search-count').getByText('1 of 1').waitFor();
    await until(() => tab.isInSight(line), `${line} to be in sight`);
  }
  expect(await world.session()).toMatchObject(size);
});

test('the search bar does not resize; a match can be copied at once; and output leaves a selection alone', async ({
  world,
  visit,
}) => {
  await startSessions(world, 'one');
  const tab = await visit((await WebHub.start(world)).url);
  await tab.work('one');
  const { cols, rows } = await world.session();
  await tab.type('clear; seq -f n%g. 9; read x; echo later-$?');
  await tab.expect('n9.');
  await tab.chord('[');
  await tab.page.keyboard.type('n3.');
  expect(await tab.copy()).toBe('n3.');

  await tab.drag('n7.', 1, 200);
  await tab.page.clock.install();
  await world.ok(['muxa', 'keys', '-s', 'one', 'Enter']);
  await tab.expect('later-0');
  await tab.page.clock.runFor(1000);
  expect([await tab.copy(), await world.session()]).toMatchObject(['n7.', { cols, rows }]);
});
