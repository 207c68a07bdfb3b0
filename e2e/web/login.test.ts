// The page and ssh's questions: passwords, second steps, and logins that are cancelled.
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { Host, PROMPT, until } from '../rig';
import { WebHub } from '../rig/browser/browser';
import { outputOf, startSessions, test } from '../rig/browser/browser-fixture';
import { askForPasswords } from '../rig/network/password-host';

async function farHost(world) {
  const box = await Host.start(world);
  world.writeSettings('transport: ssh\n');
  await startSessions(box, 'far');
  return box;
}

async function answer(tab, prompt, text) {
  await tab.page.getByLabel(prompt).waitFor();
  await tab.type(text);
}

const bannerButton = (tab, name) => tab.page.locator('#banner').getByRole('button', { name });

test('a password, after a wrong one, and then a code', async ({ world, visit }) => {
  const box = await farHost(world);
  await askForPasswords(box, { password: 'pässword', code: '123456' });
  const tab = await visit((await WebHub.start(world, ['box'])).url);
  await answer(tab, /password/, 'wrong');
  await answer(tab, /password/, 'pässword');
  await answer(tab, /Verification code/, '123456');
  await tab.work('far');
});

test('an answer that is typed before its question reaches no session', async ({ world, visit }) => {
  const box = await Host.start(world);
  world.writeSettings('transport: ssh\n');
  const tab = await visit((await WebHub.start(world, ['box'])).url);
  await tab.button('Look again').waitFor();
  await askForPasswords(box, { password: 'secret', code: '123456' });
  await tab.button('New session on box').click();
  await tab.type('far');
  await tab.page.getByLabel(/password/).fill('secret');
  box.relay.rttMs = 400;
  await tab.page.keyboard.press('Enter');
  await tab.page.keyboard.type('999');
  await tab.page.getByLabel(/Verification code/).fill('123456');
  box.relay.rttMs = 0;
  await tab.page.keyboard.press('Enter');
  await tab.expect(PROMPT);
  expect(await outputOf(tab, box, 'echo clean')).toBe('clean');
  expect(await tab.screen()).not.toContain('e2e%> 9');
});

test("another host's question waits to be chosen, and takes none of a line", async ({ world, visit }) => {
  const box = await farHost(world);
  await startSessions(world, 'near');
  const tab = await visit((await WebHub.start(world, ['local', 'box'])).url);
  await tab.tile('far').waitFor();
  await tab.work('near');
  await askForPasswords(box, { password: 'secret' });
  await tab.page.keyboard.type('touch wh');
  box.relay.cut();
  await tab.banner('ssh has a question about box');
  await tab.page.keyboard.type('ole\n');
  await until(() => existsSync(world.path('whole')));

  await bannerButton(tab, 'Log in').click();
  await answer(tab, /password/, 'secret');
  await tab.page.getByRole('navigation').getByText('ssh', { exact: true }).waitFor();
  await tab.page.getByRole('dialog').waitFor({ state: 'hidden' });
  expect(await outputOf(tab, world, 'echo back')).toBe('back');
});

test('a redial that is cancelled says so in the words of the page, and goes on after a login', async ({
  world,
  visit,
}) => {
  const box = await farHost(world);
  const tab = await visit((await WebHub.start(world, ['box'])).url);
  await tab.work('far');
  await askForPasswords(box, { password: 'secret' });
  box.relay.cut();
  await tab.banner('ssh has a question');
  await bannerButton(tab, 'Log in').click();
  await tab.button('Cancel').click();
  await tab.banner(/^the login to box was cancelled$/);
  expect(await tab.page.locator('body').innerText()).not.toMatch(/reconnecting|press a key|run mux/i);

  await bannerButton(tab, 'Log in').click();
  await answer(tab, /password/, 'secret');
  await tab.page.locator('#banner').waitFor({ state: 'hidden' });
  await tab.entry('far').click();
  expect(await outputOf(tab, box, 'echo back')).toBe('back');
});

test('after a cancelled first login and another try, the open session shows and can be ended', async ({
  world,
  visit,
}) => {
  const box = await farHost(world);
  const first = await WebHub.start(world, ['box']);
  const tab = await visit(first.url);
  await tab.work('far');
  await askForPasswords(box, { password: 'secret' });
  const second = await WebHub.start(world, ['box']);
  const place = await tab.page.evaluate('history.state');
  await tab.page.goto(second.url);
  await tab.page.getByLabel(/password/).waitFor();
  await tab.page.evaluate((state) => history.replaceState(state, ''), place);
  await tab.page.reload();

  await bannerButton(tab, 'Log in').click();
  await tab.button('Cancel').click();
  await bannerButton(tab, 'Try again').click();
  await answer(tab, /password/, 'secret');
  await tab.expect(PROMPT);
  await tab.button('End session').click();
  await tab.page.getByRole('dialog').getByText('far on box').waitFor();
  await tab.button('End').click();
  await until(async () => (await box.status()).sessions.length === 0);
});
