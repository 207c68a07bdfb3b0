// `mux open` and BROWSER, from a host with a loopback of its own.
import { expect } from 'vitest';
import { ARM_MS, REQUEST_MS, REQUESTS_MAX } from '../../client/core/laptop/consent';
import { CALLBACK_MS } from '../../client/core/laptop/host-ports';
import { UNASKED } from '../../client/mux/laptop/open-url';
import { accepts, FakeDaemon, freePort, PREFIX, serve, TestClock, until } from '../rig';
import { test } from '../rig/fixture';
import { answerAt, BOX, FarDesk, fakeBrowser, paintBlank, WIDE } from './far-desk';

const login = (port) => `https://login.example/?redirect_uri=http%3A%2F%2Flocalhost%3A${port}%2F`;

test('BROWSER asks whoever typed last, shows the real host, and outlasts an upgrade', async ({ world }) => {
  const desk = await FarDesk.start(world);
  const laptop = world.machine('laptop');
  const laptopUrls = fakeBrowser(laptop);
  const [first, second] = [await world.attach(BOX, WIDE), await laptop.attach(BOX, WIDE)];
  const url = 'https://bank.example@real.example/$(touch%20ran);x';
  await first.ok(`"$BROWSER" '${url}'`);
  await desk.accept(first, 'box#0 asks to open real.example; Ctrl-\\ Enter opens it');
  await until(() => desk.urls().length > 0);
  await second.ok('muxd upgrade');
  await second.ok('"$BROWSER" https://later.example/');
  await desk.accept(second, 'asks to open later.example');
  await until(() => laptopUrls().length > 0);
  expect([desk.urls(), laptopUrls()]).toEqual([[url], ['https://later.example/']]);
});

test("a login's port is forwarded first and for a while, and its offer gives way to the URL", async ({ world }) => {
  const [desk, port] = [await FarDesk.start(world), await freePort()];
  const term = await world.attach(BOX, WIDE);
  await desk.serve(term, port);
  await desk.clock.during(term.screen.waitFor(`listens on port ${port}`));
  await term.ok(`mux open '${login(port)}'`);
  expect(await accepts(port)).toBe(false);
  await desk.accept(term, `login.example, forwarding port ${port}`);
  await until(() => desk.urls().length > 0);
  expect(await answerAt(port)).toBe('far');
  await term.screen.waitUntil(() => !term.screen.text().includes('Enter'));
  await desk.clock.jump(CALLBACK_MS);
  await until(async () => !(await accepts(port)));
});

test('a port that is taken here is left alone: a page gets another, and a login is told why not', async ({ world }) => {
  const [desk, port] = [await FarDesk.start(world), await freePort()];
  await serve(world, (socket) => socket.end('near'), port);
  const term = await world.attach(BOX, WIDE);
  await desk.serve(term, port);
  await term.ok(`mux open '${login(port)}'`);
  await desk.accept(term, 'login.example');
  await term.screen.waitFor(/did not open login.example.*it is in use/);
  await term.ok(`mux open http://0.0.0.0:${port}/page`);
  await desk.accept(term, 'asks to open 0.0.0.0');
  const [, other] = /^http:\/\/localhost:(\d+)\/page$/.exec(await until(() => desk.urls().join()));
  expect([await answerAt(port), await answerAt(Number(other))]).toEqual(['near', 'far']);
});

test('with no client, or only a watcher, it fails at once and prints the URL', async ({ world }) => {
  await world.ok(['muxa', 'new', '-s', 'job']);
  const { id } = await world.session();
  await world.attach(['--read-only']);
  const open = (url) => world.run(['mux', 'open', url], { env: { MUX_SESSION: id } });
  const { status, stderr } = await open('https://docs.example/a');
  expect([status, stderr]).toEqual([
    255,
    expect.stringMatching(/^https:\/\/docs.example\/a\nmux: no client is attached/),
  ]);
  const term = await world.attach();
  expect(await term.variable('BROWSER')).toBeUndefined();
  expect((await open('https://docs.example/a')).status).toBe(0);
  expect((await open('file:///etc/passwd')).status).toBe(2);
});

