// Both sides of each limit under "Link" in docs/limits.md.
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { HELLO_MS } from '../../client/core/route/hello-limit';
import { slices, toBytes } from '../../protocol/bytes';
import { DIRECTORY } from '../../protocol/directory';
import {
  ATTACHMENTS_MAX,
  CLIENT_SILENCE_MS,
  DAEMON_SILENCE_MS,
  FAR_BEHIND_BYTES,
  FRAME_PAYLOAD_MAX,
  HEARTBEAT_MS,
  INPUT_GAP_MS,
  INPUT_QUEUE_MAX,
  INPUT_WINDOW,
  MESSAGE_MAX,
  NESTING_MAX,
  OUTPUT_WINDOW,
  PIPE_QUEUE_MAX,
  REQUESTS_MAX,
} from '../../protocol/limits';
import { encodeFrame, HEADER_SIZE } from '../../protocol/link/frame';
import { TICK_MS } from '../../protocol/link/heartbeat';
import { pack } from '../../protocol/link/msgpack';
import { encodeOutputHead } from '../../protocol/output';
import { KILL, STATUS } from '../../protocol/requests';
import { FIND, SEND, WAIT_EXIT } from '../../protocol/script';
import { CLOSE_WAIT_MS, LINGER_MS } from '../../transport/stream-pipe';
import { muxa } from '../muxa/muxa';
import { FakeDaemon, foregroundDaemon, RawClient, TestClock, until, wayBy } from '../rig';
import { justUnder, range, soon } from '../rig/edges';
import { test } from '../rig/fixture';
import { socketGate } from '../rig/gate';
import { opaque, startPrinter } from '../rig/terminal/printer';
import { NO_VIEW, overUnix, TestClient } from '../rig/wire/test-client';

const MIB = 1024 * 1024;

test('the largest frame is taken, and one byte more ends that link alone', async ({ world }) => {
  const other = await TestClient.withDaemon(world);
  const client = await RawClient.connect(world);
  const unknownType = 250;
  client.sendFrame(unknownType, 0, Buffer.alloc(FRAME_PAYLOAD_MAX));
  await client.roundTrip();

  const header = Buffer.from(encodeFrame(unknownType, 0));
  header.writeUInt32LE(FRAME_PAYLOAD_MAX + 1, HEADER_SIZE - 4);
  client.socket.write(header);
  expect(await client.closed()).toMatchObject({ code: 'malformed' });
  expect((await other.call(STATUS)).sessions).toEqual([]);
});

test('the largest request is answered, and one byte more is `too_large`', async ({ world }) => {
  const client = await TestClient.withDaemon(world);
  const params = (length) => ({ unknownField: Buffer.alloc(length) });
  const overhead = pack({ method: STATUS.name, params: params(MIB) }).length - MIB;
  await expect(client.call(STATUS, params(MESSAGE_MAX - overhead + 1))).rejects.toMatchObject({ code: 'too_large' });
  expect((await client.call(STATUS, params(MESSAGE_MAX - overhead))).sessions).toEqual([]);
});

test('a reply just under the limit arrives, and a larger reply or event is `too_large`', async ({ world }) => {
  const client = await TestClient.withDaemon(world);
  const tagged = (length) => client.create(['cat'], { tags: { long: 'x'.repeat(length) } });
  await tagged(MESSAGE_MAX - 1024);
  expect((await client.call(STATUS)).sessions).toHaveLength(1);
  const { id } = await tagged(1024);
  await expect(client.call(STATUS)).rejects.toMatchObject({ code: 'too_large' });
  await expect(client.call(DIRECTORY, { scope: 'all' })).rejects.toMatchObject({ code: 'too_large' });
  expect((await client.call(FIND, { session: id })).id).toBe(id);
});

// The kernel takes a part of one reply.
test.for([
  ['just under the limit unread gets it all later', PIPE_QUEUE_MAX / MIB - 1, 'answered'],
  ['more unread loses its link', PIPE_QUEUE_MAX / MIB + 1, 'lost'],
])('a client that leaves %s', async ([, mebibytes, expected], { world }) => {
  const [other, client] = [await TestClient.withDaemon(world), await TestClient.connect(world)];
  const [large, small] = [await other.create(['cat'], { tags: { long: 'x'.repeat(MIB) } }), await other.create()];
  client.connection.socket.pause();
  const replies = Promise.all(range(mebibytes).map(() => client.call(FIND, { session: large.id })));
  const outcome = replies.then(
    () => 'answered',
    ({ code }) => code,
  );
  // These requests were sent first, so they are answered by the time that the daemon has ended a program.
  await other.call(KILL, { session: small.id });
  client.connection.socket.resume();
  expect(await outcome).toBe(expected);
});

