// The page, in Chromium: the wall, working in a session, and the keyboard and the phone.
import { expect } from 'vitest';
import { PATIENCE_MS, PROMPT, Relay, until } from '../rig';
import { WebHub } from '../rig/browser/browser';
import { outputOf, PHONE, startSessions, test } from '../rig/browser/browser-fixture';

test('the wall is live and follows the sessions, and looking changes none of them', async ({ world, visit }) => {
  const term = await world.attach(['-s', 'one'], { cols: 91, rows: 17 });
  const tab = await visit((await WebHub.start(world)).url);
  term.type('echo $((6 * 7))-live');
  await tab.tile('one').getByText('42-live').waitFor();

  const other = await world.attach(['-s', 'two']);
  await tab.entry('two').waitFor();
  other.type('exit');
  await tab.tile('two').waitFor({ state: 'detached' });

  await term.detach();
  expect((await world.status()).sessions).toMatchObject([{ name: 'one', cols: 91, rows: 17 }]);
});

test('a session opens at full size, and answers what is typed', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const tab = await visit((await WebHub.start(world)).url);
  await tab.work('one');
  await tab.page.keyboard.type('echo $((6 * 7))é\n');
  await tab.expect('42é');
  const before = await world.session();
  expect(before.cols).toBeGreaterThan(80);

  await tab.page.setViewportSize({ width: 900, height: 500 });
  await until(async () => (await world.session()).cols < before.cols);
  await tab.page.goBack();
  await tab.tile('one').getByText('42é').waitFor();
});

test('with no daemon, the page starts none until a session is made, and can end it', async ({ world, visit }) => {
  const tab = await visit((await WebHub.start(world, [], { env: { TERM: 'vt100' } })).url);
  await tab.page.getByText('No sessions yet').waitFor();
  expect((await world.run(['muxd', 'status'])).status).toBe(1);

  await tab.button('New session').click();
  await tab.type('not a name');
  expect(await tab.page.getByRole('dialog').isVisible()).toBe(true);
  await tab.page.getByLabel('Name', { exact: true }).fill('made');
  await tab.button('Create').click();
  await tab.expect(PROMPT);
  expect(await outputOf(tab, world, 'echo $TERM')).toBe('xterm-256color');

  await tab.button('End session').click();
  await tab.button('End').click();
  await tab.page.getByText('No sessions yet').waitFor();
  await until(async () => (await world.run(['muxd', 'status'])).status === 1, 'the daemon to leave');
  await world.attach(['-s', 'later']);
  await tab.tile('later').waitFor();
});

test('a session that ends says so, and leaves its last words', async ({ world, visit }) => {
  await world.attach(['-s', 'one']);
  const tab = await visit((await WebHub.start(world)).url);
  await tab.work('one');
  await tab.type('echo last-$((1 + 1)); exit 3');
  await tab.page.getByText('The session ended with status 3').waitFor();
  await tab.expect('last-2');
});

test('the keyboard alone opens, switches, searches and leaves', async ({ world, visit }) => {
  await startSessions(world, 'one', 'two');
  const tab = await visit((await WebHub.start(world)).url);
  const { keyboard } = tab.page;
  const focused = () => tab.page.locator(':focus').getAttribute('aria-label');
  await tab.tile('one').and(tab.page.locator(':focus')).waitFor();
  for (const key of ['ArrowRight', 'Enter']) await keyboard.press(key);
  await tab.expect(PROMPT);
  await tab.type("printf '\\033[?1000h'; seq -f line-%g. 300");
  await tab.expect('line-300.');

  await tab.chord('[');
  await keyboard.type('line-17.');
  await tab.expect('line-17.');
  await keyboard.press('Escape');

  await tab.chord('n');
  await tab.page.getByRole('heading', { name: 'one' }).waitFor();
  await tab.expect(/^e2e%>\s*$/);
  expect(await tab.page.locator('.enable-mouse-events').count()).toBe(0);
  await tab.chord('Tab');
  expect(await focused()).toBe('one');
  await keyboard.press('Enter');
  await tab.chord('w');
  expect(await tab.tile('one').and(tab.page.locator(':focus')).count()).toBe(1);
});

test('what is typed right after the chord for a new session goes to that one', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const hub = await WebHub.start(world);
  const tab = await visit(hub.urlAt((await Relay.start(world, hub.port, { rttMs: 300 })).port));
  await tab.work('one');
  await tab.chord('c');
  expect(await outputOf(tab, world, 'echo $MUX_SESSION')).toBe((await world.session('0')).id);

  await tab.chord('w');
  await tab.button('End one').click();
  await tab.button('End').click();
  await tab.entry('one').waitFor({ state: 'detached' });
  expect((await world.session()).name).toBe('0');
});

test('a large paste arrives whole, and cannot end its own brackets', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const tab = await visit((await WebHub.start(world)).url);
  await tab.work('one');
  const filler = 'abcdefghé'.repeat(100_000);
  const expected = world.write('expected', `\x1b[200~${filler}[201~\x1b[201~`);
  const read = `head -c $(wc -c <${expected}) | cmp - ${expected} && echo same-$?`;
  await tab.type(`stty raw -echo; printf '\\033[?2004hready-%s' 1; ${read}`);
  await tab.expect('ready-1');
  await tab.page.evaluate((text) => navigator.clipboard.writeText(text), `${filler}\x1b[201~`);
  await tab.page.keyboard.press('Control+Shift+V');
  await tab.expect('same-0');
});