test('BROWSER may be a list and a command line, and without it the desktop opens the URL', async ({ world }) => {
  const urls = fakeBrowser(world);
  const { BROWSER } = world.env;
  world.writeSettings('hosts: {local: {open: always}}\n');
  world.write(`${world.bin}/xdg-open`, `#!/bin/sh\nexec ${BROWSER} "desktop $1"\n`, 0o755);
  for (const value of [`missing:false:env A=1 ${BROWSER} '%s'`, undefined, 'false']) {
    const term = await world.attach([], { ...WIDE, env: { BROWSER: value } });
    const before = urls().length;
    await term.ok("mux open 'https://a.example/$(b)'");
    if (value === 'false') await term.screen.waitFor('no browser opened https://a.example/');
    else await until(() => urls().length > before);
    await term.detach();
  }
  expect(urls()).toEqual(['https://a.example/$(b)', 'desktop https://a.example/$(b)']);
});

/** A client of a hand-made daemon. `ask` resolves to the client's reason for refusing, if it has one. */
async function hostile(world, { args = [], paints = true } = {}) {
  const [clock, daemon, urls] = [await TestClock.start(world), await FakeDaemon.start(world), fakeBrowser(world)];
  const term = world.term(['mux', '--sock', daemon.socket, ...args], WIDE);
  const { peer } = await daemon.attached();
  if (paints) paintBlank(peer);
  let id = 0;
  const ask = async (url) => {
    id += 2;
    peer.link.send('channel_open', id, { service: 'open-url', params: { session: 'fake-session', url } });
    return (await peer.next('channel_close', id)).body.reason;
  };
  return { clock, term, urls, ask, peer };
}

test('a hostile daemon opens only the web address that the user has read and accepted', async ({ world }) => {
  const { clock, term, urls, ask } = await hostile(world);
  for (const url of ['file:///etc/passwd', '--gpu-launcher=x', 'vscode://x', 'javascript:1'])
    expect(await ask(url)).toMatch('is not a web address');
  const names = Array.from({ length: REQUESTS_MAX }, (_, n) => `n${n}.example`);
  term.send(PREFIX);
  await clock.advance(ARM_MS);
  for (const name of names) expect(await ask(`https://${name}/`)).toBeUndefined();
  expect(await ask('https://more.example/')).toMatch('too many requests');
  await term.screen.waitFor('n0.example');
  await clock.advance(ARM_MS);
  term.send('\r');
  await term.screen.waitFor('had only just appeared');
  term.send('typing\r');
  term.chord('\x1b');
  await clock.during(term.screen.waitFor('n1.example'));
  await clock.jump(REQUEST_MS);
  await term.screen.waitFor('n2.example');
  await clock.advance(ARM_MS);
  term.send(`${PREFIX}\r${PREFIX}\r`);
  await term.screen.waitFor('n3.example');
  expect(await until(() => urls().join())).toBe('https://n2.example/');
});

test('a daemon that keeps the notice from being drawn cannot have its request accepted', async ({ world }) => {
  const { clock, term, urls, ask, peer } = await hostile(world, { paints: false });
  await ask('https://hidden.example/');
  await clock.advance(2 * ARM_MS);
  term.chord('\r');
  term.send('x');
  await peer.next('input');
  paintBlank(peer);
  term.resize(WIDE.cols, 30);
  await term.screen.waitFor('asks to open hidden.example');
  expect(urls()).toEqual([]);
  await clock.advance(ARM_MS);
  term.chord('\r');
  await until(() => urls().length > 0);
});

test('`open: always` asks after all when a host floods', async ({ world }) => {
  world.writeSettings('hosts: {local: {open: always}}\n');
  const { term, urls, ask } = await hostile(world);
  for (let n = 0; n <= UNASKED.max; n++) await ask(`https://n${n}.example/`);
  await term.screen.waitFor(`asks to open n${UNASKED.max}.example`);
  await until(() => urls().length === UNASKED.max);
});

test('a read-only client opens nothing, whatever its daemon and its settings say', async ({ world }) => {
  world.writeSettings('hosts: {local: {open: always}}\n');
  const { urls, ask } = await hostile(world, { args: ['--read-only'] });
  expect([await ask('https://a.example/'), urls()]).toEqual(['the client only watches this host', []]);
});
