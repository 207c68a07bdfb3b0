// Who gets into the hub, and what it does with bad input.

import { once } from 'node:events';
import { get } from 'node:http';
import { expect } from 'vitest';
import { WebSocket } from 'ws';
import { PAGE_MESSAGE_MAX } from '../../client/web/limits';
import { linkPath, WATCH_HUB } from '../../client/web/messages';
import { toBytes, toText } from '../../protocol/bytes';
import { encodeInputHead } from '../../protocol/input';
import { UNAUTHENTICATED_MS } from '../../protocol/limits';
import { encodeFrame } from '../../protocol/link/frame';
import { Link } from '../../protocol/link/link';
import { MESSAGES, PROTOCOL_FIELDS } from '../../protocol/messages';
import { websocketPipe } from '../../transport/websocket';
import { Agent, RawPeer, signerAt, TestClock, until } from '../rig';
import { WebHub } from '../rig/browser/browser';
import { outputOf, startSessions, test } from '../rig/browser/browser-fixture';

async function request({ port }: WebHub, path: string, headers = {}) {
  const [response] = await once(get({ host: '127.0.0.1', port, path, headers }), 'response');
  return { status: response.statusCode, headers: response.headers, body: (await response.toArray()).join('') };
}

function openSocket({ port }: WebHub, headers: object = { Origin: `http://127.0.0.1:${port}` }, host?: number) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}${linkPath(host)}`, { headers }).on('error', () => {});
  return { socket, opened: once(socket, 'open') };
}

/** A page's link, made by hand. It sends a hello unless `secret` is null. */
async function dialHub(hub: WebHub, { host = undefined, secret = hub.token } = {}) {
  const { socket, opened } = openSocket(hub, undefined, host);
  const [[response]] = await Promise.all([once(socket, 'upgrade'), opened]);
  const page = new RawPeer(new Link(websocketPipe(socket, response.socket)));
  if (secret !== null) page.link.send('hello', 0, { version: '', ...PROTOCOL_FIELDS, secret });
  return Object.assign(page, { socket });
}

test('the page is served under a strict policy, and nothing else is', async ({ world }) => {
  const hub = await WebHub.start(world);
  const { status, headers } = await request(hub, '/');
  expect(status).toBe(200);
  expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(headers['content-security-policy']).not.toContain('unsafe');
  for (const path of ['/muxweb.js', '/../muxweb.js', '/..%2fmuxweb.js', '/%', '//', '/constructor']) {
    expect(await request(hub, path)).toMatchObject({ status: 404, body: expect.stringContaining('no such file') });
  }
});

test('a foreign name or page is refused, even one on another local port', async ({ world }) => {
  const hub = await WebHub.start(world);
  const forwarded = { Host: 'localhost:9', Origin: 'http://localhost:9' };
  expect((await request(hub, '/', forwarded)).status).toBe(200);
  await openSocket(hub, forwarded).opened;

  const rebound = { Host: `rebound.example:${hub.port}`, Origin: `http://rebound.example:${hub.port}` };
  for (const headers of [rebound, { Origin: 'http://127.0.0.1:9' }, { Origin: 'null' }]) {
    expect(await request(hub, '/main.js', headers)).toMatchObject({
      status: 403,
      body: expect.stringContaining('answers only'),
    });
    await expect(openSocket(hub, headers).opened).rejects.toThrow('403');
  }
  await expect(openSocket(hub, {}).opened).rejects.toThrow('403');
});

test('a link without the token hears nothing, and does not last', async ({ world }) => {
  await startSessions(world, 'private');
  const clock = await TestClock.start(world);
  const hub = await WebHub.start(world);
  const [silent, wrong, right] = [
    await dialHub(hub, { secret: null }),
    await dialHub(hub, { secret: 'x' }),
    await dialHub(hub),
  ];
  for (const page of [silent, wrong, right]) page.link.send('request', 1, { method: WATCH_HUB.name });
  expect(await wrong.closed()).toMatchObject({
    code: 'bad_key',
    message: expect.stringContaining('the token is wrong'),
  });
  await until(() => JSON.stringify(right.unread('event')).includes('private'));
  await clock.advance(UNAUTHENTICATED_MS);
  await silent.closed();
  expect([silent, wrong].flatMap((page) => [...page.unread('hello'), ...page.unread('event')])).toEqual([]);
  await right.roundTrip();
});

