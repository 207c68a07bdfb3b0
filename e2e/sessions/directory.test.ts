// The directory: which rows travel to a client, and that the picker and the page follow it without asking again.
import { mkdirSync } from 'node:fs';
import { connect } from 'node:net';
import { expect } from 'vitest';
import { CHANGES_MAX, Directory } from '../../client/core/directory';
import { DIRECTORY } from '../../protocol/directory';
import { EARLY_SNAPSHOT } from '../../protocol/early-snapshot';
import { FrameDecoder } from '../../protocol/link/frame';
import { unpack } from '../../protocol/link/msgpack';
import { MESSAGES } from '../../protocol/messages';
import { FORGET, KILL, RENAME, STATUS } from '../../protocol/requests';
import { NOTIFY, SEND } from '../../protocol/script';
import { startShell } from '../muxa/muxa';
import { serve, until } from '../rig';
import { WebHub } from '../rig/browser/browser';
import { test } from '../rig/browser/browser-fixture';
import { NO_VIEW, overListener, TestClient } from '../rig/wire/test-client';

/** Subscribes, and resolves after the first event. `events` has the rows of each. */
async function follow(client, scope) {
  const events = [];
  client.call(DIRECTORY, { scope }, { onEvent: ({ rows }) => events.push(rows) }).catch(() => {});
  await until(() => events.length > 0);
  const later = () => events.slice(1).flat();
  return { events, later, row: (matches) => until(() => later().find(matches)) };
}

const names = (rows) => rows.map(({ name }) => name);

/** A second socket for the world's daemon. `asked` has the name of each request that has come through it. */
async function tapped(world) {
  const [path, asked] = [world.site.freshPath('tap'), []];
  const relay = (socket) => {
    const decoder = new FrameDecoder();
    const daemon = connect(world.socket).on('error', () => {});
    socket.pipe(daemon).pipe(socket);
    socket.on('data', (bytes) => {
      decoder.push(bytes);
      for (let frame = decoder.next(); frame; frame = decoder.next()) {
        if (frame.type === MESSAGES.request.type) asked.push(unpack(frame.payload, 'a request').method);
      }
    });
  };
  await serve(world.site, relay, path);
  return { env: { MUX_SOCK: path }, asked };
}

test('the first event has every session, and later ones only the rows that changed', async ({ world }) => {
  const client = await TestClient.withDaemon(world);
  await client.create(['cat'], { name: 'quiet' });
  const { id } = await client.create(['sh', '-c', 'read line; exit 3'], { name: 'job' });
  await until(async () => (await client.call(STATUS)).sessions.every(({ state }) => state !== 'unknown'));
  const { events, later, row } = await follow(client, 'all');
  expect(events[0].map(({ live }) => live.name)).toEqual(['quiet', 'job']);

  await client.call(RENAME, { session: id, name: 'build' });
  await row(({ live }) => live?.name === 'build');
  await client.call(SEND, { session: id, text: '', enter: true });
  expect(await row(({ fate }) => fate === 'ended')).toMatchObject({ ended: { name: 'build', exitCode: 3 } });
  await client.call(FORGET, { session: id });
  await row(({ fate }) => fate === 'gone');
  expect(new Set(later().map((each) => each.id))).toEqual(new Set([id]));
});

test('the brief scope has only sessions with attention or an attachment, and no change of title', async ({ world }) => {
  const client = await TestClient.withDaemon(world);
  await client.create(['cat'], { name: 'quiet' });
  await client.create(['cat'], { name: 'loud' });
  const { id } = await client.create(['cat'], { name: 'mine' });
  await client.call(NOTIFY, { session: 'loud', text: 'look' });
  await client.attach(id, NO_VIEW);
  // A listing has the daemon look at the session's programs, which would otherwise be news later.
  await client.session(id);
  const { events, later, row } = await follow(client, 'brief');
  expect(events[0]).toEqual([
    { id: expect.any(String), name: 'loud', fate: 'live', attention: [expect.objectContaining({ text: 'look' })] },
    { id, name: 'mine', fate: 'live', attention: [], attached: { foreground: 'cat', programs: ['cat'] } },
  ]);

  await client.call(SEND, { session: id, text: '\x1b]2;a title\x07', enter: true });
  await until(async () => (await client.session(id)).title === 'a title');
  await client.call(NOTIFY, { session: 'quiet', text: 'now me' });
  await row(({ name }) => name === 'quiet');
  expect(names(later())).toEqual(['quiet']);
});

