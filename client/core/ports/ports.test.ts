// Both ends of port forwarding, over a link in memory and real sockets.

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { describe, expect, vi } from 'vitest';
import { accepts, dial, exchange, freePort, readToEnd, serve, serveEcho, until } from '../../../e2e/rig';
import { test } from '../../../e2e/rig/fixture';
import { RawPeer } from '../../../e2e/rig/wire/peer';
import { MACHINE_NAMES, servicePort } from '../../../machine/forward-names';
import { ChannelTable } from '../../../protocol/channels/table';
import { Failure } from '../../../protocol/failure';
import { parseForward } from '../../../protocol/forwarding';
import { PORT_LISTENERS_MAX, PORT_WINDOW } from '../../../protocol/limits';
import { Caller } from '../../../protocol/link/caller';
import { Responder } from '../../../protocol/link/responder';
import { linkPair } from '../../../protocol/testing/pipes';
import { servePorts } from '../../../server/link/ports';
import { LINK_WAIT_MS } from './local';
import { Ports } from './ports';
import { RETAKE_PAUSE_MS } from './remote';
import { QUIET_MS, Reporter } from './reporter';

/** Each forward is written as on the command line, such as "L 80:db:80". */
function start(world, ...forwards) {
  vi.stubEnv('MUX_RUNTIME_DIR', world.runtime);
  const notices = [];
  const parsed = forwards.map((each) => parseForward(each[0], each.slice(2), MACHINE_NAMES));
  const ports = new Ports('box', (text) => notices.push(text));
  for (const forward of parsed) ports.add(forward);
  let links = [];
  const cut = () => {
    for (const link of links) link.destroy(new Failure('lost', 'cut'));
  };
  const redial = () => {
    const { a, b } = linkPair({ flowing: true });
    links = [a, b];
    servePorts(new ChannelTable(b, 'daemon'), new Responder(b, expect.unreachable, expect.unreachable));
    ports.connect({ link: a, caller: new Caller(a), channels: new ChannelTable(a, 'client') });
  };
  redial();
  world.defer(() => {
    ports.close();
    cut();
  });
  return { ports, notices, cut, redial };
}

const answerAt = async (place, text = 'hi') => String(await exchange(place, text));
const working = (place) => until(() => answerAt(place).catch(() => ''), `an answer at ${place}`);

/** Timers move fifty times as fast until the test ends. */
function hurry(world) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const timer = setInterval(() => vi.advanceTimersByTime(RETAKE_PAUSE_MS), RETAKE_PAUSE_MS / 50);
  world.defer(() => vi.useRealTimers() && clearInterval(timer));
}

describe.each(['L', 'R'])('-%s', (flag) => {
  async function forwardTo(world, target) {
    const port = await freePort();
    const client = start(world, `${flag} ${port}:127.0.0.1:${target.port}`);
    await until(() => accepts(port));
    return { port, ...client };
  }

  test('carries several windows in each direction, on several connections at once', async ({ world }) => {
    const echo = await serveEcho(world);
    const { port, notices } = await forwardTo(world, echo);
    const loads = [1, 2, 3].map(() => randomBytes(3 * PORT_WINDOW + 1));
    const answers = await Promise.all(loads.map((load) => exchange(port, load)));
    expect(answers.map((answer, index) => answer.equals(loads[index]))).toEqual([true, true, true]);
    await until(() => echo.sockets.size === 0);
    expect(notices).toEqual([]);
  });

  test('the caller may finish first, even without a byte, and still be answered', async ({ world }) => {
    const counter = await serve(world, async (socket) => socket.end(`${(await readToEnd(socket)).length} bytes`));
    const { port } = await forwardTo(world, counter);
    expect([await answerAt(port, 'four'), await answerAt(port, '')]).toEqual(['4 bytes', '0 bytes']);
  });

  test('the target may finish first, and still be told', async ({ world }) => {
    const heard = [];
    const target = await serve(world, async (socket) => heard.push(String(await readToEnd(socket.end('bye')))));
    const socket = await dial((await forwardTo(world, target)).port);
    expect(String(await readToEnd(socket))).toBe('bye');
    socket.end('wait');
    await until(() => heard.includes('wait'));
  });

  test('a caller that leaves stops an endless sender, and is no news', async ({ world }) => {
    const endless = await serve(world, function flood(socket) {
      socket.resume().write(Buffer.alloc(65536), (error) => error || setImmediate(flood, socket));
    });
    const { port, notices } = await forwardTo(world, endless);
    const socket = await dial(port);
    await once(socket, 'data');
    socket.destroy();
    await until(() => endless.sockets.size === 0);
    expect(notices).toEqual([]);
  });

  test('joins unix sockets, and removes its own when it closes', async ({ world }) => {
    const [front, back] = [world.path('front'), world.path('back')];
    await serveEcho(world, back);
    const { ports } = start(world, `${flag} ${front}:${back}`);
    expect(await working(front)).toBe('hi');
    ports.close();
    await until(() => !existsSync(front));
  });

  test('a storm of failed dials is one line, and the forward goes on', async ({ world }) => {
    const target = await freePort();
    const { port, notices } = await forwardTo(world, { port: target });
    await Promise.allSettled(Array.from({ length: 30 }, () => exchange(port, 'hi')));
    await serveEcho(world, target);
    expect(await answerAt(port)).toBe('hi');
    expect(notices).toEqual([expect.stringContaining(`cannot connect to 127.0.0.1:${target} (connection refused)`)]);
  });

  test('a taken port is reported once, spares the others, and is tried again on a later link', async ({ world }) => {
    const [echo, squatter, other] = [
      await serveEcho(world),
      await serveEcho(world, await freePort()),
      await freePort(),
    ];
    const forwards = [squatter.port, other].map((port) => `${flag} ${port}:127.0.0.1:${echo.port}`);
    const { notices, cut, redial } = start(world, ...forwards);
    for (const port of [other, other, squatter.port]) {
      if (port !== other) await squatter.close();
      cut();
      redial();
      expect(await working(port)).toBe('hi');
    }
    expect(notices).toEqual([expect.stringContaining(`cannot listen on localhost:${squatter.port} (it is in use)`)]);
  });
});

