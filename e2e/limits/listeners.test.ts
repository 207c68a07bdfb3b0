// Both sides of each limit under "Listeners and ssh" in docs/limits.md. That on a first `ssh -G` is in agent-choice.
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { WebSocket } from 'ws';
import { NO_DIRECT_DELAY_MS } from '../../client/core/route/backoff';
import { handshake } from '../../client/core/route/handshake';
import { parseKey } from '../../protocol/key';
import { DAEMON_SILENCE_MS, UNAUTHENTICATED_BYTES_MAX, UNAUTHENTICATED_MS } from '../../protocol/limits';
import { encodeFrame, HEADER_SIZE } from '../../protocol/link/frame';
import { Link } from '../../protocol/link/link';
import { DIRECT, LISTEN, STATUS } from '../../protocol/requests';
import { CUT_KEY_MS, KEYS_MAX as DIRECT_KEYS_MAX, SILENT_KEY_MS, UNUSED_KEY_MS } from '../../server/access/direct';
import { KEYS_MAX } from '../../server/access/keyring';
import { LISTENERS_MAX } from '../../server/access/public-listeners';
import { PENDING_PEERS_MAX } from '../../transport/pending-peers';
import { ASK_AGAIN_MS } from '../../transport/ssh/config';
import { LOGIN_MAX_MS } from '../../transport/ssh/login';
import { NOISE_MAX } from '../../transport/ssh/magic-line';
import { streamPipe } from '../../transport/stream-pipe';
import { websocketPipe } from '../../transport/websocket';
import { dial, foregroundDaemon, freePort, Host, TestClock, until } from '../rig';
import { justUnder, range, soon } from '../rig/edges';
import { test } from '../rig/fixture';
import { shellGate } from '../rig/gate';
import { overListener, TestClient } from '../rig/wire/test-client';

test('a listener past the limit is refused, until another has closed', async ({ world }) => {
  const client = await TestClient.withDaemon(world);
  for (const _ of range(LISTENERS_MAX - 1)) await client.call(LISTEN, { url: `ws://127.0.0.1:${await freePort()}` });
  const last = await world.listen('ws');
  await expect(world.listen('ws')).rejects.toThrow(`the daemon has ${LISTENERS_MAX} listeners`);
  expect(await (await world.attach([last.url], last)).ok('echo in')).toBe('in');

  await world.ok(['muxd', 'unlisten', last.url]);
  await world.listen('ws');
});

test('a key past the limit is refused, and the last one opens its listener', async ({ world }) => {
  await world.listen('ws');
  const folder = `${world.home}/.local/state/mux/daemons`;
  const file = `${folder}/${readdirSync(folder).find((name) => name.endsWith('.keys'))}`;
  const stored = JSON.parse(readFileSync(file, 'utf8'));
  const keys = range(KEYS_MAX - 1).map((at) => ({ ...stored.keys[0], id: `key-${at}` }));
  writeFileSync(file, JSON.stringify({ ...stored, keys }));

  const last = await world.listen('ws');
  await expect(world.listen('ws')).rejects.toThrow(`there are ${KEYS_MAX} keys already`);
  expect(await (await world.attach([last.url], last)).ok('echo in')).toBe('in');
});

/** A peer that has reached a listener and has yet to show its key. `admitted` shows it, and says if that worked. */
async function newcomer(world, { url, key }, localAddress = '127.0.0.1') {
  const socket = new WebSocket(url, { localAddress }).on('error', () => {});
  world.defer(() => socket.terminate());
  const [[response]] = await Promise.all([once(socket, 'upgrade'), once(socket, 'open')]);
  const link = new Link(websocketPipe(socket, response.socket));
  const admitted = () =>
    handshake(link, { transport: 'ws', where: url, secret: parseKey(key).secret }).then(
      () => true,
      () => false,
    );
  return { socket, link, admitted };
}

test('of one peer too many without a key, the oldest from the busiest address goes', async ({ world }) => {
  const listener = await world.listen('ws');
  const peers = [await newcomer(world, listener, '127.0.0.2')];
  while (peers.length <= PENDING_PEERS_MAX) peers.push(await newcomer(world, listener));
  const admitted = await Promise.all(peers.map((peer) => peer.admitted()));
  expect(range(peers.length).filter((at) => !admitted[at])).toEqual([1]);
});

test.for([
  ['just in time is admitted', justUnder(UNAUTHENTICATED_MS), true],
  ['too late has been dropped', UNAUTHENTICATED_MS, false],
])('a peer that shows its key %s', async ([, ms, admitted], { world }) => {
  const clock = await TestClock.start(world);
  const peer = await newcomer(world, await world.listen('ws'));
  await clock.jump(ms);
  expect(await peer.admitted()).toBe(admitted);
});

test('a peer may send bytes up to the limit before its key, and one more ends its link', async ({ world }) => {
  const listener = await world.listen('ws');
  const admittedAfter = async (bytes) => {
    const { socket, link, admitted } = await newcomer(world, listener);
    const unknownType = 250;
    socket.send(encodeFrame(unknownType, 0, Buffer.alloc(bytes - 2 * HEADER_SIZE)));
    const ping = link.ping();
    await until(() => link.closed || !link.window.awaits(ping));
    return admitted();
  };
  expect(await admittedAfter(UNAUTHENTICATED_BYTES_MAX)).toBe(true);
  expect(await admittedAfter(UNAUTHENTICATED_BYTES_MAX + 1)).toBe(false);
});