test('an attachment past the limit is refused, until another has left', async ({ world }) => {
  const client = await TestClient.withDaemon(world);
  // The limit is the link's. Several sessions share the load, since each attach saves the state of all its session's clients.
  const sessions = await Promise.all(range(16).map(() => client.create()));
  const { id } = sessions[0];
  const attachTo = (at) => client.attach(sessions[at % sessions.length].id, NO_VIEW);
  const [first] = await Promise.all(range(ATTACHMENTS_MAX).map(attachTo));
  const refused = await client.add({ id, view: NO_VIEW }).until(({ ending, accepted }) => ending ?? accepted);
  expect(refused.ending).toMatchObject({ failure: { code: 'busy' } });

  first.attachment.detach();
  await client.attach(id, NO_VIEW);
  expect((await client.session(id)).clients).toBe(ATTACHMENTS_MAX / sessions.length);
});

test('a request past the limit is refused, and those in progress are answered', async ({ world }) => {
  const [other, client] = [await TestClient.withDaemon(world), await TestClient.connect(world)];
  const { id: session } = await client.create();
  const waits = Promise.all(range(REQUESTS_MAX).map(() => client.call(WAIT_EXIT, { session })));
  await expect(client.call(STATUS)).rejects.toMatchObject({ code: 'busy' });

  await other.call(SEND, { session, text: '\x04' });
  expect(await waits).toEqual(range(REQUESTS_MAX).map(() => ({ exitCode: 0 })));
  expect((await client.call(STATUS)).sessions).toEqual([]);
});

/** An attachment whose terminal has stopped drawing. */
async function stalled(world) {
  const client = await TestClient.withDaemon(world);
  const { id, print } = await startPrinter(world, client);
  const view = await client.attach(id);
  const { viewer } = view.attachment;
  view.attachment.setPaused(true);
  return { client, print, view, viewer };
}

test('output past the window waits until the client has drawn what it has', async ({ world }) => {
  const { client, print, view, viewer } = await stalled(world);
  await print(opaque(2 * OUTPUT_WINDOW));
  // The first snapshot counts too, and the last frame goes whole.
  await until(() => viewer.waiting > OUTPUT_WINDOW - 1024);
  for (const _ of range(10)) await client.call(STATUS);
  expect(viewer.waiting).toBeLessThan(OUTPUT_WINDOW + FRAME_PAYLOAD_MAX);

  view.attachment.setPaused(false);
  await view.until(({ output }) => output.length === 2 * OUTPUT_WINDOW);
  expect(view.snapshots).toBe(1);
});

test.for([
  ['at the limit skips nothing', FAR_BEHIND_BYTES, { drawn: FAR_BEHIND_BYTES, snapshots: 1 }],
  ['past the limit skips to the present', FAR_BEHIND_BYTES + 1, { drawn: 0, snapshots: 2 }],
])('a key with undrawn output %s', async ([, bytes, expected], { world }) => {
  const { print, view, viewer } = await stalled(world);
  await print(opaque(bytes));
  await until(() => viewer.waiting === bytes);
  view.attachment.skipIfFarBehind();
  view.attachment.setPaused(false);
  await view.until(({ output, snapshots }) => output || snapshots > 1);
  expect({ drawn: view.output.length, snapshots: view.snapshots }).toEqual(expected);
});

// A real daemon sends no more of the old view once it has heard of the new one.
test('while a repaint is awaited, output is kept up to the limit for a session that ends first', async ({ world }) => {
  const daemon = await FakeDaemon.start(world);
  const accepting = daemon.attached();
  const view = await (await TestClient.connect(world, overUnix(daemon.socket))).attach('fake-session');
  const { peer, id } = await accepting;
  const kept = 2 * OUTPUT_WINDOW;
  view.attachment.redraw();
  for (const piece of slices(new Uint8Array(kept + 1), FRAME_PAYLOAD_MAX / 2))
    peer.link.sendRaw('output', id, encodeOutputHead({ offset: piece.byteOffset }), piece);
  peer.link.send('exit', id, { status: 3 });
  await view.until(({ ending }) => ending);
  expect([view.output.length, view.ending]).toEqual([kept, { status: 3, expected: false }]);
});

test('input past the window waits in the client, which asks for a pause once it holds the limit', async ({ world }) => {
  const client = await TestClient.withDaemon(world);
  const { attachment } = await client.attach((await client.create(['sleep', 'infinity'])).id);
  attachment.type(new Uint8Array(INPUT_WINDOW));
  expect(attachment.input.unsent).toBe(0);
  attachment.type(toBytes('x'));
  expect(attachment.input.unsent).toBe(1);

  expect(attachment.type(new Uint8Array(INPUT_QUEUE_MAX - INPUT_WINDOW - 2))).toBe(true);
  expect(attachment.type(toBytes('x'))).toBe(false);
  expect((await client.call(STATUS)).sessions[0].clients).toBe(1);
});

