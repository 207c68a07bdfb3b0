// The page with far hosts, and with ssh keys.
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { Agent, Host, makeKey, PROMPT, signerAt, until } from '../rig';
import { WebHub } from '../rig/browser/browser';
import { outputOf, startSessions, test } from '../rig/browser/browser-fixture';

test('without -A no keys are offered, whatever the settings say', async ({ world, visit }) => {
  const agent = await Agent.start(world, 'laptop');
  await startSessions(world, 'one');
  world.writeSettings('hosts:\n  local:\n    agent: true\n');
  const tab = await visit((await WebHub.start(world, [], { env: agent.env })).url);
  await tab.work('one');
  expect(await outputOf(tab, world, 'ssh-add -l')).not.toContain('laptop');
  await tab.page.getByText('a program asked for your ssh keys; start muxweb with -A').waitFor();
  expect(await tab.page.getByText('Keys offered').isVisible()).toBe(false);
});

test('with -A keys go only to the session that is open, and only while it is', async ({ world, visit }) => {
  const [agent, box] = await Promise.all([Agent.start(world, 'laptop'), Host.start(world)]);
  await startSessions(box, 'one', 'two');
  const signer = async (name: string) => signerAt((await box.session(name)).agentSocket);
  const tab = await visit((await WebHub.start(world, ['-A', 'box'], { env: agent.env })).url);
  await tab.tile('one').getByText(PROMPT).waitFor();
  expect(await signer('one')).toBeNull();

  await tab.work('one');
  await tab.page.getByText('Keys offered').waitFor();
  expect(await outputOf(tab, world, 'ssh-add -l')).toContain('laptop');
  expect(await signer('two')).toBeNull();

  await tab.chord('w');
  await until(async () => (await signer('one')) === null, 'leaving to withdraw the keys');
  await tab.work('two');
  await until(async () => (await signer('two')) === 'laptop');
  await tab.page.close();
  await until(async () => (await signer('two')) === null, 'closing the page to withdraw the keys');
  expect(box.logins()).toBe(1);
});

test('typing in the page makes it the signer, and a reload does not', async ({ world, visit }) => {
  const [web, desk] = await Promise.all([Agent.start(world, 'web'), Agent.start(world, 'desk')]);
  await startSessions(world, 'one');
  const tab = await visit((await WebHub.start(world, ['-A'], { env: web.env })).url);
  await tab.work('one');
  await world.attach(['-A', '-s', 'one'], { env: desk.env });
  await tab.page.reload();
  await tab.page.getByText('Keys offered').waitFor();
  await tab.expect(PROMPT);
  expect(await signerAt((await world.session()).agentSocket)).toBe('desk');
  expect(await outputOf(tab, world, 'ssh-add -l')).toContain('web');
});

test('-A with no agent warns, and the page claims no keys', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const hub = await WebHub.start(world, ['-A']);
  const tab = await visit(hub.url);
  await tab.work('one');
  expect(hub.stderr).toMatch(/^muxweb: -A offers no keys.*\n$/);
  await tab.type('ssh-add -l');
  await tab.page.getByText(/asked for your ssh keys.*there is no ssh agent here/).waitFor();
  expect(await tab.page.getByText('Keys offered').isVisible()).toBe(false);
});

test('a host that is down holds up only itself, and an empty one gets a session', async ({ world, visit }) => {
  const box = await Host.start(world);
  box.relay.down = true;
  await startSessions(world, 'near');
  const tab = await visit((await WebHub.start(world, ['local', 'box'])).url);
  const list = tab.page.getByRole('navigation');
  await tab.tile('near').getByText(PROMPT).waitFor();
  await list.getByText('reconnecting', { exact: true }).waitFor();

  box.relay.down = false;
  await tab.button('Look again').waitFor();
  expect((await box.run(['muxd', 'status'])).status).toBe(1);
  await tab.button('New session on box').click();
  await tab.type('far');
  await tab.expect(PROMPT);
  expect(await outputOf(tab, world, 'pwd')).toBe(box.home);
  expect(box.logins()).toBe(2);
});

test("ssh's questions are asked in the page", async ({ world, visit }) => {
  const box = await Host.start(world);
  const key = await makeKey(world, 'locked', 'open sesame');
  box.authorize(key);
  world.write(box.sshConfig, `Host box-agent\nIdentityFile ${key.privateFile}\n${readFileSync(box.sshConfig)}`);
  await startSessions(box, 'far');
  const tab = await visit((await WebHub.start(world, ['box-agent'])).url);
  const field = tab.page.getByLabel(/passphrase/);
  await field.waitFor();
  expect(await field.getAttribute('type')).toBe('password');
  await tab.page.keyboard.press('Escape');
  await tab.page.getByRole('navigation').getByText('failed', { exact: true }).waitFor();
  await tab.button('Try again').first().click();
  await field.waitFor();
  await tab.type('open sesame');
  await tab.work('far');
});
