// The list and the wall stay true: ended sessions, attention, workspaces and program status.
import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { Agent, Host, PATIENCE_MS, PROMPT, TestClock, until } from '../rig';
import { WebHub } from '../rig/browser/browser';
import { outputOf, sharedBrowser, startSessions, test } from '../rig/browser/browser-fixture';
import { RealTab } from '../rig/browser/real-tab';

const eventually = (read) => expect.poll(read, { timeout: PATIENCE_MS });
const failingJob = (machine, name, script = 'exit 3') =>
  machine.ok(['muxa', 'new', '-s', name, '--', 'sh', '-c', script]);
const daemonGone = (machine) => until(() => !existsSync(machine.socket), 'the daemon to leave');

test('with no daemon running, a job that has ended is listed, and one that is erased goes', async ({
  world,
  visit,
}) => {
  const hub = await WebHub.start(world);
  const tab = await visit(hub.url);
  await tab.page.getByText('No sessions yet').waitFor();
  // While it is stopped, the hub cannot meet the daemon that comes and goes.
  const unseen = async (change) => {
    hub.process.kill('SIGSTOP');
    await change();
    await daemonGone(world);
    hub.process.kill('SIGCONT');
  };
  await unseen(() => failingJob(world, 'job'));
  await tab.entry('job').getByText('failed, exit 3').waitFor();
  await tab.page.getByText('local#job failed, exit 3').waitFor();
  await unseen(() => world.ok(['muxa', 'kill', '--ended', '-s', 'job']));
  await tab.page.getByText('No sessions yet').waitFor();
});

test('a far host lists the jobs that ended between two looks, and the sessions that it lost during a cut', async ({
  world,
  visit,
}) => {
  const clock = await TestClock.start(world);
  const box = await Host.start(world);
  world.writeSettings('hosts:\n  box:\n    transport: ssh\n');
  const tab = await visit((await WebHub.start(world, ['box'])).url);
  await tab.button('Look again').waitFor();
  await failingJob(box, 'job', 'echo job-$((6*7)); exit 3');
  await daemonGone(box);
  await clock.jump(15_000);
  await tab.entry('job').waitFor();

  await box.ok(['muxa', 'new', '-s', 'shell']);
  await box.ok(['muxa', 'run', '-s', 'shell', 'echo shell-$((6*7))']);
  await tab.tile('shell').getByText('shell-42').waitFor();
  const cut = async () => {
    box.relay.down = true;
    box.relay.cut();
    await tab.page.getByRole('navigation').getByText('reconnecting', { exact: true }).waitFor();
  };
  await cut();
  await tab.entry('shell').click();
  await box.ok(['muxd', 'stop']);
  box.relay.down = false;
  await tab.entry('shell').and(tab.page.locator('.ended')).waitFor();
  await tab.button('Restart').waitFor();
  await tab.expect('shell-42');

  await cut();
  await tab.entry('job').click();
  await tab.banner('its output shows when the link is back');
  box.relay.down = false;
  await tab.expect('job-42');
});

test('Ctrl-\\ u goes to whoever has waited longest, a look clears an ended session, and a taken name is asked about', async ({
  world,
  visit,
}) => {
  await startSessions(world, 'api-old', 'api', 'home');
  await world.ok(['muxa', 'run', '-s', 'api', 'muxa notify first']);
  await failingJob(world, 'job');
  const tab = await visit((await WebHub.start(world)).url);
  await tab.entry('job').getByText('failed').waitFor();
  await world.ok(['muxa', 'run', '-s', 'api-old', 'muxa notify last']);
  await tab.entry('api-old').getByText('last').waitFor();
  await tab.work('home');
  for (const title of ['(2) api · mux', '(1) job · mux', 'api-old · mux']) {
    await tab.chord('u');
    await eventually(() => tab.page.title()).toBe(title);
  }
  await tab.chord('u');
  await tab.page.getByText('No session wants you').waitFor();

  await tab.chord('s');
  await tab.type('api');
  await tab.heading('api').waitFor();

  await tab.entry('job').click();
  await world.ok(['muxa', 'rename', '-s', 'home', 'job']);
  await tab.entry('home').waitFor({ state: 'detached' });
  await tab.button('Restart').click();
  await tab.page.getByRole('dialog').getByText('Another session is named job now').waitFor();
  await tab.page.keyboard.press('Enter');
  await tab.heading('job-2').waitFor();
  await tab.expect(PROMPT);
  expect(await outputOf(tab, world, 'echo $MUX_SESSION')).toBe((await world.session('job-2')).id);
});

