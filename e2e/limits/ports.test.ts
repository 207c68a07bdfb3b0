// Both sides of each limit under "Ports" in docs/limits.md.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { LINK_WAIT_MS } from '../../client/core/ports/local';
import { PORT_CHANNELS_MAX, PORT_LISTENERS_MAX, PORT_WINDOW } from '../../protocol/limits';
import { dial, exchange, FakeDaemon, readToEnd, serveEcho, TestClock, until, wayBy } from '../rig';
import { justUnder, range } from '../rig/edges';
import { test } from '../rig/fixture';

const answerAt = async (place) => String(await exchange(place, 'hello'));

test.for(['-L', '-R'])(
  'a connection to %s past the limit is refused, until another has closed',
  async (flag, { world }) => {
    const [front, back] = [world.path('front'), world.path('back')];
    await serveEcho(world, back);
    const term = await world.attach([flag, `${front}:${back}`], { screen: true, cols: 200 });
    await until(() => existsSync(front));
    const echoes = (socket) => {
      socket.write('x');
      return once(socket, 'data');
    };
    const open = [];
    world.defer(() => open.map((socket) => socket.destroy()));
    while (open.length < PORT_CHANNELS_MAX) {
      open.push(await dial(front));
      await echoes(open.at(-1));
    }
    expect(await answerAt(front)).toBe('');
    if (flag === '-L') await term.screen.waitFor(`already carries ${PORT_CHANNELS_MAX} connections`);

    await echoes(open[0]);
    open.pop().destroy();
    await until(() => answerAt(front), 'room for a connection');
  },
);

test('a -R listener past the limit is refused, and the others work', async ({ world }) => {
  const { port } = await serveEcho(world);
  const paths = range(PORT_LISTENERS_MAX + 1).map((at) => world.path(`front-${at}`));
  const flags = paths.flatMap((path) => ['-R', `${path}:127.0.0.1:${port}`]);
  const term = world.term(['mux', '-N', ...flags]);
  await term.expect(`already has ${PORT_LISTENERS_MAX} listeners`);
  await until(() => paths.slice(0, -1).every((path) => existsSync(path)));
  expect([await answerAt(paths.at(-2)), existsSync(paths.at(-1))]).toEqual(['hello', false]);
});

// Behind a real daemon, the kernel's buffers would hide where the window ends.
test('a connection sends one window, and the next byte waits for credit', async ({ world }) => {
  const [daemon, front] = [await FakeDaemon.start(world), world.path('front')];
  world.term(['mux', '--sock', daemon.socket, '-L', `${front}:127.0.0.1:9`]);
  const { peer } = await daemon.attached();
  await until(() => existsSync(front));
  const socket = await dial(front);
  await new Promise((written) => socket.end(Buffer.alloc(PORT_WINDOW + 1), written));
  const received = () => peer.unread('channel_data').reduce((sum, { body }) => sum + body.length, 0);
  await until(() => received() >= PORT_WINDOW);
  for (const _ of range(3)) await peer.roundTrip();
  expect(received()).toBe(PORT_WINDOW);

  peer.link.send('channel_credit', (await peer.next('channel_open')).id, { bytes: 1 });
  await peer.next('channel_eof');
  expect(received()).toBe(PORT_WINDOW + 1);
});

test.for([
  ['just in time carries a waiting -L connection', justUnder(LINK_WAIT_MS), 'hello'],
  ['too late finds a waiting -L connection closed', LINK_WAIT_MS, ''],
])('a redial that comes %s', async ([, ms, answer], { world }) => {
  const clock = await TestClock.start(world);
  const [way, front, { port }] = [await wayBy(world, 'ws'), world.path('front'), await serveEcho(world)];
  const term = await way.attach(['-L', `${front}:127.0.0.1:${port}`], { screen: true });
  await until(() => existsSync(front));
  way.relay.down = true;
  way.relay.cut();
  await term.screen.waitFor(/reconnecting/i);
  const answering = readToEnd((await dial(front)).end('hello'));
  // The client has dealt with the connection by the time that it has moved its clock.
  await clock.advance(1);
  await clock.jump(ms);
  way.relay.down = false;
  // A key cuts short the wait before the next dial.
  term.send(' ');
  expect(String(await answering)).toBe(answer);
});
