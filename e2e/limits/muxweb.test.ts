// Both sides of each limit under "muxweb" in docs/limits.md.
import { once } from 'node:events';
import { expect } from 'vitest';
import { WebSocket } from 'ws';
import { handshake } from '../../client/core/route/handshake';
import { sessionViews } from '../../client/web/hub/host-sessions';
import {
  BEHIND_BYTES,
  ENDED_LISTED_MAX,
  GONE_LISTED_MAX,
  PAGE_ATTACHMENTS_MAX,
  PAGE_MESSAGE_MAX,
  PAGES_MAX,
  TILE_SIZE_MAX,
  TILES_MAX,
} from '../../client/web/limits';
import { linkPath, WATCH_HUB } from '../../client/web/messages';
import { FRAME_PAYLOAD_MAX, OUTPUT_WINDOW, UNAUTHENTICATED_MS } from '../../protocol/limits';
import { encodeFrame, HEADER_SIZE } from '../../protocol/link/frame';
import { Link } from '../../protocol/link/link';
import { STATUS } from '../../protocol/requests';
import { SEND, WAIT_EXIT } from '../../protocol/script';
import { LINGERING_MAX } from '../../server/session/endings';
import { PENDING_PEERS_MAX } from '../../transport/pending-peers';
import { websocketPipe } from '../../transport/websocket';
import { TestClock, until } from '../rig';
import { WebHub } from '../rig/browser/browser';
import { startSessions, test } from '../rig/browser/browser-fixture';
import { justUnder, range } from '../rig/edges';
import { opaque, startPrinter } from '../rig/terminal/printer';
import { NO_VIEW, TestClient } from '../rig/wire/test-client';

/** A page's WebSocket, to the hub itself or for a host. `showToken` resolves once the hub has let it in. */
async function dialHub(world, { port, token }, host?) {
  const origin = `http://127.0.0.1:${port}`;
  const socket = new WebSocket(`ws://127.0.0.1:${port}${linkPath(host)}`, { origin }).on('error', () => {});
  world.defer(() => socket.terminate());
  const [[response]] = await Promise.all([once(socket, 'upgrade'), once(socket, 'open')]);
  const link = new Link(websocketPipe(socket, response.socket));
  const showToken = async () => ({
    ...(await handshake(link, { transport: 'ws', where: 'muxweb', secret: token })),
    socket,
  });
  return { socket, link, showToken };
}

const admitted = ({ showToken }) =>
  showToken().then(
    () => true,
    () => false,
  );

/** The client that a page runs for its attachments on the first host, once the hub has reached that. */
function pageClient(world, hub) {
  const open = async () => (await dialHub(world, hub, 0)).showToken();
  return until(() => TestClient.connect(world, open).catch(() => undefined), 'the hub to reach its daemon');
}

/** Resolves once the other end has dealt with all that was sent, or the link has closed. */
function roundTrip(link) {
  const ping = link.ping();
  return until(() => link.closed || !link.window.awaits(ping));
}

test("the largest message is taken, and one byte more ends that page's link alone", async ({ world }) => {
  const hub = await WebHub.start(world);
  const [fitting, oversized] = [await dialHub(world, hub), await dialHub(world, hub)];
  for (const [page, length] of [
    [oversized, PAGE_MESSAGE_MAX + 1],
    [fitting, PAGE_MESSAGE_MAX],
  ]) {
    const unknownType = 250;
    await page.showToken();
    page.socket.send(encodeFrame(unknownType, 0, Buffer.alloc(length - HEADER_SIZE)));
    await roundTrip(page.link);
  }
  expect([fitting.link.closed, oversized.link.closed]).toEqual([false, true]);
});

test('of one connection too many without the token, the oldest goes', async ({ world }) => {
  const hub = await WebHub.start(world);
  const pages = [];
  while (pages.length <= PENDING_PEERS_MAX) pages.push(await dialHub(world, hub));
  expect(await Promise.all([pages[0], pages[1], pages.at(-1)].map(admitted))).toEqual([false, true, true]);
});

