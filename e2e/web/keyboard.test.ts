// Keystrokes, inserted text and clicks in the page go where the user meant them to.
import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { ACK_DELAY_MS } from '../../server/session/clients/attachment';
import { Host, PROMPT, Relay, TestClock, until } from '../rig';
import { WebHub } from '../rig/browser/browser';
import { outputOf, PHONE, startRecorders, startSessions, test } from '../rig/browser/browser-fixture';
import { askForPasswords } from '../rig/network/password-host';

test('a click in vim puts the cursor there, while a terminal holds the size', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const tab = await visit((await WebHub.start(world)).url);
  await tab.work('one');
  const term = await world.attach(['-s', 'one'], { cols: 60, rows: 15 });
  await tab.banner('60×15');
  const file = world.write('lines', Array.from({ length: 40 }, (_, at) => `line-${at + 1}.\n`).join(''));
  term.type(`vim -u NONE -N -n -i NONE -c 'set mouse=a ttymouse=sgr' ${file}`);
  await tab.expect('line-14.');
  const { x, y, height } = await tab.rowBox('line-7.');
  await tab.page.mouse.move(x + 3, y + height / 2);
  await tab.page.mouse.down();
  expect(await tab.rowBox('line-7.')).toMatchObject({ x, y });
  await tab.page.mouse.up();
  await tab.page.keyboard.type('rX:wq\n');
  await until(() => readFileSync(file, 'utf8').includes('X'));
  expect(readFileSync(file, 'utf8').match(/.*X.*/g)).toEqual(['Xine-7.']);
});

test('a reload says what a silent link swallowed, until that is dismissed', async ({ world, visit }) => {
  const clock = await TestClock.start(world);
  await startSessions(world, 'one');
  const hub = await WebHub.start(world);
  const relay = await Relay.start(world, hub.port);
  const tab = await visit(hub.urlAt(relay.port), { movableClock: true });
  const notice = tab.page.getByText('Dropped what was typed before the reload');
  const reload = async () => {
    await tab.page.reload();
    await tab.expect('ran-0');
  };
  await tab.work('one');
  await tab.type('echo ran-$?');
  await tab.expect('ran-0');
  // The daemon confirms input after a delay. Later output reaches the page behind that confirmation.
  await clock.jump(ACK_DELAY_MS);
  await world.ok(['muxa', 'send', '-s', 'one', 'echo later-$?\r']);
  await tab.expect('later-0');
  await reload();
  expect(await notice.count()).toBe(0);

  relay.freeze();
  await tab.type('touch lost');
  // The browser would try a frozen connection again for the page itself.
  await tab.page.goto('about:blank');
  relay.cut();
  await tab.page.goBack();
  await notice.waitFor();
  await reload();
  await tab.page.clock.fastForward(60_000);
  await tab.button('Dismiss').click();
  await reload();
  expect([await notice.count(), existsSync(world.path('lost'))]).toEqual([0, false]);
});

test('"Log in" takes the keyboard at the click, and keeps a password that is typed early', async ({ world, visit }) => {
  const box = await Host.start(world);
  world.writeSettings('transport: ssh\n');
  await startSessions(box, 'far');
  const typed = await startRecorders(world, 'near');
  const tab = await visit((await WebHub.start(world, ['local', 'box'])).url);
  const logIn = tab.page.getByRole('navigation').getByRole('button', { name: 'Log in' });
  await tab.tile('far').waitFor();
  await tab.work('near');
  await askForPasswords(box, { password: 'secret' });
  box.relay.cut();
  await logIn.click();
  await tab.button('Cancel').click();
  await tab.page.getByText('logged out', { exact: true }).waitFor();

  box.relay.hold();
  await logIn.click();
  await tab.page.keyboard.type('sec');
  box.relay.release();
  await tab.page.getByLabel(/password/).waitFor();
  await tab.page.keyboard.type('ret\n');
  await tab.page.getByRole('navigation').getByText('ssh', { exact: true }).waitFor();
  await tab.page.getByRole('dialog').waitFor({ state: 'hidden' });
  await tab.page.keyboard.type('meant');
  await until(() => typed('near').endsWith('meant'));
  expect(typed('near')).toBe('meant');
});