describe('between links', () => {
  test('a connection to -L waits for the next link, but not for ever', async ({ world }) => {
    const port = await freePort();
    const { cut, redial } = start(world, `L ${port}:127.0.0.1:${(await serveEcho(world)).port}`);
    await working(port);
    cut();
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    world.defer(vi.useRealTimers);
    const early = answerAt(port, 'early');
    await until(() => vi.getTimerCount() === 1);
    vi.advanceTimersByTime(LINK_WAIT_MS - 1);
    const late = answerAt(port, 'late');
    await until(() => vi.getTimerCount() === 2);
    vi.advanceTimersByTime(1);
    redial();
    expect([await early, await late]).toEqual(['', 'late']);
  });

  async function anyPort(world) {
    const client = start(world, `R 0:127.0.0.1:${(await serveEcho(world)).port}`);
    const announced = async (index) =>
      Number(/listening on localhost:(\d+)/.exec(await until(() => client.notices[index]))[1]);
    const port = await announced(0);
    expect(await answerAt(port)).toBe('hi');
    return { ...client, port, announced };
  }

  test('-R 0 keeps its port, waiting for the listener of the link before to close', async ({ world }) => {
    const { port, notices, cut, redial } = await anyPort(world);
    cut();
    await until(async () => !(await accepts(port)));
    const lingering = await serveEcho(world, port);
    vi.useFakeTimers({ toFake: ['setTimeout'] });
    world.defer(vi.useRealTimers);
    redial();
    await until(() => vi.getTimerCount() === 1);
    await lingering.close();
    vi.advanceTimersByTime(RETAKE_PAUSE_MS);
    expect(await working(port)).toBe('hi');
    expect(notices).toHaveLength(1);
  });

  test('-R 0 takes another port, and says so, where its own stays taken', async ({ world }) => {
    const { port, announced, cut, redial } = await anyPort(world);
    cut();
    await until(async () => !(await accepts(port)));
    await serve(world, (socket) => socket.destroy(), port);
    hurry(world);
    redial();
    expect(await answerAt(await announced(1))).toBe('hi');
  });
});

test('the client dials what its -R named, and nothing that the daemon names', async ({ world }) => {
  const [named, secret] = [await serveEcho(world), await serveEcho(world)];
  const { a, b } = linkPair({ flowing: true });
  const ports = new Ports('box', () => {});
  ports.add(parseForward('R', `1:127.0.0.1:${named.port}`, MACHINE_NAMES));
  world.defer(() => a.close());
  const daemon = new RawPeer(b);
  ports.connect({ link: a, caller: new Caller(a), channels: new ChannelTable(a, 'client') });
  const { id: forward } = await daemon.next('request');
  b.send('event', forward, { event: { port: 1 } });
  const to = { host: '127.0.0.1', port: secret.port };
  b.send('channel_open', 2, { service: 'local-forward', params: { to } });
  b.send('channel_open', 4, { service: 'remote-forward', params: { to, request: forward + 1 } });
  b.send('channel_open', 6, { service: 'remote-forward', params: { to } });
  b.send('channel_open', 8, { service: 'remote-forward', params: { to, request: forward } });
  await until(() => named.sockets.size === 1);
  await daemon.roundTrip();
  expect(daemon.unread('channel_close').map(({ id }) => id)).toEqual([2, 4, 6]);
  expect(secret.sockets.size).toBe(0);
});

test('-D carries a request that came, with its data and its end, while there was no link', async ({ world }) => {
  const [proxy, { port }] = [await freePort(), await serveEcho(world)];
  const { cut, redial } = start(world, `D ${proxy}`);
  await until(() => accepts(proxy));
  cut();
  for (const data of ['hi', '']) {
    const socket = (await dial(proxy)).end(
      Buffer.from([4, 1, port >> 8, port & 255, 127, 0, 0, 1, 0, ...Buffer.from(data)]),
    );
    await once(socket, 'data');
    const answer = readToEnd(socket);
    redial();
    expect(String(await answer)).toBe(data);
    cut();
  }
});

test("a service's name is looked up on this machine", () => {
  const services = '# web\nhttp 81/udp\nhttp\t80/tcp www # page\n';
  expect(['http', 'www', 'page'].map((name) => servicePort(services, name))).toEqual([80, 80, undefined]);
});

test('listeners past the limit are refused', async ({ world }) => {
  const paths = Array.from({ length: PORT_LISTENERS_MAX + 1 }, (_, index) => world.path(`s${index}`));
  const { notices } = start(world, ...paths.map((path) => `R ${path}:localhost:1`));
  await until(() => notices.length > 0 && paths.filter(existsSync).length === PORT_LISTENERS_MAX);
  expect(notices).toEqual([expect.stringContaining(`already has ${PORT_LISTENERS_MAX} listeners`)]);
});

test("failures are reported again after a quiet time, and the daemon's words stay text", () => {
  const notices = [];
  const reporter = new Reporter(parseForward('L', '1:db:2', MACHINE_NAMES), (text) => notices.push(text));
  for (const now of [0, QUIET_MS - 1, QUIET_MS]) reporter.connectionFailed(`\x1b[2J${now}`, now);
  expect(notices.map((text) => /\((.*)\)/.exec(text)[1])).toEqual(['[2J0', `[2J${QUIET_MS}`]);
});