test.for([
  ['just in time is admitted', justUnder(UNAUTHENTICATED_MS), true],
  ['too late has been dropped', UNAUTHENTICATED_MS, false],
])('a connection that shows the token %s', async ([, ms, expected], { world }) => {
  const clock = await TestClock.start(world);
  const page = await dialHub(world, await WebHub.start(world));
  await clock.jump(ms);
  expect(await admitted(page)).toBe(expected);
});

test('a page past the limit is refused, until another has closed', async ({ world }) => {
  const hub = await WebHub.start(world);
  const open = async () => (await dialHub(world, hub)).showToken();
  const pages = await Promise.all(range(PAGES_MAX).map(open));
  await expect(open()).rejects.toMatchObject({ code: 'busy', message: expect.stringContaining(`${PAGES_MAX} pages`) });
  expect(pages.filter(({ link }) => link.closed)).toHaveLength(0);

  await pages[0].link.close();
  await until(() => open().catch(() => false), 'room for a page');
});

test('of one tile too many in view, the last is not live', async ({ world, visit }) => {
  const client = await TestClient.withDaemon(world);
  for (const _ of range(TILES_MAX + 1)) await client.create(['cat'], { size: { cols: 8, rows: 2 } });
  const tab = await visit((await WebHub.start(world)).url, {
    viewport: { width: 6000, height: 6000 },
    deviceScaleFactor: 0.1,
  });
  const notLive = async () => (await client.call(STATUS)).sessions.filter(({ clients }) => clients === 0);
  await tab.tile(`${TILES_MAX}`).waitFor();
  await until(async () => (await notLive()).length <= 1);
  await client.call(SEND, { session: `${TILES_MAX - 1}`, text: 'live' });
  await tab
    .tile(`${TILES_MAX - 1}`)
    .getByText('live')
    .waitFor();
  expect(await notLive()).toMatchObject([{ name: `${TILES_MAX}` }]);
});

test('a tile shows its whole session up to the limit, and a crop of a larger one', async ({ world, visit }) => {
  const client = await TestClient.withDaemon(world);
  const { cols, rows } = TILE_SIZE_MAX;
  const sizes = { whole: { cols, rows }, wider: { cols: cols + 1, rows }, taller: { cols, rows: rows + 1 } };
  for (const [name, size] of Object.entries(sizes)) {
    const corners = `\\033[1;${size.cols}HR\\033[${size.rows};1HB\\033[HT`;
    await client.create(['sh', '-c', `printf '${corners}'; exec cat`], { name, size });
  }
  // Each tile then has room for more than the limit.
  const tab = await visit((await WebHub.start(world)).url, { viewport: { width: 5000, height: 3200 } });
  const cornersOf = (name) =>
    until(async () => (await tab.tile(name).locator('.screen').textContent()).replace(/\s/g, ''));
  expect(await Promise.all(Object.keys(sizes).map(cornersOf))).toEqual(['TRB', 'TB', 'TR']);
});

test('a page lists the newest ended sessions, up to the limit', () => {
  const ended = (endedAt) => ({
    id: `${endedAt}`,
    name: '',
    workspace: '',
    title: '',
    cwd: '',
    command: [],
    tags: {},
    endedAt,
    exitCode: 1,
  });
  for (const count of [ENDED_LISTED_MAX, ENDED_LISTED_MAX + 1]) {
    const views = sessionViews({ sessions: [], ended: range(count).map(ended) });
    expect([views.length, views[0].id]).toEqual([ENDED_LISTED_MAX, `${count - 1}`]);
  }
});

test('a page is told of the latest failed jobs that were not kept, up to the limit', async ({ world }) => {
  world.writeSettings('save: off\n');
  await startSessions(world);
  const { caller } = await (await dialHub(world, await WebHub.start(world))).showToken();
  let [state, told] = ['', []];
  const onEvent = ({ hosts }) => {
    if (hosts) [state, told] = [hosts[0].state, hosts[0].gone.map(({ attention }) => attention.withName.split(' ')[0])];
  };
  caller.call(WATCH_HUB, {}, { onEvent }).catch(() => {});
  await until(() => state === 'live');
  const names = range(GONE_LISTED_MAX + 1).map((index) => `job${index}`);
  for (const [index, name] of names.entries()) {
    await world.ok(['muxa', 'new', '-s', name, '--', 'false']);
    await until(() => told.includes(name));
    expect(told).toEqual(names.slice(0, index + 1).slice(-GONE_LISTED_MAX));
  }
});