test('a key for one session is sent no row of another', async ({ world }) => {
  const owner = await TestClient.withDaemon(world);
  for (const name of ['shared', 'private']) await owner.create(['cat'], { name });
  const listener = await world.listen('ws', ['--read-only', '-s', 'shared']);
  const guest = await follow(await TestClient.connect(world, overListener(listener)), 'activity');
  const control = await follow(owner, 'activity');
  await owner.create(['sh', '-c', 'exit 3'], { name: 'over' });
  await control.row(({ fate }) => fate === 'ended');
  for (const session of ['private', 'shared']) await owner.call(NOTIFY, { session, text: 'look' });
  await guest.row(({ attention }) => attention.length > 0);
  expect(new Set(names(guest.events.flat()))).toEqual(new Set(['shared']));
  expect(new Set(names(control.events.flat()))).toEqual(new Set(['shared', 'private', 'over']));
});

test('a link follows the directory once at a time', async ({ world }) => {
  const client = await TestClient.withDaemon(world);
  const first = new AbortController();
  client.call(DIRECTORY, { scope: 'all' }, { signal: first.signal }).catch(() => {});
  await expect(client.call(DIRECTORY, { scope: 'all' })).rejects.toMatchObject({ code: 'busy' });
  first.abort();
  expect((await follow(client, 'all')).events).toEqual([[]]);
});

test('a client that does not read is then sent the present, and not each change', async ({ world }) => {
  const [other, client] = [await TestClient.withDaemon(world), await TestClient.connect(world)];
  const { later, row } = await follow(client, 'all');
  client.connection.socket.pause();
  const { id } = await other.create(['cat'], { name: 'n0', tags: { large: 'x'.repeat(CHANGES_MAX) } });
  const control = await follow(other, 'all');
  for (const name of ['n1', 'n2', 'n3']) {
    await other.call(RENAME, { session: id, name });
    await control.row((each) => each.name === name);
  }
  client.connection.socket.resume();
  await row(({ name }) => name === 'n3');
  expect(names(later())).toEqual(['n0', 'n3']);
});

test('after a redial the copy has all that happened meanwhile', async ({ world }) => {
  const [other, client] = [await TestClient.withDaemon(world), await TestClient.connect(world)];
  for (const name of ['kept', 'killed']) await other.create(['cat'], { name });
  const raised = [];
  const directory = client.use(new Directory('all', (news) => raised.push(...news.raised.map(({ row }) => row.name))));
  expect(names((await until(() => directory.list)).sessions)).toEqual(['kept', 'killed']);
  client.cut();
  await other.call(KILL, { session: 'killed' });
  await other.call(RENAME, { session: 'kept', name: 'renamed' });
  await other.create(['cat'], { name: 'new' });
  await other.call(NOTIFY, { session: 'new', text: 'look' });
  await client.redial();
  expect(names((await until(() => directory.list)).sessions)).toEqual(['renamed', 'new']);
  expect(raised).toEqual(['new']);
});

test('the picker shows a new folder and a program that starts in silence, and does not poll', async ({ world }) => {
  mkdirSync(world.path('elsewhere'));
  const shell = await startShell(world, 'bash');
  const { env, asked } = await tapped(world);
  const term = await world.attach(['-s', 'here'], { env, screen: true });
  term.chord('s');
  await term.screen.waitFor('local#bash');
  await shell.run(`cd ${world.path('elsewhere')}`);
  await term.screen.waitFor(/local#bash.*elsewhere/);
  await shell.send('--enter', 'sleep 1; tac');
  await term.screen.waitFor(/local#bash +.*tac/);
  expect(asked).toEqual([EARLY_SNAPSHOT.name, DIRECTORY.name, DIRECTORY.name]);
});

test('the page shows a new folder and a new program, and its hub does not poll', async ({ world, visit }) => {
  mkdirSync(world.path('elsewhere'));
  const shell = await startShell(world, 'bash');
  const { env, asked } = await tapped(world);
  const tab = await visit((await WebHub.start(world, [], { env })).url);
  const list = tab.page.getByRole('navigation');
  await tab.entry('bash').waitFor();
  await shell.run(`cd ${world.path('elsewhere')}`);
  await list.getByText(/elsewhere/).waitFor();
  await shell.send('--enter', 'tac');
  await list.getByText(/\btac\b/).waitFor();
  expect(new Set(asked)).toEqual(new Set([DIRECTORY.name]));
  expect(asked.length).toBeLessThanOrEqual(2);
});
