// -L and -R, as a user gives them to mux.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { PORT_WINDOW } from '../../protocol/limits';
import {
  accepts,
  dial,
  exchange,
  freePort,
  RELAYED,
  serve,
  serveEcho,
  TestClock,
  TRANSPORTS,
  until,
  wayBy,
} from '../rig';
import { test } from '../rig/fixture';

const answerAt = async (place) => String(await exchange(place, 'hi'));
const working = (place) => until(() => answerAt(place).catch(() => ''), `an answer at ${place}`);

/** Attaches with one -L and one -R that both lead to the target. */
async function bothWays(way, target) {
  const ports = [await freePort(), await freePort()];
  const term = await way.attach([
    '-L',
    `${ports[0]}:localhost:${target.port}`,
    '-R',
    `${ports[1]}:localhost:${target.port}`,
  ]);
  for (const port of ports) await until(() => accepts(port));
  return { term, ports };
}

test.for(TRANSPORTS)('both carry data and a half-close over %s, until the detach', async (transport, { world }) => {
  const { term, ports } = await bothWays(await wayBy(world, transport), await serveEcho(world));
  const load = randomBytes(transport === 'quic' ? 200_000 : 2 * PORT_WINDOW + 1);
  for (const answer of await Promise.all(ports.map((port) => exchange(port, load))))
    expect(answer.equals(load)).toBe(true);
  for (const port of ports) expect(await accepts({ host: '127.0.0.2', port })).toBe(false);
  await term.detach();
  for (const port of ports) await until(async () => !(await accepts(port)));
});

test.for(RELAYED)('both return after a redial over %s', async (transport, { world }) => {
  const way = await wayBy(world, transport);
  const { term, ports } = await bothWays(way, await serveEcho(world));
  if (way.sshRelay) way.sshRelay.down = true;
  way.relay.down = true;
  way.relay.cut();
  await term.expect(/reconnect/i);
  const meanwhile = answerAt(ports[0]);
  way.relay.down = false;
  expect([await meanwhile, await working(ports[1])]).toEqual(['hi', 'hi']);
});

test.concurrent('-R returns on its port though the daemon never saw the old link die', async ({ world }) => {
  const clock = await TestClock.start(world);
  const way = await wayBy(world, 'ws');
  const term = world.term(['mux', '-R', `0:localhost:${(await serveEcho(world)).port}`, ...way.args], way);
  const port = Number((await term.expect(/listening on localhost:(\d+)\D/))[1]);
  way.relay.freeze();
  await clock.during(way.relay.nextConnection());
  await term.ok('true');
  expect(await working(port)).toBe('hi');
});

test('a connection outlives the move from ssh', async ({ world }) => {
  const way = await wayBy(world, 'ssh moved to wss');
  const port = await freePort();
  way.relay.hold();
  world.term(['mux', '-L', `${port}:localhost:${(await serveEcho(world)).port}`, ...way.args]);
  const socket = await until(() => dial(port).catch(() => false));
  const echo = async (text) => {
    socket.write(text);
    return String(await once(socket, 'data'));
  };
  expect(await echo('over ssh')).toBe('over ssh');
  way.relay.release();
  await until(() => way.sshRelay.open === 0);
  expect(await echo('direct')).toBe('direct');
});

test("unix sockets work on each side, start at each side's folder, and are removed at the end", async ({ world }) => {
  const way = await wayBy(world, 'ssh');
  await Promise.all([world.path('near-echo'), `${way.far.home}/far-echo`].map((path) => serveEcho(world, path)));
  const term = await way.attach(['-L', './near:./far-echo', '-R', './far:./near-echo']);
  const paths = [world.path('near'), `${way.far.home}/far`];
  expect(await Promise.all(paths.map(working))).toEqual(['hi', 'hi']);
  term.type('exit');
  await until(() => !paths.some(existsSync));
});

test.for(['-L', '-R'])('a taken port of %s is reported, and the session goes on', async (flag, { world }) => {
  const { port } = await serveEcho(world);
  const term = await world.attach([flag, `${port}:localhost:1`], { cols: 160 });
  await until(
    () => term.output.includes(`cannot listen on localhost:${port} (it is in use)`),
    () => term.output,
  );
  expect(await term.ok('echo alive')).toBe('alive');
});

test('typing goes ahead of a transfer that fills a slow link', async ({ world }) => {
  const way = await wayBy(world, 'ssh', { rttMs: 50, bytesPerSecond: 200_000 });
  let arrived = 0;
  const sink = await serve(world, (socket) =>
    socket.on('data', ({ length }) => {
      arrived += length;
    }),
  );
  const { term, ports } = await bothWays(way, sink);
  for (const port of ports) (await dial(port)).write(Buffer.alloc(20 * PORT_WINDOW));
  await until(() => arrived > 200_000);
  const before = arrived;
  await term.ok('true');
  // The relay alone would hold a megabyte ahead of the keystrokes, in each direction.
  expect(arrived - before).toBeLessThan(600_000);
});
