// Both sides of each limit under "Daemon" in docs/limits.md.
import { existsSync, readdirSync, statSync, truncateSync } from 'node:fs';
import { expect } from 'vitest';
import { SOCKET_PATH_MAX } from '../../machine/socket';
import { STATUS } from '../../protocol/requests';
import { SEND, WAIT_EXIT } from '../../protocol/script';
import { LAST_OUTPUT_MS } from '../../server/daemon';
import { LINKS_MAX } from '../../server/link/acceptor';
import { LOG_FILE_MAX } from '../../server/log';
import { LINGER_MS, LINGERING_MAX, STATUSES_MAX } from '../../server/session/endings';
import { failure, muxa } from '../muxa/muxa';
import { accepts, failureOf, gone, isAlive, TestClock, until } from '../rig';
import { justUnder, range, soon } from '../rig/edges';
import { test } from '../rig/fixture';
import { overListener, TestClient } from '../rig/wire/test-client';

test('a link past the limit is refused, until another has closed', async ({ world }) => {
  const clients = [await TestClient.withDaemon(world)];
  // The process in the foreground has one.
  while (clients.length < LINKS_MAX - 1) clients.push(await TestClient.connect(world));
  expect(await failure(world, ['ls'])).toMatchObject({
    code: 'busy',
    message: expect.stringContaining(`${LINKS_MAX} links`),
  });
  expect(clients.filter(({ connection }) => connection.link.closed)).toHaveLength(0);

  await clients.pop().close();
  await clients[0].call(STATUS);
  expect((await muxa(world, 'ls')).sessions).toEqual([]);
});

test('the longest socket path works, and one byte more is wrong usage', async ({ world }) => {
  const longest = world.path('s').padEnd(SOCKET_PATH_MAX, 's');
  expect(await (await world.attach(['--sock', longest])).ok('echo works')).toBe('works');
  expect(await failureOf(world.term(['mux', '--sock', `${longest}s`]))).toEqual({
    status: 2,
    said: expect.stringContaining(`past ${SOCKET_PATH_MAX} bytes`),
  });
});

test('the log is set aside once it has reached its size, and not a byte sooner', async ({ world }) => {
  const client = await TestClient.withDaemon(world);
  await client.create();
  const folder = `${world.home}/.local/state/mux/daemons`;
  const file = `${folder}/${readdirSync(folder).find((name) => name.endsWith('.log'))}`;
  truncateSync(file, LOG_FILE_MAX - 1);
  await client.create();
  expect(existsSync(`${file}.old`)).toBe(false);

  truncateSync(file, LOG_FILE_MAX);
  await client.create();
  expect(statSync(`${file}.old`).size).toBe(LOG_FILE_MAX);
});

test('after its last session, the daemon waits for a stopped client until the time is up', async ({ world }) => {
  const clock = await TestClock.start(world);
  const term = await world.attach();
  const { pid } = await world.status();
  term.kill('SIGSTOP');
  await muxa(world, 'send', '-s', '0', '--enter', 'exit 3');
  await until(async () => (await world.ok(['muxd', 'log'])).includes('the daemon exits'));

  await clock.jump(justUnder(LAST_OUTPUT_MS.idle));
  await world.ok(['muxd', 'log']);
  expect(isAlive(pid)).toBe(true);
  await clock.jump(LAST_OUTPUT_MS.idle - justUnder(LAST_OUTPUT_MS.idle));
  await soon(gone(pid));
  term.kill('SIGCONT');
  expect(await term.exited()).toBe(3);
});

test('after `muxd stop`, the daemon waits for a stopped client only for the shorter time', async ({ world }) => {
  const clock = await TestClock.start(world);
  const term = await world.attach();
  const { pid } = await world.status();
  term.kill('SIGSTOP');
  const began = performance.now();
  const stopping = world.ok(['muxd', 'stop']);
  await until(async () => !(await accepts(world.socket)));

  const moved = justUnder(LAST_OUTPUT_MS.stopped);
  await clock.jump(moved);
  await soon(gone(pid));
  expect(performance.now() - began + moved).toBeGreaterThanOrEqual(LAST_OUTPUT_MS.stopped);
  await stopping;
});

/** It starts over a thousand programs, one after the other. */
const SLOW = { timeout: 180_000 };

test('exit statuses are remembered up to the limit, and then the oldest is forgotten', SLOW, async ({ world }) => {
  const client = await TestClient.withDaemon(world);
  const statusOf = async (session) => (await client.call(WAIT_EXIT, { session })).exitCode;
  const runToEnd = async (name) => statusOf((await client.create(['false'], { name })).id);
  for (const at of range(STATUSES_MAX)) await runToEnd(`job${at}`);
  expect(await statusOf('job0')).toBe(1);

  await runToEnd('last');
  await expect(statusOf('job0')).rejects.toMatchObject({ code: 'no_such_session' });
  expect(await statusOf('job1')).toBe(1);
});

const LAST_WORDS = ['sh', '-c', 'read go; echo last; exit 3'];

/** Sessions print "last" and end, in order, while a far client's link is down. */
async function endedInAbsence(world, count) {
  const listener = await world.listen('ws');
  const [near, far] = [await TestClient.connect(world), await TestClient.connect(world, overListener(listener))];
  const views = [];
  for (const _ of range(count)) views.push(await far.attach((await near.create(LAST_WORDS)).id));
  far.cut();
  await until(async () => (await near.call(STATUS)).sessions.every(({ clients }) => clients === 0));
  for (const { attachment } of views) {
    await near.call(SEND, { session: attachment.session.id, text: '\r' });
    await near.call(WAIT_EXIT, { session: attachment.session.id });
  }
  return async function comeBack() {
    await far.redial();
    await Promise.all(views.map((view) => view.until(({ ending }) => ending)));
    return views.map(({ output, ending }) => [output.trim(), ending.status]);
  };
}

test('of one ended session too many, the oldest gives an absent client only its status', async ({ world }) => {
  const comeBack = await endedInAbsence(world, LINGERING_MAX + 1);
  expect(await comeBack()).toEqual([['', 3], ...range(LINGERING_MAX).map(() => ['last', 3])]);
});

test.for([
  ['in time gets the last output', justUnder(LINGER_MS), 'last'],
  ['too late gets only the status', LINGER_MS, ''],
])('a client that returns to an ended session %s', async ([, ms, output], { world }) => {
  const clock = await TestClock.start(world);
  const comeBack = await endedInAbsence(world, 1);
  await clock.jump(ms);
  expect(await comeBack()).toEqual([[output, 3]]);
});