test("an attachment past the limit ends that page's link alone", async ({ world }) => {
  const client = await TestClient.withDaemon(world);
  const [{ id }, hub] = [await client.create(), await WebHub.start(world)];
  const [page, other] = [await pageClient(world, hub), await pageClient(world, hub)];
  await other.attach(id, NO_VIEW);
  await Promise.all(range(PAGE_ATTACHMENTS_MAX).map(() => page.attach(id, NO_VIEW)));
  const extra = await page.add({ id, view: NO_VIEW }).until(({ ending, accepted }) => ending ?? accepted);
  expect([extra.accepted, page.connection.link.closed]).toEqual([0, true]);
  await until(async () => (await client.session(id)).clients === 1);
  expect(other.connection.link.closed).toBe(false);
});

async function openInPage(world) {
  const { id, print } = await startPrinter(world, await TestClient.withDaemon(world));
  const page = await pageClient(world, await WebHub.start(world));
  return { print, page, view: await page.attach(id) };
}

test('output past the window waits until the page has drawn what it has', async ({ world }) => {
  const { print, page, view } = await openInPage(world);
  const { viewer } = view.attachment;
  view.attachment.setPaused(true);
  await print(opaque(2 * OUTPUT_WINDOW));
  // The first snapshot counts too, and the last frame goes whole.
  await until(() => viewer.waiting > OUTPUT_WINDOW - 1024);
  for (const _ of range(3)) await roundTrip(page.connection.link);
  expect(viewer.waiting).toBeLessThan(OUTPUT_WINDOW + FRAME_PAYLOAD_MAX);

  view.attachment.setPaused(false);
  await view.until(({ output }) => output.length === 2 * OUTPUT_WINDOW);
  expect(view.snapshots).toBe(1);
});

// What is already on its way to the page does not wait at the hub.
test.for([
  ['up to the limit is not told to skip ahead', BEHIND_BYTES, false],
  ['by more is told to skip ahead at a key', 2 * BEHIND_BYTES, true],
])('a page that is behind %s', async ([, bytes, behind], { world }) => {
  const { print, page, view } = await openInPage(world);
  page.connection.socket.pause();
  await print(opaque(bytes));
  await world.status();
  page.connection.socket.resume();
  await view.until(({ output }) => output.length === bytes);
  expect(view.behind).toBe(behind);
});

/** Sessions print "last" and end, in order, after a page's link has died and before the hub knows that. */
async function endedUnseen(world, count) {
  const client = await TestClient.withDaemon(world);
  const hub = await WebHub.start(world);
  const [page, other] = [await pageClient(world, hub), await pageClient(world, hub)];
  const { id: running } = await client.create();
  const views = [];
  for (const _ of range(count)) {
    views.push(await page.attach((await client.create(['sh', '-c', 'read go; echo last; exit 3'])).id));
  }
  page.connection.socket.pause();
  for (const { attachment } of views) {
    await client.call(SEND, { session: attachment.session.id, text: '\r' });
    await client.call(WAIT_EXIT, { session: attachment.session.id });
  }
  // The daemon's answer to this comes behind the exits, so the hub has those by then.
  await other.attach(running);
  page.cut();
  return async function comeBack() {
    await page.redial();
    await Promise.all(views.map((view) => view.until(({ ending }) => ending)));
    return views.map(({ output, ending }) => [output.trim(), ending.status]);
  };
}

test('of one session too many that ended unseen, the page misses the last output of the oldest', async ({ world }) => {
  const comeBack = await endedUnseen(world, LINGERING_MAX + 1);
  expect(await comeBack()).toEqual([['', 3], ...range(LINGERING_MAX).map(() => ['last', 3])]);
});