test('the token leaves the address bar, and is in no request, cookie or log', async ({ world, visit }) => {
  await startSessions(world, 'private');
  const hub = await WebHub.start(world);
  const home = `http://127.0.0.1:${hub.port}/`;
  const tab = await visit(home);
  await tab.page.getByText('needs its token').waitFor();
  await tab.page.goto(`${home}#wrong`);
  await tab.page.getByText('The token is wrong').waitFor();
  expect(await tab.page.content()).not.toContain('private');

  const requests = [];
  tab.page.on('request', (each) => requests.push([each.url().replace(/#.*/, ''), each.headers()]));
  await tab.page.goto(hub.url);
  await tab.entry('private').waitFor();
  expect(tab.page.url()).toBe(home);
  expect(requests.map(([url]) => new URL(url).host)).toEqual(requests.map(() => new URL(home).host));
  expect(JSON.stringify([requests, await tab.page.context().storageState()])).not.toContain(hub.token);
  expect([hub.stdout, hub.stderr]).toEqual([`${hub.url}\n`, '']);
});

test('a bad message costs its own link and nothing more', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const hub = await WebHub.start(world);
  const tab = await visit(hub.url);
  await tab.work('one');
  const view = { kind: 'stream', cols: 0, rows: 1, serial: 1 };
  const cases = [
    [{}, (page) => page.socket.send(encodeFrame(MESSAGES.request.type, 1, Uint8Array.of(0xd9))), /not msgpack/],
    [{ host: 0 }, (page) => page.link.send('view', 1, view), /wrong cols/],
    [{ host: 7 }, () => {}, /no host 7/],
    [{}, (page) => page.socket.send('x'.repeat(PAGE_MESSAGE_MAX + 1)), /hung up/],
  ];
  for (const [options, send, reason] of cases) {
    const page = await dialHub(hub, options);
    send(page);
    expect((await page.closed()).message).toMatch(reason);
  }
  expect(await outputOf(tab, world, 'echo undisturbed')).toBe('undisturbed');
});

test('agent frames from a browser are dropped', async ({ world }) => {
  const agent = await Agent.start(world, 'laptop');
  await startSessions(world, 'one');
  const hub = await WebHub.start(world, [], { env: agent.env });
  const page = await until(async () => {
    const dialled = await dialHub(hub, { host: 0 });
    return dialled.next('hello').then(
      () => dialled,
      () => undefined,
    );
  }, 'the hub to reach the daemon');
  const { id, agentSocket } = await world.session();
  page.link.send('attach', 1, {
    token: 't',
    id,
    view: { kind: 'stream', cols: 80, rows: 24, serial: 1, active: true },
  });
  await page.next('attached');
  for (const name of ['agent_offer', 'channel_data', 'channel_eof']) page.link.sendRaw(name, 1);
  page.link.sendRaw('input', 1, encodeInputHead({ offset: 0, typed: true }), toBytes('echo after-$?\r'));
  await until(() => page.unread('output').some(({ body }) => toText(body).includes('after-0')));
  expect((await world.session()).attached).toMatchObject([{ offers: false }]);
  expect(await signerAt(agentSocket)).toBeNull();
});

test('a port in use, a wrong port and a wrong target each get one line', async ({ world }) => {
  const { port } = await WebHub.start(world);
  const cases = [
    [['--port', String(port)], 255, `port ${port} is in use`],
    [['--port', '70000'], 2, 'is not a port'],
    [['ws://nowhere'], 2, "is not a listener's URL"],
    [['--sock', `/${'x'.repeat(200)}`], 2, 'too long'],
  ];
  for (const [args, status, cause] of cases) {
    const stderr = expect.stringMatching(new RegExp(`^muxweb: .*${cause}.*; .*\n$`));
    expect(await world.run(['muxweb', ...args])).toEqual({ status, stdout: '', stderr });
  }
});