test('after a stray click, keys reach the session; and Back closes a dialog', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const tab = await visit((await WebHub.start(world)).url);
  const { page } = tab;
  await tab.work('one');
  await world.attach(['-s', 'one'], { cols: 40, rows: 10 });
  await tab.banner('40×10');
  await page.mouse.click(1000, 600);
  expect(await outputOf(tab, world, 'echo beside')).toBe('beside');
  await tab.chord('y');
  await page.locator('.notice').click();
  expect(await outputOf(tab, world, 'echo notice')).toBe('notice');
  for (const clickCount of [1, 2]) {
    await tab.heading('one').click({ clickCount });
    expect(await outputOf(tab, world, 'echo heading')).toBe('heading');
  }

  // Text that is dragged over stays selected, and the first keystroke still arrives.
  await page.keyboard.type('echo dragged-$?');
  await tab.heading('one').dragTo(page.locator('#subheading'), { sourcePosition: { x: 1, y: 9 } });
  expect(await page.evaluate('getSelection().toString()')).toContain('one');
  await page.keyboard.press('Enter');
  await tab.expect('dragged-0');

  await tab.type('kill -KILL $$');
  await tab.button('Restart').dblclick();
  await page.locator('#banner').waitFor({ state: 'hidden' });
  await tab.expect(PROMPT);
  expect(await outputOf(tab, world, 'echo restarted')).toBe('restarted');

  await tab.button('End session').click();
  await page.goBack();
  await page.getByRole('dialog').waitFor({ state: 'hidden' });
  expect((await world.status()).sessions).toHaveLength(1);
});

test("a phone's keyboard loses and repeats nothing, with or without a screen reader", async ({ world, visit }) => {
  const typed = await startRecorders(world, 'one');
  const tab = await visit((await WebHub.start(world)).url, PHONE);
  const { keyboard } = tab.page;
  const device = await tab.page.context().newCDPSession(tab.page);
  const key229 = (type) =>
    device.send('Input.dispatchKeyEvent', { type, windowsVirtualKeyCode: 229, key: 'Unidentified' });
  /** As on Android: the key code comes first, and the edit in a later task, after any timer that the key has set. */
  const android = async (edit) => {
    await key229('rawKeyDown');
    await tab.page.evaluate('new Promise((done) => setTimeout(done))');
    await edit();
    await key229('keyUp');
  };
  let expected = '';
  const expectSent = async (text) => {
    expected += text;
    await until(
      () => typed('one') === expected,
      () => `${JSON.stringify(expected)}, not ${JSON.stringify(typed('one'))}`,
    );
  };
  const typeAll = async (letters) => {
    for (const letter of letters) await android(() => keyboard.insertText(letter));
    await android(() => tab.page.evaluate('document.execCommand("delete")'));
    await keyboard.press('Enter');
    await expectSent(`${letters}\x7f\r`);
    // A word, and a space right after it. The keyboard then corrects the word.
    await device.send('Input.imeSetComposition', { text: 'teh', selectionStart: 3, selectionEnd: 3 });
    await Promise.all([keyboard.insertText('teh'), key229('rawKeyDown'), keyboard.insertText(' '), key229('keyUp')]);
    await tab.page.locator('#terminal textarea').evaluate((field) => {
      field.dispatchEvent(new CompositionEvent('compositionstart'));
      field.value = 'the ';
      field.dispatchEvent(new CompositionEvent('compositionend', { data: 'the' }));
    });
    await expectSent('teh \x7f\x7f\x7fhe ');
    await keyboard.type('aB c');
    await keyboard.press('Backspace');
    for (const text of ['😀', 'é']) await keyboard.insertText(text);
    await expectSent('aB c\x7f😀é');
  };
  await tab.work('one');
  await typeAll('abcdefghijkl0123456789-/');
  await tab.chord('?');
  await tab.page.getByLabel('Let a screen reader').check();
  await tab.button('Close').tap();
  await typeAll('ab');
});

test('on a phone, the key row is in view, and acts on the search while that has the keyboard', async ({
  world,
  visit,
}) => {
  const typed = await startRecorders(world, 'one');
  const tab = await visit((await WebHub.start(world)).url, { ...PHONE, viewport: { width: 360, height: 640 } });
  const field = tab.page.getByLabel('Search the scrollback');
  const counted = (text) => tab.page.locator('#search-count').getByText(text).waitFor();
  await tab.work('one');
  const { x, width } = await tab.button('Paste').boundingBox();
  expect(x + width).toBeLessThanOrEqual(360);

  await tab.button('Search').tap();
  expect(await field.getAttribute('autocapitalize')).toBe('off');
  await tab.page.evaluate('navigator.clipboard.writeText("e\\nsecond line")');
  await tab.button('Paste').tap();
  await counted('2 of 2');
  await tab.button('Up').tap();
  await counted('1 of 2');
  await tab.button('Down').tap();
  await counted('2 of 2');
  await tab.button('Left').tap();
  await tab.page.keyboard.type('2');
  await tab.button('Right').tap();
  await tab.page.keyboard.type('%');
  expect(await field.inputValue()).toBe('2e%');
  for (const key of ['Tab', 'Esc']) await tab.button(key).tap();
  await field.waitFor({ state: 'hidden' });
  await tab.button('Up').tap();
  await until(() => typed('one') !== '');
  expect(typed('one')).toBe('\x1b[A');
});
