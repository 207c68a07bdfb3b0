// A session's URLs, ports and downloads in the page, and uploads from it.
import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unzipSync } from 'fflate';
import { expect } from 'vitest';
import { ARM_MS } from '../../client/core/laptop/consent';
import { TICKET_MS } from '../../client/web/limits';
import { namesIn, uploadsOf } from '../laptop/transfers';
import { accepts, freePort, Host, PATIENCE_MS, serve, TestClock, until } from '../rig';
import { WebHub } from '../rig/browser/browser';
import { PHONE, startRecorders, startSessions, test } from '../rig/browser/browser-fixture';
import { hostWithOwnLoopback } from '../rig/network/own-loopback';

const OVER_SSH = 'hosts:\n  box:\n    transport: ssh\n';
const eventually = (read) => expect.poll(read, { timeout: PATIENCE_MS });
const staged = (world) => namesIn(join(world.home, '.cache/mux/muxweb'));

/** Starts a hub, and opens the session `one` of its host. The browser itself answers for the domain `example`. */
async function workIn({ world, visit }, args = [], options = {}) {
  world.writeSettings(OVER_SSH);
  const tab = await visit((await WebHub.start(world, args)).url, options);
  await tab.page.context().route(/^https:\/\/\w+\.example\//, (route) => route.fulfill({ body: 'a site' }));
  await tab.work('one');
  return tab;
}

/** The URL and the text of the tab that the action opens. */
async function tabOpenedBy(tab, action) {
  const [opened] = await Promise.all([tab.page.context().waitForEvent('page'), action()]);
  await opened.waitForURL(/^http/);
  const found = [opened.url(), await opened.locator('body').textContent()];
  expect(await opened.evaluate('opener')).toBe(null);
  await opened.close();
  return found;
}

async function downloadAtClick(tab) {
  const [download] = await Promise.all([tab.page.waitForEvent('download'), tab.button('Download').click()]);
  return { name: download.suggestedFilename(), url: download.url(), content: readFileSync(await download.path()) };
}

/** Drops files as a file manager does. */
async function drop({ page }, ...files) {
  const devtools = await page.context().newCDPSession(page);
  for (const type of ['dragEnter', 'dragOver', 'drop'])
    await devtools.send('Input.dispatchDragEvent', {
      type,
      x: 300,
      y: 300,
      data: { items: [], files, dragOperationsMask: 1 },
    });
}

test("a far session's URL, login, port and printed link each open at one click", async ({ world, visit }) => {
  const box = await hostWithOwnLoopback(world);
  const [callback, port] = [await freePort(), await freePort()];
  await serve(world, (socket) => socket.end('near'), port);
  const script = `for (const port of [${callback}, ${port}])
    require('http').createServer(({ url }, response) => response.end('far ' + url)).listen(port, '127.0.0.1');`;
  box.write('server.cjs', script);
  world.writeSettings(OVER_SSH);
  await world.ok(['muxa', 'new', '-s', 'one', '--host', 'box']);
  const tab = await workIn({ world, visit }, ['box']);
  await tab.type('node ~/server.cjs &');
  await tab.button(`Open port ${port}`).waitFor();

  const login = `https://login.example/?redirect_uri=http%3A%2F%2Flocalhost%3A${callback}%2F`;
  await tab.type(`mux open https://unwanted.example/; "$BROWSER" '${login}'`);
  await tab.page.getByText('box#one asks to open unwanted.example (1 more)').waitFor();
  await tab.button('Dismiss').click();
  await tab.page.getByText(`box#one asks to open login.example, forwarding port ${callback}`).waitFor();
  expect([await accepts(callback), tab.page.context().pages().length]).toEqual([false, 1]);
  expect(await tabOpenedBy(tab, () => tab.button('Open').click())).toEqual([login, 'a site']);
  expect(await (await fetch(`http://localhost:${callback}/code`)).text()).toBe('far /code');

  const [url, text] = await tabOpenedBy(tab, () => tab.button(`Open port ${port}`).click());
  expect(text).toBe('far /');
  await tab.page.getByText(`port ${port} cannot be used here, so ${new URL(url).host} leads to it on box`).waitFor();

  await tab.type(`clear; echo http://localhost:${port}/$((6*7))`);
  const { x, y, height } = await tab.rowBox(`${port}/42`);
  await tab.page.mouse.move(x + 40, y + height / 2);
  await tab.page.locator('.xterm-cursor-pointer').waitFor();
  expect(await tabOpenedBy(tab, () => tab.page.mouse.click(x + 40, y + height / 2))).toEqual([`${url}42`, 'far /42']);
});

test('a request goes to whoever typed last, never to the wall, and cannot be accepted at once', async ({
  world,
  visit,
}) => {
  await startSessions(world, 'one');
  const env = { MUX_SESSION: (await world.session('one')).id };
  const tab = await visit((await WebHub.start(world)).url, { movableClock: true });
  await tab.page.context().route(/^https:\/\/\w+\.example\//, (route) => route.fulfill({ body: 'a site' }));
  await tab.tile('one').waitFor();
  expect((await world.run(['mux', 'open', 'https://wall.example/'], { env })).stderr).toContain('no client');

  await tab.work('one');
  const term = await world.attach(['-s', 'one'], { cols: 120, screen: true });
  term.type('mux open https://terminal.example/');
  await term.screen.waitFor('asks to open terminal.example');
  await tab.type('echo page-$((6*7))');
  await tab.expect('page-42');

  await tab.page.clock.pauseAt(await tab.page.evaluate('Date.now() + 1000'));
  await world.ok(['mux', 'open', 'https://page.example/'], { env });
  await tab.page.getByText('local#one asks to open page.example', { exact: true }).waitFor();
  await tab.page.clock.runFor(ARM_MS - 1);
  await tab.chord('Enter');
  expect(await tab.button('Open').isDisabled()).toBe(true);
  await tab.page.clock.resume();
  await eventually(() => tab.button('Open').isEnabled()).toBe(true);
  expect(await tabOpenedBy(tab, () => tab.chord('Enter'))).toEqual(['https://page.example/', 'a site']);
});

test('a download is saved by the browser at one click, with folders as a zip file', async ({ world, visit }) => {
  const box = await Host.start(world);
  await startSessions(box, 'one');
  const report = randomBytes(3_000_000);
  box.write(world.path('résumé <1>.html'), report);
  mkdirSync(world.path('logs/empty'), { recursive: true });
  box.write(world.path('logs/..\\a.txt'), 'a');
  const tab = await workIn({ world, visit }, ['box'], PHONE);

  await tab.type('mux download r*.html; echo first-$?');
  await tab.page.getByText('box#one sends "résumé <1>.html" (3 MB)').waitFor();
  const { name, url, content } = await downloadAtClick(tab);
  expect([name, content.equals(report)]).toEqual(['résumé _1_.html', true]);
  await tab.expect('first-0');
  expect((await fetch(url)).status).toBe(404);

  await tab.type('mux download logs; echo second-$?');
  const zip = await downloadAtClick(tab);
  const files = Object.entries(unzipSync(zip.content)).map(([path, bytes]) => `${path} ${Buffer.from(bytes)}`);
  expect([zip.name, ...files]).toEqual(['logs.zip', 'logs/ ', 'logs/.._a.txt a', 'logs/empty/ ']);
  await tab.expect('second-0');

  await tab.type('clear; mux download logs; echo third-$?');
  await tab.button('Dismiss').tap();
  await tab.expect('third-1');
  await eventually(() => staged(world)).toEqual([]);
});

test('a download that is cancelled, or that the browser never takes, fails and leaves nothing', async ({
  world,
  visit,
}) => {
  const clock = await TestClock.start(world);
  const box = await Host.start(world);
  await startSessions(box, 'one');
  box.write(world.path('large'), randomBytes(30_000_000));
  box.write(world.path('small'), 'x');
  const tab = await workIn({ world, visit }, ['box']);
  box.relay.bytesPerSecond = 500_000;
  await tab.type('mux download large; echo first-$?');
  await tab.button('Download').click();
  await tab.page.getByText(/^Downloading "large": \d+% of 30 MB/).waitFor();
  await tab.button('Cancel').click();
  box.relay.bytesPerSecond = 0;
  await tab.expect(/it was cancelled\s+first-1/);

  await tab.page.evaluate('HTMLAnchorElement.prototype.click = function () { window.ticket = this.href; }; 0');
  await tab.type('mux download small; echo second-$?');
  await tab.button('Download').click();
  const ticket = await until(() => tab.page.evaluate('window.ticket'));
  expect((await fetch(ticket, { headers: { Origin: 'http://localhost:1' } })).status).toBe(403);
  await clock.jump(TICKET_MS);
  await tab.page.locator('#messages').getByText('the browser did not take it').waitFor();
  await tab.expect('second-1');
  expect((await fetch(ticket)).status).toBe(404);
  await eventually(() => staged(world)).toEqual([]);
});

test('dropped, picked and pasted files are uploaded, and their paths are typed', async ({ world, visit }) => {
  const box = await Host.start(world);
  const typed = await startRecorders(box, 'one');
  const paths = (count) =>
    until(() => {
      const words = typed('one').split(' ').filter(Boolean);
      return words.length === count && words;
    });
  const tab = await workIn({ world, visit }, ['box']);
  const photo = randomBytes(2_000_000);
  await drop(tab, world.write('my photo$.jpg', photo), world.write('empty', ''));
  const [first, second] = await paths(2);
  expect([first, second]).toEqual([
    expect.stringMatching(`^${uploadsOf(box)}/\\w+/my_photo_.jpg$`),
    expect.stringMatching(/\/empty$/),
  ]);
  expect([readFileSync(first).equals(photo), readFileSync(second, 'utf8')]).toEqual([true, '']);

  await tab.page.evaluate(async () => {
    const canvas = new OffscreenCanvas(2, 2);
    canvas.getContext('2d');
    await navigator.clipboard.write([new ClipboardItem({ 'image/png': await canvas.convertToBlob() })]);
  });
  const pastes = [() => tab.page.keyboard.press('Control+Shift+V'), () => tab.page.keyboard.press('Shift+Insert')];
  for (const [index, paste] of [...pastes, () => tab.chord('v')].entries()) {
    await paste();
    expect(readFileSync((await paths(3 + index)).at(-1), 'latin1')).toMatch(/^.PNG/);
  }

  await tab.page.keyboard.insertText(' --file=');
  await until(() => typed('one').endsWith('='));
  const [chooser] = await Promise.all([tab.page.waitForEvent('filechooser'), tab.button('Upload a file').click()]);
  await chooser.setFiles(world.write('picked.txt', 'picked'));
  await eventually(() => typed('one')).toMatch(/ --file=\/\S+\/picked.txt$/);

  await drop(tab, world.home);
  await tab.page.getByText('the page takes no folders').waitFor();
  await tab.chord('w');
  await drop(tab, join(world.home, 'empty'));
  await tab.page.getByText('open a session that you can type in first').waitFor();
  expect(namesIn(uploadsOf(box))).toHaveLength(6);
  expect(staged(world)).toEqual([]);
});

test('an upload can be cancelled, goes on after a cut, and ends in the session where it began', async ({
  world,
  visit,
}) => {
  const box = await Host.start(world);
  const typed = await startRecorders(box, 'one', 'two');
  const content = randomBytes(20_000_000);
  const file = world.write('large', content);
  const tab = await workIn({ world, visit }, ['box']);
  const begin = async () => {
    box.relay.bytesPerSecond = 500_000;
    await drop(tab, file);
    await tab.page.getByText(/^Uploading "large": \d+% of 20 MB/).waitFor();
  };
  await begin();
  await tab.button('Cancel').click();
  box.relay.bytesPerSecond = 0;
  await eventually(() => [...namesIn(uploadsOf(box)), ...staged(world)]).toEqual([]);

  await begin();
  await tab.entry('two').click();
  box.relay.bytesPerSecond = 0;
  box.relay.cut();
  await tab.page.getByText('Uploaded "large", and pasted its path into its session').waitFor();
  expect(readFileSync(await until(() => typed('one'))).equals(content)).toBe(true);
  expect(typed('two')).toBe('');
});

test('a hub that cannot store a file says so, in each direction', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const inTheWay = world.write('.cache/mux/muxweb', 'x');
  const tab = await workIn({ world, visit });
  await drop(tab, inTheWay);
  await tab.page.getByText(`"muxweb" was not uploaded: muxweb cannot write to ${inTheWay}`).waitFor();
  await tab.button('Dismiss').click();
  await tab.type(`mux download ${inTheWay}; echo status-$?`);
  await tab.button('Download').click();
  await tab.page.getByText(/^muxweb cannot write to/).waitFor();
  await tab.expect(/muxweb cannot store it.*\s+status-1/);
});
