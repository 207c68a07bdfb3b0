// Scrolling, searching and copying in the page, while the size changes and output arrives.
import { expect } from 'vitest';
import { PROMPT, until } from '../rig';
import { WebHub } from '../rig/browser/browser';
import { PHONE, startSessions, test } from '../rig/browser/browser-fixture';

/** Prints 300 numbered lines, which wrap on a narrow screen. */
const LINES = `seq -f 'n%g. ${'日本語 '.repeat(7)}end' 300`;

async function withLines(world, visit, options = {}) {
  await startSessions(world, 'one');
  const tab = await visit((await WebHub.start(world)).url, options);
  await tab.work('one');
  await tab.type(LINES);
  await tab.expect('n300.');
  return tab;
}

async function resize(tab, world, width, height) {
  const before = await world.session();
  await tab.page.setViewportSize({ width, height });
  const { rows } = await until(async () => {
    const now = await world.session();
    return (now.rows !== before.rows || now.cols !== before.cols) && now;
  });
  await until(async () => (await tab.screen()).split('\n').length === rows);
}

const firstNumber = async (tab) => Number(/n(\d+)\./.exec(await tab.screen())?.[1]);
const counted = (tab, text) => tab.page.locator('#search-count').getByText(text).waitFor();

test('on a phone, a swipe glides, and the keyboard and a rotation keep the place and a match in view', async ({
  world,
  visit,
}) => {
  const tab = await withLines(world, visit, PHONE);
  const finger = await tab.page.context().newCDPSession(tab.page);
  /** Moves 200 px, which is about seven lines, in 40 ms. */
  const swipe = async ({ restMs }) => {
    const now = Date.now();
    const touch = (type, ms, ...heights) =>
      finger.send('Input.dispatchTouchEvent', {
        type,
        timestamp: (now + ms) / 1000,
        touchPoints: heights.map((y) => ({ x: 50, y })),
      });
    await touch('touchStart', 0, 100);
    for (const step of [1, 2]) await touch('touchMove', step * 20, 100 + step * 100);
    await touch('touchEnd', 45 + restMs);
  };
  const atBottom = await firstNumber(tab);
  await swipe({ restMs: 0 });
  await until(async () => (await firstNumber(tab)) < atBottom - 25, 'the glide');
  await swipe({ restMs: 500 });
  await tab.page.evaluate('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))');

  // The top row may be the second of its line.
  const top = await firstNumber(tab);
  for (const [width, height] of [
    [320, 300],
    [600, 320],
  ]) {
    await resize(tab, world, width, height);
    expect([top - 1, top]).toContain(await firstNumber(tab));
    expect(await tab.isInSight(`n${top}.`)).toBe(true);
  }

  await resize(tab, world, 320, 600);
  await tab.button('Search').tap();
  await tab.page.keyboard.insertText('n150.');
  await counted(tab, '1 of 1');
  await resize(tab, world, 320, 300);
  await until(() => tab.isInSight('n150.'), 'the match to be in sight');
});

test("the selection, the place and the search outlast the window's size and another client's", async ({
  world,
  visit,
}) => {
  const tab = await withLines(world, visit);
  await tab.chord('[');
  await tab.page.keyboard.insertText('0. 日');
  for (let step = 0; step < 10; step++) await tab.page.keyboard.press('Enter');
  await counted(tab, '20 of 30');
  await tab.expect('n200.');
  await resize(tab, world, 900, 500);
  await tab.page.keyboard.press('Enter');
  await counted(tab, '19 of 30');

  await tab.expect('n190.');
  const top = await firstNumber(tab);
  await tab.drag(`n${top + 2}.`, 1, 600);
  const selected = await tab.copy();
  expect(selected).toMatch(/^n\d+\. .* end$/);
  const expectPlace = async () => {
    await until(async () => (await firstNumber(tab)) === top, `line ${top} at the top`);
    expect(await tab.copy()).toBe(selected);
    await counted(tab, '30 found');
  };
  await resize(tab, world, 380, 400);
  await expectPlace();
  await resize(tab, world, 1100, 640);
  await expectPlace();
  const term = await world.attach(['-s', 'one'], { cols: 31, rows: 15 });
  await tab.banner('31×15');
  await tab.expect(/^n\d+\..{15,24}\n.*end$/m);
  await expectPlace();
  await term.detach();
  await tab.page.locator('#banner').waitFor({ state: 'hidden' });
  await expectPlace();
});

test('while output arrives, the count goes on and a drag selects; and a cleared screen is found', async ({
  world,
  visit,
}) => {
  await startSessions(world, 'one');
  const tab = await visit((await WebHub.start(world)).url);
  const count = async () => Number(/(\d+)( found)?$/.exec(await tab.page.locator('#search-count').textContent())?.[1]);
  await tab.work('one');
  await tab.type(`clear; printf '   %s-line\\n' first; while printf z; do sleep 0.03; done`);
  await tab.expect('first-line');
  expect(await tab.copy()).toMatch(/^ {3}first-line\n/);
  await tab.chord('[');
  await tab.page.keyboard.type('z');
  const before = await until(count);
  await until(async () => (await count()) > before, 'the count to rise');
  const { x, y } = await tab.rowBox('first-line');
  await tab.page.mouse.move(x + 1, y + 8);
  await tab.page.mouse.down();
  const atPress = await until(count);
  await until(async () => (await count()) !== atPress, 'the count to change during the drag');
  await tab.page.mouse.move(x + 300, y + 8);
  await tab.page.mouse.up();
  expect(await tab.copy()).toBe('   first-line');

  await tab.page.keyboard.press('Control+c');
  await tab.expect(PROMPT);
  // The second and third are what Ctrl-L sends, under TERM=xterm and TERM=tmux.
  const clears = ['\x1b[99S', '\x1b[H\x1b[2J', '\x1b[H\x1b[J'].map((clear) => `\x1b[H\n\nkept\n\na\nb\n${clear}`);
  await tab.type(`cat ${world.write('clears', `${clears.join('')}over\n`)}`);
  await tab.expect(/^over/);
  await tab.chord('[');
  await tab.page.keyboard.type('kept');
  await counted(tab, '3 of 3');
});