test.for([
  ['just under the limit arrives', justUnder(INPUT_GAP_MS) - TICK_MS, true],
  ['past the limit is dropped, with a notice', INPUT_GAP_MS + 1, false],
])('what is typed in a gap %s', async ([, gapMs, arrives], { world }) => {
  const clock = await TestClock.start(world);
  const way = await wayBy(world, 'ws');
  const term = await way.attach([], { screen: true });
  await clock.advance(TICK_MS);
  way.relay.hold();
  way.relay.cut();
  await term.screen.waitFor(/reconnecting/i);
  term.type('touch blind');
  await clock.advance(gapMs);
  way.relay.release();
  if (!arrives) await term.screen.waitFor('dropped 12 bytes');
  await term.ok('true');
  expect(existsSync(`${way.far.home}/blind`)).toBe(arrives);
});

test('a client keeps a silent link until the limit, and then replaces it', async ({ world }) => {
  const clock = await TestClock.start(world);
  const limitMs = HEARTBEAT_MS + CLIENT_SILENCE_MS;
  const way = await wayBy(world, 'ws');
  const term = await way.attach();
  way.relay.freeze();
  await clock.advance(justUnder(limitMs));
  expect(way.relay.accepted).toBe(1);

  await clock.advance(limitMs - justUnder(limitMs));
  await soon(until(() => way.relay.accepted === 2));
  expect(await term.ok('echo back')).toBe('back');
});

test('the daemon keeps a silent link until the limit, and then drops it', async ({ world }) => {
  const clock = await TestClock.start(world);
  const way = await wayBy(world, 'ws');
  const term = await way.attach();
  term.kill('SIGSTOP');
  await clock.jump(justUnder(DAEMON_SILENCE_MS));
  expect((await way.far.session()).clients).toBe(1);
  await clock.jump(DAEMON_SILENCE_MS - justUnder(DAEMON_SILENCE_MS));
  expect((await way.far.session()).clients).toBe(0);
});

test('a client names the sessions around it up to the limit, and leaves out the rest', async ({ world }) => {
  const client = await TestClient.withDaemon(world);
  const outermost = await muxa(world, 'new', '--sock', 'other');
  /** A session that is shown this deep inside the outermost one. */
  const nested = async (depth) => {
    const { id } = await client.create(['sh']);
    const between = range(depth - 2).map((at) => `session-${at}`);
    await client.attach(id, NO_VIEW, { place: { inside: [...between, outermost.id] } });
    return id;
  };
  await muxa(world, 'send', '-s', await nested(NESTING_MAX), '--enter', 'mux --sock other');
  await muxa(world, 'wait', '-s', '0', '--for', 'inside itself');
  await muxa(world, 'send', '-s', await nested(NESTING_MAX + 1), '--enter', 'mux --sock other');
  await until(async () => (await muxa(world, 'ls', '--sock', 'other')).sessions[0].clients === 1);
});

test.for([
  ['just in time is taken', justUnder(HELLO_MS), ['ls'], { sessions: [] }],
  ['too late is `unreachable`', HELLO_MS, ['ls'], { error: { code: 'unreachable' } }],
  ['just in time is taken by a client', justUnder(HELLO_MS), ['new'], { name: '0' }],
  ['too late for a client is `unreachable`', HELLO_MS, ['new'], { error: { code: 'unreachable' } }],
])("a daemon's hello that comes %s", async ([, ms, words, expected], { world }) => {
  const clock = await TestClock.start(world);
  await foregroundDaemon(world);
  const gate = await socketGate(world);
  const listing = world.run(['muxa', ...words, '--sock', gate.path]);
  await gate.reached();
  await clock.jump(ms);
  gate.open();
  expect(JSON.parse((await listing).stdout)).toMatchObject(expected);
});

test.for([
  ['just in time gets', justUnder(LINGER_MS), 'answered'],
  ['too late misses', LINGER_MS, 'lost'],
])(
  'a client that reads again %s the bytes that were unsent when its link closed',
  async ([, ms, expected], { world }) => {
    const clock = await TestClock.start(world);
    const other = await TestClient.withDaemon(world);
    const { id } = await other.create(['cat'], { tags: { long: 'x'.repeat(4 * MIB) } });
    const client = await RawClient.connect(world);
    await client.attach(1);
    client.socket.pause();
    const outcome = client.caller.call(FIND, { session: id }).then(
      () => 'answered',
      ({ code }) => code,
    );
    await other.session(id);
    client.socket.write('GET / HTTP/1.1\r\n\r\n');
    await until(async () => (await other.session(id)).clients === 0);
    await clock.jump(CLOSE_WAIT_MS);
    await clock.jump(ms);
    client.socket.resume();
    expect(await outcome).toBe(expected);
  },
);
