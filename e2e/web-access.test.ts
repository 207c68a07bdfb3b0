// Who gets into the hub, and what it does with bad input.
import { once } from 'node:events';
import { get } from 'node:http';
import { expect } from 'vitest';
import { WebSocket } from 'ws';
import { PAGE_MESSAGE_MAX } from '../client/web/limits';
import { CLOSE, encodeBytes, SOCKET_PATH } from '../client/web/messages';
import { toBytes } from '../protocol/bytes';
import { encodeFrame } from '../protocol/frame';
import { RAW } from '../protocol/messages';
import { Agent, signerAt, until } from './rig';
import { WebHub } from './rig/browser';
import { outputOf, startSessions, test } from './rig/browser-fixture';

async function request({ port }: WebHub, path: string, headers = {}) {
  const [response] = await once(get({ host: '127.0.0.1', port, path, headers }), 'response');
  return { status: response.statusCode, headers: response.headers, body: (await response.toArray()).join('') };
}

/** A page's link, made by hand. */
function dialHub({ port }: WebHub, headers: object = { Origin: `http://127.0.0.1:${port}` }) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}${SOCKET_PATH}`, { headers }).on('error', () => {});
  const heard: string[] = [];
  socket.on('message', (data) => heard.push(String(data)));
  const closed = new Promise((resolve) => socket.on('close', (code, reason) => resolve([code, String(reason)])));
  return { socket, heard, closed, opened: once(socket, 'open') };
}

async function greetHub(hub: WebHub, token = hub.token) {
  const link = dialHub(hub);
  await link.opened;
  link.socket.send(JSON.stringify({ type: 'hello', token, tab: String(Math.random()) }));
  return link;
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
  await dialHub(hub, forwarded).opened;

  const rebound = { Host: `rebound.example:${hub.port}`, Origin: `http://rebound.example:${hub.port}` };
  for (const headers of [rebound, { Origin: 'http://127.0.0.1:9' }, { Origin: 'null' }]) {
    expect(await request(hub, '/main.js', headers)).toMatchObject({
      status: 403,
      body: expect.stringContaining('answers only'),
    });
    await expect(dialHub(hub, headers).opened).rejects.toThrow('403');
  }
  await expect(dialHub(hub, {}).opened).rejects.toThrow('403');
});

test('a link without the token hears nothing, and does not last', async ({ world }) => {
  await startSessions(world, 'private');
  const hub = await WebHub.start(world);
  const [silent, wrong, right] = [dialHub(hub), await greetHub(hub, hub.token.slice(1)), await greetHub(hub)];
  expect(await wrong.closed).toEqual([CLOSE.badToken, expect.stringContaining('the token is wrong')]);
  await silent.closed;
  expect([...silent.heard, ...wrong.heard]).toEqual([]);
  expect(right.socket.readyState).toBe(WebSocket.OPEN);
  right.socket.send(JSON.stringify({ type: 'updated' }));
  await until(() => right.heard.join().includes('private'));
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
  const cases = [
    ['{', CLOSE.refused, /not JSON/],
    ['{"type":"resize","size":{"cols":0,"rows":1}}', CLOSE.refused, /size\.cols/],
    ['{"type":"retry","host":7}', CLOSE.refused, /no host 7/],
    [Uint8Array.of(1, 2, 3), CLOSE.refused, /not one frame/],
    ['x'.repeat(PAGE_MESSAGE_MAX + 1), 1009, /^/],
  ];
  for (const [message, code, reason] of cases) {
    const link = await greetHub(hub);
    link.socket.send(message);
    expect(await link.closed).toEqual([code, expect.stringMatching(reason)]);
  }
  expect(await outputOf(tab, world, 'echo undisturbed')).toBe('undisturbed');
});

test('agent frames from a browser are dropped', async ({ world }) => {
  const agent = await Agent.start(world, 'laptop');
  await startSessions(world, 'one');
  const { socket, heard } = await greetHub(await WebHub.start(world, [], { env: agent.env }));
  const { id, agentSocket } = await world.session();
  const open = { type: 'open', work: 1, session: { host: 0, id }, size: { cols: 80, rows: 24 }, received: 0 };
  socket.send(JSON.stringify({ ...open, active: true }));
  for (const type of [RAW.agent_offer, RAW.agent_data, RAW.agent_close]) socket.send(encodeFrame(type, 1));
  socket.send(encodeBytes(1, { offset: 0, bytes: toBytes('echo after-$?\r'), typed: true }));
  await until(() => heard.join('').includes('after-0'));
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
