// The page comes back by itself: after a reload, a lost link at either side of the hub, and a flood.
import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { INPUT_GAP_MS, OUTPUT_WINDOW } from '../../protocol/limits';
import { TICK_MS } from '../../protocol/link/heartbeat';
import { FakeAgent, Host, isAlive, PATIENCE_MS, PROMPT, Relay, TestClock, until } from '../rig';
import { WebHub } from '../rig/browser/browser';
import { outputOf, startSessions, test } from '../rig/browser/browser-fixture';

const numbered = (count: number, last = count) =>
  Array.from({ length: count }, (_, at) => `n${last - count + at + 1}.`);
const numberedIn = (text: string) => text.match(/^n\d+\.$/gm);

/** Prints a numbered line every few milliseconds. */
const trickle = (count: number) => `for i in $(seq ${count}); do echo n$i.; sleep 0.005; done; echo over-$?`;

const HIDE = `
  Object.defineProperty(document, 'hidden', { value: true, configurable: true });
  document.dispatchEvent(new Event('visibilitychange'))`;

test('a reload returns to the session with each line once', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const tab = await visit((await WebHub.start(world)).url);
  await tab.work('one');
  await tab.type(trickle(300));
  await tab.expect(/n\d\d+\./);
  await tab.page.reload();
  await tab.expect('over-0');
  expect(numberedIn(await tab.everything())).toEqual(numbered(300));
  expect((await world.session()).clients).toBe(1);
});

test('a reload does not resize the session, and typing does', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const tab = await visit((await WebHub.start(world)).url);
  await tab.work('one');
  await tab.type('seq -f n%g. 200');
  await tab.expect('n200.');
  const ours = await world.session();
  const term = await world.attach(['-s', 'one'], { cols: 60, rows: 15 });
  await tab.page.getByText('60×15').waitFor();
  await tab.page.goto('about:blank');
  await until(async () => (await world.session()).clients === 1);
  await term.detach();

  await tab.page.goBack();
  await tab.page.getByText('60×15').waitFor();
  await tab.expect('n200.');
  expect(await world.session()).toMatchObject({ cols: 60, rows: 15 });
  expect(await outputOf(tab, world, 'stty size')).toBe(`${ours.rows} ${ours.cols}`);
  await tab.page.getByText('sized for another window').waitFor({ state: 'hidden' });
  expect(numberedIn(await tab.everything())).toEqual(numbered(200));
});

test('the end of the last session reaches a page whose link was silent at that moment', async ({ world, visit }) => {
  await world.ok(['muxa', 'new', '-s', 'one']);
  const { relay, url } = await LINKS['the page to the hub'](world);
  const tab = await visit(url);
  await tab.work('one');
  await tab.type(`echo ready-$?; until [ -e ${world.path('go')} ]; do sleep 0.05; done; echo last-$?; exit 3`);
  await tab.expect('ready-0');
  const { pid } = await world.status();
  relay.freeze();
  world.write(world.path('go'), '');
  await until(async () => (await world.status()).sessions.length === 0);
  relay.cut();
  await tab.banner('ended with status 3');
  await tab.expect('last-0');
  await until(() => !isAlive(pid), 'the daemon to exit, now that the page has answered');
});

test('a link that is read-only offers no keys', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const agent = await FakeAgent.start(world);
  for (const flags of [[], ['--read-only']]) {
    const { url, env } = await world.listen('ws', flags);
    const tab = await visit((await WebHub.start(world, ['-A', url], { env: { ...env, ...agent.env } })).url);
    await tab.work('one');
    expect(await tab.page.locator('#offer').isVisible()).toBe(flags.length === 0);
  }
});

const LINKS = {
  'the page to the hub': async (world) => {
    const hub = await WebHub.start(world);
    const relay = await Relay.start(world, hub.port, { rttMs: 30 });
    return { relay, url: hub.urlAt(relay.port) };
  },
  'the hub to the daemon': async (world) => {
    const { port, env } = await world.listen('ws');
    const relay = await Relay.start(world, port, { rttMs: 30 });
    return { relay, url: (await WebHub.start(world, [`ws://127.0.0.1:${relay.port}`], { env })).url };
  },
};

