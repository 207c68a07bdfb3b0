// Keys in the page go to the session that the heading names, or the page says that they were dropped.
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { INPUT_GAP_MS } from '../../protocol/limits';
import { Host, PROMPT, Relay, until } from '../rig';
import { WebHub } from '../rig/browser/browser';
import { outputOf, PHONE, startRecorders, startSessions, test } from '../rig/browser/browser-fixture';

/** The page has a local session, and has asked for one on a host whose login is held up. */
async function creatingOnSlowHost(world, visit) {
  const box = await Host.start(world);
  await startSessions(world, 'near');
  const tab = await visit((await WebHub.start(world, ['local', 'box'])).url);
  await tab.button('Look again').waitFor();
  box.relay.hold();
  await tab.button('New session on box').click();
  await tab.type('far');
  await tab.heading('far').waitFor();
  await tab.page.getByRole('navigation').getByText('Starting far').waitFor();
  return { box, tab };
}

test('a session that is starting gets what was typed under its name, and no more, and takes no focus', async ({
  world,
  visit,
}) => {
  const { box, tab } = await creatingOnSlowHost(world, visit);
  await tab.type('touch meant');
  await tab.entry('near').click();
  await tab.page.keyboard.type('touch ~/he');
  box.relay.release();
  await tab.page.getByText('The new session on box has started').waitFor();
  await tab.page.keyboard.type('re\n');
  await until(() => existsSync(`${world.home}/here`) && existsSync(`${box.home}/meant`));
  expect([await tab.heading('near').count(), existsSync(`${box.home}/here`)]).toEqual([1, false]);
});

test('what was typed for a session that starts too late is dropped and said', async ({ world, visit }) => {
  const { box, tab } = await creatingOnSlowHost(world, visit);
  await tab.type('touch blind');
  await tab.page.evaluate(`{ const { now } = Date; Date.now = () => now() + ${INPUT_GAP_MS + 1}; }`);
  box.relay.release();
  await tab.page.getByText('Dropped what was typed').waitFor();
  expect(await outputOf(tab, box, 'ls')).not.toContain('blind');
});

test('a session that has started leaves the focus in the filter', async ({ world, visit }) => {
  const { box, tab } = await creatingOnSlowHost(world, visit);
  await tab.chord('s');
  await tab.page.keyboard.type('ne');
  box.relay.release();
  await tab.expect(PROMPT);
  await tab.page.keyboard.type('ar\n');
  await tab.heading('near').waitFor();
});

test('after a session has failed to start, the rest of the line goes nowhere', async ({ world, visit }) => {
  const box = await Host.start(world);
  world.writeSettings('transport: ssh\n');
  const [typed] = [await startRecorders(world, 'near'), await startSessions(box, 'far')];
  const tab = await visit((await WebHub.start(world, ['local', 'box'])).url);
  await tab.work('far');
  box.relay.down = true;
  box.relay.cut();
  await tab.banner('Reconnecting');
  await tab.chord('c');
  await tab.banner('cannot be reached');
  await tab.page.keyboard.type('sudo reboot\n');
  await tab.page.getByText('what you type is dropped').waitFor();
  await tab.entry('near').click();
  await tab.page.keyboard.type('meant');
  await until(() => typed('near') === 'meant');
});

test('after a dialog that a button opened, keys go to the session again', async ({ world, visit }) => {
  const typed = await startRecorders(world, 'one');
  const tab = await visit((await WebHub.start(world)).url);
  await tab.work('one');
  for (const button of ['Rename session', 'End session', 'Shortcuts', 'New session on local']) {
    await tab.button(button).click();
    await tab.page.keyboard.press('Escape');
    await tab.page.getByRole('dialog').waitFor({ state: 'hidden' });
    await tab.page.keyboard.type('a b');
  }
  await until(() => typed('one') === 'a b'.repeat(4));
});