test('a tab that is really hidden notifies: of a daemon that starts later, a failed job, its open session and a request', async ({
  world,
}) => {
  // Nothing is kept of the failed job, so the list never has it.
  world.writeSettings('save: off\n');
  const tab = await RealTab.open(await sharedBrowser(), world, (await WebHub.start(world)).url);
  const notified = () => eventually(() => tab.evaluate('notified'));
  await tab.evaluate('document.querySelector("#notify-button").click()');
  await tab.until('document.body.textContent.includes("Notifications: On")');
  await tab.hide();
  await startSessions(world, 'one');
  await world.ok(['muxa', 'run', '-s', 'one', 'muxa notify early']);
  await notified().toEqual(['local#one: early']);
  await failingJob(world, 'job');
  await notified().toContain('local#job failed, exit 3');

  await tab.show();
  await tab.evaluate('document.querySelector(".tile").click()');
  await tab.until('document.title === "one · mux"');
  await tab.hide();
  // The daemon may not have heard yet that the tab is hidden. It keeps no attention until it has.
  await until(async () => {
    await world.ok(['muxa', 'run', '-s', 'one', 'muxa notify late']);
    return (await world.session('one')).attention;
  });
  await notified().toEqual(['local#one: early', 'local#job failed, exit 3', 'local#one: late']);
  await world.ok(['muxa', 'run', '-s', 'one', 'mux open https://login.example/']);
  await notified().toContain('local#one asks to open login.example');
});

test('the open session notifies while the window lacks the focus, and the offer of keys follows the agent', async ({
  world,
  visit,
}) => {
  const clock = await TestClock.start(world);
  const agent = await Agent.start(world, 'laptop');
  await startSessions(world, 'one');
  const script = `window.notified = [];
    document.cookie = 'mux-notifications=on';
    window.Notification = Object.assign(function (_, { body }) { notified.push(body); }, { permission: 'granted' });`;
  const tab = await visit((await WebHub.start(world, ['-A'], { env: agent.env })).url, { script });
  const setFocus = (has) =>
    tab.page.evaluate(`document.hasFocus = () => ${has}; dispatchEvent(new Event('${has ? 'focus' : 'blur'}'))`);
  await tab.work('one');
  await setFocus(false);
  // This follows the change of focus on the page's link.
  await tab.type('muxa notify built');
  await eventually(() => tab.page.evaluate('notified')).toEqual(['local#one: built']);
  await setFocus(true);
  await eventually(() => tab.page.title()).toBe('one · mux');

  const offered = tab.page.getByText('Keys offered');
  await offered.waitFor();
  await agent.stop();
  await clock.during(offered.waitFor({ state: 'hidden' }));
  await tab.entry('one').locator('.signer').waitFor({ state: 'hidden' });
  await agent.restart();
  await clock.during(tab.entry('one').locator('.signer').waitFor());
  await offered.waitFor();
  expect(await outputOf(tab, world, 'ssh-add -l')).toContain('laptop');

  await setFocus(false);
  await tab.type('kill -KILL $$');
  await tab.entry('one').and(tab.page.locator('.ended.wants')).waitFor();
  await setFocus(true);
  await eventually(() => tab.page.title()).toBe('one · mux');
});

test('on a phone, sessions are grouped by workspace, and blocked ones come first until they are answered', async ({
  world,
  visit,
}) => {
  await startSessions(world, 'notes', 'api', 'web', 'api/tests', 'web/agent');
  const tab = await visit((await WebHub.start(world)).url, { viewport: { width: 360, height: 640 }, hasTouch: true });
  const order = (selector) => () =>
    tab.page.locator(selector).evaluateAll((all) => all.map((each) => each.ariaLabel ?? `# ${each.firstChild.data}`));
  const [wall, list] = [order('#tiles :is(h2, .tile)'), order('#sessions :is(h3, .entry)')];
  const grouped = ['# api', 'api', 'api/tests', '# web', 'web', 'web/agent', '# Other sessions', 'notes'];
  await eventually(wall).toEqual(grouped);

  const report = (fields) => `printf '\\033]7501;${fields}\\007'`;
  const question = '<b>Run</b> the migration?';
  const asks = report(`state=blocked:msg=${btoa(question)}`);
  await world.ok(['muxa', 'send', '-s', 'api', `${report('state=working:progress=40')}; cat\r`]);
  await world.ok([
    'muxa',
    'send',
    '-s',
    'web/agent',
    `${asks}; read a; echo $a >~/answer; ${report('state=working')}; cat\r`,
  ]);
  await tab.tile('api').getByText('working 40%').waitFor();
  await tab.tile('web/agent').getByText(`blocked: ${question}`, { exact: true }).waitFor();
  const blockedFirst = ['# Blocked', 'web/agent', ...grouped.filter((name) => name !== 'web/agent')];
  expect([await wall(), await list()]).toEqual([blockedFirst, blockedFirst]);

  await tab.tile('web/agent').tap();
  await eventually(() => tab.page.title()).toBe('web/agent · mux');
  expect(await list()).toEqual(blockedFirst);
  await tab.type('yes');
  await eventually(list).toEqual(grouped);
  expect(readFileSync(`${world.home}/answer`, 'utf8')).toBe('yes\n');

  await tab.button('Hosts and sessions').tap();
  await tab.button('New session in api').tap();
  await tab.page.keyboard.press('End');
  await tab.type('docs');
  await eventually(list).toEqual(grouped.toSpliced(3, 0, 'api/docs'));
});