for (const [link, arrange] of Object.entries(LINKS)) {
  test(`losing the link from ${link} is said, and loses or repeats nothing`, async ({ world, visit }) => {
    const clock = await TestClock.start(world);
    await startSessions(world, 'one');
    const { relay, url } = await arrange(world);
    const tab = await visit(url, { movableClock: true });
    const away = tab.page.getByText(/^Reconnecting to/);
    await tab.work('one');
    await tab.type(`stty -echo; (${trickle(400)}) & cat >typed`);
    await tab.expect(/n\d+\./);

    await tab.type('in flight');
    relay.down = true;
    relay.cut();
    await away.waitFor();
    await tab.type('while away');
    relay.down = false;
    await away.waitFor({ state: 'hidden' });
    relay.freeze();
    await tab.type('into silence');
    const { accepted } = relay;
    await until(async () => {
      await Promise.all([clock.jump(TICK_MS), tab.page.clock.runFor(TICK_MS)]);
      return relay.accepted > accepted;
    }, 'a redial');
    await tab.type('end');

    await until(() => readFileSync(world.path('typed'), 'utf8').endsWith('end\n'));
    expect(readFileSync(world.path('typed'), 'utf8')).toBe('in flight\nwhile away\ninto silence\nend\n');
    await tab.expect('over-0');
    expect(numberedIn(await tab.everything())).toEqual(numbered(400));
  });
}

test('a cut of the direct wss link under the page loses nothing, and needs no second login', async ({
  world,
  visit,
}) => {
  const box = await Host.start(world);
  const direct = await box.relayDirectLinks();
  await startSessions(box, 'one');
  const tab = await visit((await WebHub.start(world, ['box'])).url);
  await tab.page.getByRole('navigation').getByText('wss', { exact: true }).waitFor();
  await until(() => box.relay.open === 0, 'the link to leave ssh');
  await tab.work('one');
  await tab.type(`stty -echo; (${trickle(200)}) & cat >typed`);
  await tab.expect(/n\d+\./);

  await tab.type('in flight');
  // ssh is held too, so that only the direct link can bring the page back.
  for (const relay of [box.relay, direct]) relay.hold();
  direct.cut();
  await tab.banner('Reconnecting to box');
  await tab.type('while away');
  direct.release();
  await until(() => readFileSync(world.path('typed'), 'utf8').endsWith('away\n'));
  expect(readFileSync(world.path('typed'), 'utf8')).toBe('in flight\nwhile away\n');
  await tab.expect('over-0');
  expect(numberedIn(await tab.everything())).toEqual(numbered(200));
  await tab.page.getByRole('navigation').getByText('wss', { exact: true }).waitFor();
  expect(box.logins()).toBe(1);
});

const LONG_GAP = `const { now } = Date; Date.now = () => now() + ${INPUT_GAP_MS}; 0`;

test.for(Object.keys(LINKS))('while the link from %s is down', async (link, { world, visit }) => {
  await startSessions(world, 'one', 'two');
  const { relay, url } = await LINKS[link](world);
  const tab = await visit(url);
  const during = async (action) => {
    relay.down = true;
    relay.cut();
    await tab.page.getByText(/^Reconnecting to/).waitFor();
    await action();
    relay.down = false;
  };
  await tab.work('one');

  // What is typed in a short gap runs, though the user has gone on to the wall.
  await during(async () => {
    await tab.type('touch kept');
    await tab.page.locator('#wall-button').click();
  });
  await until(() => existsSync(world.path('kept')));

  // After a long gap it is dropped and said: in a session that was open, and in one that was opened meanwhile.
  for (const [name, bytes] of [
    ['blind', 12],
    ['opened-blind', 19],
  ]) {
    await tab.entry('one').click();
    await tab.expect(PROMPT);
    await during(async () => {
      if (name === 'opened-blind') await tab.entry('two').click();
      await tab.type(`touch ${name}`);
      await tab.page.evaluate(`{${LONG_GAP}}`);
    });
    await tab.page.getByText(`Dropped ${bytes} bytes`).waitFor();
    expect(await outputOf(tab, world, 'echo seen')).toBe('seen');
    expect(existsSync(world.path(name))).toBe(false);
  }
});