test('what is typed before or after a reload in a long outage is dropped and said', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const { port, env } = await world.listen('ws');
  const relay = await Relay.start(world, port);
  const tab = await visit((await WebHub.start(world, [`ws://127.0.0.1:${relay.port}`], { env })).url);
  await tab.work('one');
  relay.down = true;
  relay.cut();
  await tab.banner('Reconnecting');
  await tab.type('touch blind-too');
  await tab.page.reload();
  await tab.page.getByText('Dropped what was typed before the reload').waitFor();
  await tab.banner('Reconnecting');
  await tab.type('touch blind');
  await tab.page.evaluate(`{ const { now } = Date; Date.now = () => now() + ${INPUT_GAP_MS + 1}; }`);
  relay.down = false;
  await tab.page.getByText('Dropped 12 bytes').getByRole('button', { name: 'Dismiss' }).click();
  expect(await outputOf(tab, world, 'ls')).not.toContain('blind');
});

test('a pending prefix shows, and a paste after it is pasted', async ({ world, visit }) => {
  const typed = await startRecorders(world, 'one');
  const tab = await visit((await WebHub.start(world)).url);
  await tab.work('one');
  for (const text of ['x', 'word']) {
    await tab.page.evaluate((pasted) => navigator.clipboard.writeText(pasted), text);
    await tab.page.keyboard.press('Control+\\');
    await tab.page.locator('#prefix').waitFor();
    await tab.page.keyboard.press('Control+Shift+V');
    await tab.page.locator('#prefix').waitFor({ state: 'hidden' });
  }
  await until(() => typed('one') === 'xword');
});

test('Ctrl-/ and Ctrl-^ send their bytes, and composed text arrives once, also right after a chord', async ({
  world,
  visit,
}) => {
  const typed = await startRecorders(world, 'one');
  const tab = await visit((await WebHub.start(world)).url);
  const { keyboard } = tab.page;
  const inputMethod = await tab.page.context().newCDPSession(tab.page);
  await tab.work('one');
  for (const key of ['Control+/', 'Control+Shift+^']) await keyboard.press(key);
  for (const text of ['に', 'にほ', '日本']) {
    await inputMethod.send('Input.imeSetComposition', { text, selectionStart: text.length, selectionEnd: text.length });
  }
  await keyboard.insertText('日本');
  await until(() => typed('one') === '\x1f\x1e日本');
  await tab.chord('w');
  await tab.work('one');
  await keyboard.insertText('語');
  await until(() => typed('one') === '\x1f\x1e日本語');
});

test("a word that is being composed goes before a key of the row, and neither it nor the row's Ctrl goes to the next session", async ({
  world,
  visit,
}) => {
  const typed = await startRecorders(world, 'one', 'two');
  const tab = await visit((await WebHub.start(world)).url, PHONE);
  const inputMethod = await tab.page.context().newCDPSession(tab.page);
  const compose = (text) =>
    inputMethod.send('Input.imeSetComposition', { text, selectionStart: text.length, selectionEnd: text.length });
  await tab.work('one');
  await compose('ls');
  await tab.page.keyboard.press('Enter');
  await tab.button('Esc').tap();
  await compose('git');
  await tab.button('Tab').tap();
  await tab.button('Ctrl').tap();
  await compose('c');
  await until(() => typed('one') === 'ls\r\x1bgit\t\x03');
  await tab.button('Ctrl').tap();
  await tab.button('Back to the wall').tap();
  await tab.work('two');
  await tab.page.keyboard.type('d');
  await compose('last');
  await tab.button('Back to the wall').tap();
  await until(() => typed('two') === 'dlast');
  expect(typed('one')).toBe('ls\r\x1bgit\t\x03');
});

test('a click opens a whole URL with brackets, and a drag inside it only selects', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const script = 'window.opened = []; window.open = (url) => void opened.push(url)';
  const tab = await visit((await WebHub.start(world)).url, { script });
  const url = "https://example.org/wiki/Bourne's_(shell_(1979))?a[b[0]]=1";
  await tab.work('one');
  await tab.type(`clear; cat ${world.write('text', `(see ${url}).\n`)}`);
  await tab.expect(new RegExp(`^\\(see.*\n${PROMPT}`));
  const { x, y } = await tab.rowBox('(see');
  await tab.page.mouse.move(x + 90, y + 8);
  await tab.page.locator('.xterm-cursor-pointer').waitFor();
  await tab.drag('(see', 90, 200);
  expect(url).toContain(await tab.copy());
  await tab.page.mouse.click(x + 300, y + 8);
  await until(async () => (await tab.page.evaluate('opened')).length > 0);
  expect(await tab.page.evaluate('opened')).toEqual([url]);
});