test("a program's copy reaches the clipboard", async ({ world, visit }) => {
  await startSessions(world, 'one');
  const tab = await visit((await WebHub.start(world)).url);
  await tab.work('one');
  await tab.type(`printf '\\033]52;c;${Buffer.from('héllo').toString('base64')}\\a'`);
  await expect.poll(() => tab.clipboard(), { timeout: PATIENCE_MS }).toBe('héllo');
});

test("a query gets one answer, with the page's own colours", async ({ world, visit }) => {
  await startSessions(world, 'one');
  const tab = await visit((await WebHub.start(world)).url, { colorScheme: 'dark' });
  await tab.work('one');
  const ask = async () => {
    const queries = "printf '\\033[6n\\033[c\\033]11;?\\a' >/dev/tty";
    return outputOf(tab, world, `stty raw -echo min 0 time 10; ${queries}; cat; stty sane`);
  };
  const answers = await ask();
  expect(answers).toMatch(/^\x1b\[\d+;\d+R\x1b\[\?[\d;]+c\x1b\]11;rgb:0e0e\/1111\/1616(\x07|\x1b\\)$/);

  await tab.page.emulateMedia({ colorScheme: 'light' });
  await tab.page.locator('html[style*="light"]').waitFor();
  expect(await ask()).toContain('rgb:ffff/ffff/ffff');
});

test('a title that is HTML stays text, and only web and mail links open', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const script = 'window.opened = []; window.open = (url) => void opened.push(url)';
  const tab = await visit((await WebHub.start(world)).url, { script });
  const html = '<img src=x onerror=opened.push(1)><b id=made>bold</b>';
  const links = ['javascript:opened.push(2)', 'file:///tmp', 'mailto:a@example.org', 'https://example.org/'];
  const lines = links.map((url, index) => `\x1b]8;;${url}\x07link-${index}\x1b]8;;\x07\n`);
  await tab.work('one');
  await tab.type(`cat ${world.write('text', `\x1b]2;${html}\x07${html}\n${lines.join('')}`)}`);
  await tab.entry('one').getByText(html).waitFor();

  await tab.expect('link-3');
  for (const index of links.keys()) {
    // A repaint replaces the row's elements, and one that has been replaced has no box.
    const { x, y } = await until(() => tab.page.locator('.xterm-rows').getByText(`link-${index}`).boundingBox());
    await tab.page.mouse.move(x + 200, y + 5);
    await tab.page.mouse.move(x + 10, y + 5);
    await tab.page.locator('.xterm-cursor-pointer').waitFor();
    await tab.page.mouse.click(x + 10, y + 5);
  }
  await tab.chord('w');
  await tab.tile('one').locator('.screen').getByText(html).waitFor();
  expect(await tab.page.evaluate('opened')).toEqual(links.slice(2));
  expect(await tab.page.locator('#made').count()).toBe(0);
});

test('on a phone, the key row types what the keyboard lacks, and a finger scrolls', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const tab = await visit((await WebHub.start(world)).url, PHONE);
  await tab.work('one');
  await tab.type('seq -f row-%g. 100; stty raw -echo; echo ready-$?; head -c 9 | od -An -tx1');
  await tab.expect('ready-0');
  for (const key of ['Esc', 'Tab', 'Up', 'Left', 'Ctrl']) await tab.button(key).tap();
  await tab.page.keyboard.type('c');
  await tab.expect('1b 09 1b 5b 41 1b 5b 44 03');
  const { x, width } = await tab.button('Right').boundingBox();
  expect(x + width).toBeLessThanOrEqual(PHONE.viewport.width);

  expect(await tab.screen()).not.toContain('row-55.');
  const finger = await tab.page.context().newCDPSession(tab.page);
  await finger.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: [{ x: 20, y: 100 }] });
  for (const y of [200, 300, 450]) {
    await finger.send('Input.dispatchTouchEvent', { type: 'touchMove', touchPoints: [{ x: 20, y }] });
  }
  await tab.expect('row-55.');
});

test('the terminal draws with WebGL where that is fast, and falls back when it is lost', async ({ world, visit }) => {
  await startSessions(world, 'one');
  // Passes Chromium's software WebGL off as a GPU, and keeps what it has drawn readable.
  const script = `
    const { getContext } = HTMLCanvasElement.prototype;
    HTMLCanvasElement.prototype.getContext = function (kind, options) {
      const context = getContext.call(this, kind, { ...options, failIfMajorPerformanceCaveat: false, preserveDrawingBuffer: true });
      if (kind !== 'webgl2') return context;
      const { getExtension } = context;
      context.getExtension = (name) => (name.includes('debug') ? null : getExtension.call(context, name));
      return (window.gl = context);
    };
    window.pixelsOf = (colour) => {
      const pixels = new Uint8Array(4 * gl.drawingBufferWidth * gl.drawingBufferHeight);
      gl.readPixels(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
      return new Uint32Array(pixels.buffer).filter((pixel) => (pixel & 0xffffff) === colour).length;
    };`;
  const tab = await visit((await WebHub.start(world)).url, { script });
  await tab.tile('one').click();
  expect(await tab.page.evaluate('pixelsOf(0xc00000)')).toBe(0);
  await tab.type("printf '\\033[38;2;0;0;192m%s\\n' drawn-$? MMMMMMMMMMMM");
  await until(async () => (await tab.page.evaluate('pixelsOf(0xc00000)')) > 20, 'blue text');
  expect(await tab.page.locator('.xterm-rows').count()).toBe(0);
  await tab.page.evaluate('gl.getExtension("WEBGL_lose_context").loseContext()');
  await tab.expect('drawn-0');
});