/** Gets a key for a direct link as a client does through `muxd proxy`, without the cost of a login. */
async function directKey(world) {
  const client = await TestClient.connect(world, async ({ self }) => {
    const socket = await dial(world.socket);
    const link = new Link(streamPipe(socket, socket));
    link.send('proxy', 0, { env: { SSH_CONNECTION: '127.0.0.1 1 127.0.0.1 22' } });
    return handshake(link, { transport: 'ssh', where: world.socket, ...self });
  });
  const { port, key } = await client.call(DIRECT, { scheme: 'wss' });
  return { url: `wss://127.0.0.1:${port}`, key };
}

const opens = (world, access) =>
  TestClient.connect(world, overListener(access)).then(
    () => true,
    () => false,
  );

test('of one key for direct links too many, the one that would expire first goes', async ({ world }) => {
  await foregroundDaemon(world);
  const keys = [];
  while (keys.length <= DIRECT_KEYS_MAX) keys.push(await directKey(world));
  expect(await Promise.all([keys[0], keys[1], keys.at(-1)].map((key) => opens(world, key)))).toEqual([
    false,
    true,
    true,
  ]);
});

test('a key for a direct link works until it has been unused for too long', async ({ world }) => {
  const clock = await TestClock.start(world);
  await foregroundDaemon(world);
  const [early, late] = [await directKey(world), await directKey(world)];
  await clock.jump(justUnder(UNUSED_KEY_MS));
  expect(await opens(world, early)).toBe(true);
  await clock.jump(UNUSED_KEY_MS - justUnder(UNUSED_KEY_MS));
  expect(await opens(world, late)).toBe(false);
});

test.for([
  ['was cut', CUT_KEY_MS, ({ direct }) => direct.cut()],
  ['went silent', SILENT_KEY_MS, ({ clock }) => clock.jump(2 * DAEMON_SILENCE_MS)],
])('after its direct link %s, a client needs ssh again only once its key has expired', async (row, { world }) => {
  const [, keptMs, lose] = row;
  const clock = await TestClock.start(world);
  const host = await Host.start(world);
  const direct = await host.relayDirectLinks();
  const term = await world.attach(['--transport', 'wss', 'box']);
  const daemon = await TestClient.connect(host);
  const loginsAfter = async (ms) => {
    await until(() => host.relay.open === 0, 'the link to leave ssh');
    term.kill('SIGSTOP');
    // The client then wakes to its clock before the lost link. Otherwise the jump would use up the time limits of its redial.
    await clock.jump(1);
    await lose({ direct, clock });
    await until(async () => (await daemon.call(STATUS)).sessions[0].clients === 0);
    await clock.jump(ms);
    term.kill('SIGCONT');
    await until(async () => (await daemon.call(STATUS)).sessions[0].clients === 1);
    await term.ok('true');
    return host.logins();
  };
  expect(await loginsAfter(justUnder(keptMs))).toBe(1);
  expect(await loginsAfter(keptMs)).toBe(2);
});

test('while a direct link that was insisted on is blocked, each login waits its time', async ({ world }) => {
  const clock = await TestClock.start(world);
  const host = await Host.start(world);
  const direct = await host.relayDirectLinks();
  const term = await world.attach(['--transport', 'wss', 'box'], { screen: true, cols: 200 });
  await until(() => host.relay.open === 0, 'the link to leave ssh');
  direct.down = true;
  direct.cut();
  await term.screen.waitFor('no direct wss link');

  // Each step takes some real time too.
  const began = performance.now();
  let moved = 0;
  for (; performance.now() - began + moved < justUnder(NO_DIRECT_DELAY_MS); moved += 1000) await clock.jump(1000);
  expect(host.relay.accepted).toBe(2);
  await clock.advance(NO_DIRECT_DELAY_MS - moved);
  await soon(until(() => host.relay.accepted === 3));
});

test('a redial waits for `ssh -G` until the limit, and then logs in with the last answer', async ({ world }) => {
  const clock = await TestClock.start(world);
  const [host, gate, slow] = [await Host.start(world), shellGate(world), world.path('slow')];
  const script = `#!/bin/sh\nif [ "$1" = -G ] && [ -e ${slow} ]; then ${gate.command}; fi\nexec ssh "$@"\n`;
  const env = { MUX_SSH: world.write('slow-ssh', script, 0o755) };
  const term = await world.attach(['--transport', 'ssh', 'box'], { env });
  world.write(slow, '');
  host.relay.cut();
  await gate.reached();

  await clock.advance(justUnder(ASK_AGAIN_MS));
  await host.status();
  expect(host.relay.accepted).toBe(1);
  await clock.advance(ASK_AGAIN_MS - justUnder(ASK_AGAIN_MS));
  await soon(until(() => host.relay.accepted === 2));
  expect(await term.ok('echo back')).toBe('back');
});

test.for([
  ['up to the limit succeeds', `head -c ${NOISE_MAX} /dev/zero`, { name: '0' }],
  [
    'one byte more fails',
    `head -c ${NOISE_MAX + 1} /dev/zero; cat >/dev/null`,
    { error: { code: 'unreachable', message: expect.stringContaining('prints without end') } },
  ],
])('a login that prints %s', async ([, preamble, expected], { world }) => {
  await Host.start(world, { preamble });
  expect(JSON.parse((await world.run(['muxa', 'new', '--host', 'box'])).stdout)).toMatchObject(expected);
});

test.for([
  ['just in time succeeds', justUnder(LOGIN_MAX_MS), { name: '0' }],
  ['too late fails', LOGIN_MAX_MS, { error: { code: 'unreachable', message: expect.stringContaining('timed out') } }],
])('a login that ends %s', async ([, ms, expected], { world }) => {
  const [clock, gate] = [await TestClock.start(world), shellGate(world)];
  await Host.start(world, { preamble: gate.command });
  const creating = world.run(['muxa', 'new', '--host', 'box']);
  await gate.reached();
  await clock.jump(ms);
  gate.open();
  expect(JSON.parse((await creating).stdout)).toMatchObject(expected);
});