test('a session that ends while the page is away still shows its last words', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const { relay, url } = await LINKS['the page to the hub'](world);
  const tab = await visit(url);
  await tab.work('one');
  await tab.type('touch ready; until [ -e go ]; do sleep 0.05; done; echo last-$?; exit 3');
  await until(() => existsSync(world.path('ready')));
  relay.down = true;
  relay.cut();
  await until(async () => (await world.session()).clients === 0);
  world.write(world.path('go'), '');
  await until(async () => (await world.status()).sessions.length === 0);
  relay.down = false;
  await tab.banner('ended with status 3');
  await tab.expect('last-0');
});

test('on a slow link, Ctrl-C does not wait behind the flood that the hub holds', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const { relay, url } = await LINKS['the page to the hub'](world);
  const tab = await visit(url);
  await tab.work('one');
  relay.bytesPerSecond = 200_000;
  await tab.type('yes $(seq -s . 30)');
  await tab.expect('29.30\n1.2');
  const before = relay.carried;
  await until(() => relay.carried > before + 200_000);
  const atInterrupt = relay.carried;
  // The history follows once the keys stop, and is not to be counted.
  await until(async () => {
    await tab.page.keyboard.press('Control+c');
    return (await tab.screen()).includes(PROMPT);
  }, 'the prompt');
  expect(relay.carried - atInterrupt).toBeLessThan(OUTPUT_WINDOW / 2);
});

test('a keystroke that skips ahead loses no line of history', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const { relay, url } = await LINKS['the page to the hub'](world);
  const tab = await visit(url);
  await tab.work('one');
  relay.bytesPerSecond = 100_000;
  const padding = '\\033[m'.repeat(60);
  await tab.type(`stty -echo; printf '${padding}n%s.\\n' $(seq 4000); touch done; read x; echo over-$?`);
  await until(() => existsSync(world.path('done')));
  await tab.page.keyboard.press('Enter');
  await tab.expect('over-0');
  await expect.poll(async () => numberedIn(await tab.everything()), { timeout: PATIENCE_MS }).toEqual(numbered(4000));
});

test('a stopped page slows no session, and then shows the present', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const { relay, url } = await LINKS['the page to the hub'](world);
  const tab = await visit(url);
  await tab.work('one');
  await tab.type('while [ ! -e go ]; do sleep 0.05; done; seq 2000000 | sed "s/.*/n&./" | cat; touch done');
  await tab.expect('touch done');
  const debug = await tab.page.context().newCDPSession(tab.page);
  await debug.send('Debugger.enable');
  await Promise.all([new Promise((paused) => debug.once('Debugger.paused', paused)), debug.send('Debugger.pause')]);
  const before = relay.carried;
  world.write(world.path('go'), '');
  await until(() => existsSync(world.path('done')));
  expect(relay.carried - before).toBeLessThan(300_000);

  await debug.send('Debugger.disable');
  await tab.expect('n2000000.');
  expect(numberedIn(await tab.everything()).slice(-9000)).toEqual(numbered(9000, 2_000_000));
});

test('a hidden page stops its tiles', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const tab = await visit((await WebHub.start(world)).url);
  await tab.tile('one').getByText(PROMPT).waitFor();
  expect((await world.session()).attached).toHaveLength(1);
  await tab.page.evaluate(HIDE);
  await until(async () => (await world.session()).attached.length === 0, 'the tile to detach');
});

test('when the hub stops, the page says so and the session goes on', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const hub = await WebHub.start(world);
  const tab = await visit(hub.url);
  await tab.work('one');
  hub.process.kill('SIGINT');
  await tab.page.getByText('muxweb has stopped').filter({ visible: true }).first().waitFor();
  await until(async () => (await world.session()).clients === 0);

  await tab.page.goto((await WebHub.start(world, ['--port', String(hub.port)])).url);
  await tab.work('one');
});
