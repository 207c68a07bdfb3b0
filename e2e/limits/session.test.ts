// Both sides of each limit under "Session" in docs/limits.md.
import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { toBytes } from '../../protocol/bytes';
import { SIZE_MAX } from '../../protocol/limits';
import { SEND } from '../../protocol/script';
import { REPORT_WAIT_MS } from '../../server/session/clients/report-wait';
import { ABSENT_MAX } from '../../server/session/clients/resume';
import { IDLE_MS } from '../../server/session/output/emulator-scheduler';
import { OUTPUT_LOG_MAX } from '../../server/session/output/output-log';
import { ANSWER_BACKLOG_MAX, IDLE_LOG_BYTES, INPUT_BACKLOG_MAX } from '../../server/session/session';
import { muxa } from '../muxa/muxa';
import { failureOf, TestClock, until } from '../rig';
import { justUnder, range, soon } from '../rig/edges';
import { test } from '../rig/fixture';
import { shellGate } from '../rig/gate';
import { opaque, startPrinter } from '../rig/terminal/printer';
import { Recorder } from '../rig/terminal/recorder';
import { STREAM, TestClient } from '../rig/wire/test-client';

/** More input than the kernel holds for a pty. That much has left the daemon, so no limit counts it. */
const PTY_BUFFER = 128 * 1024;

test.for(['x', '𠮷'])('a name may have 64 of %s, and one more is wrong usage', async (letter, { world }) => {
  const longest = letter.repeat(64);
  await world.attach(['-s', longest]);
  expect(await failureOf(world.term(['mux', '-s', longest + letter]))).toEqual({
    status: 2,
    said: expect.stringContaining('1 to 64'),
  });
  expect((await world.session()).name).toBe(longest);
});

test("a session takes its terminal's size up to the limit, and is clamped past it", async ({ world }) => {
  const term = await world.attach([], { cols: SIZE_MAX + 1, rows: 10 });
  expect(await term.ok('stty size')).toBe(`10 ${SIZE_MAX}`);
  for (const [cols, rows, expected] of [
    [80, SIZE_MAX + 1, `${SIZE_MAX} 80`],
    [SIZE_MAX - 1, 10, `10 ${SIZE_MAX - 1}`],
    [80, SIZE_MAX - 1, `${SIZE_MAX - 1} 80`],
  ]) {
    term.resize(cols, rows);
    await until(async () => (await term.ok('stty size')) === expected, `a size of ${expected}`);
  }
});

/** The texts are printed while a client's link is down. Says how that client catches up. */
async function catchUp(world, texts, meanwhile = async () => {}) {
  const near = await TestClient.withDaemon(world);
  const [printer, away] = [await startPrinter(world, near), await TestClient.connect(world)];
  const view = await away.attach(printer.id);
  away.cut();
  for (const text of texts) await printer.print(text);
  await meanwhile();
  await away.redial();
  await view.until(({ output, snapshots }) => snapshots > 1 || output.length === texts.join('').length);
  return view.snapshots > 1 ? 'snapshot' : 'output';
}

// The log counts a few bytes for each piece too.
test.for([
  ['just under the limit gets the output', OUTPUT_LOG_MAX - 1024, 'output'],
  ['more than the limit gets a snapshot', OUTPUT_LOG_MAX + 4, 'snapshot'],
])('a client that lags by %s', async ([, bytes, expected], { world }) => {
  expect(await catchUp(world, [opaque(bytes / 4).repeat(4)])).toBe(expected);
});

test.for([
  ['a quiet session by the lower limit gets the output', IDLE_MS, '', 'output'],
  ['a quiet session by one byte more gets a snapshot', IDLE_MS, 'x', 'snapshot'],
  ['a session that is not yet quiet by one byte more gets the output', justUnder(IDLE_MS), 'x', 'output'],
])('a client that lags %s', async ([, quietMs, first, expected], { world }) => {
  const clock = await TestClock.start(world);
  expect(await catchUp(world, [first, opaque(IDLE_LOG_BYTES)], () => clock.jump(quietMs))).toBe(expected);
});

test('input that the program has not read is kept up to the limit, and more is `busy`', async ({ world }) => {
  const client = await TestClient.withDaemon(world);
  const gate = shellGate(world);
  const { id } = await client.create(['sh', '-c', `stty raw -echo; ${gate.command}; exec cat >/dev/null`]);
  const send = (length) => client.call(SEND, { session: id, text: 'x'.repeat(length) });
  await gate.reached();
  await send(INPUT_BACKLOG_MAX);
  await expect(send(PTY_BUFFER)).rejects.toMatchObject({ code: 'busy' });

  gate.open();
  await until(() => send(PTY_BUFFER).catch(() => false), 'room for more input');
});

/** A program asks for the background colour as a new client attaches, and then the client's terminal tells its own. */
async function backgroundAnswered(world, beforeReport) {
  const client = await TestClient.withDaemon(world);
  const [asked, answer] = [world.path('asked'), world.path('answer')];
  const program = `stty raw -echo; printf '\\033]11;?\\007'; : >${asked}; exec cat >${answer}`;
  const launch = { command: ['sh', '-c', program] };
  const { attachment } = client.add({ create: 'always', launch, view: STREAM, probing: true });
  await until(() => existsSync(asked));
  await beforeReport();
  attachment.report({ background: 'rgb:1111/2222/3333' });
  return soon(until(() => existsSync(answer) && /rgb:.*(?=\x07)/.exec(readFileSync(answer, 'utf8'))?.[0]));
}

test("a query waits for a new client's terminal to describe itself", async ({ world }) => {
  expect(await backgroundAnswered(world, () => {})).toBe('rgb:1111/2222/3333');
});

test('a query gets the default once that terminal is late', async ({ world }) => {
  const clock = await TestClock.start(world);
  expect(await backgroundAnswered(world, () => clock.jump(REPORT_WAIT_MS))).toBe('rgb:0000/0000/0000');
});

test('answers that the program has not read are kept up to the limit, and later ones are dropped', async ({
  world,
}) => {
  const client = await TestClient.withDaemon(world);
  const [gate, read] = [shellGate(world), world.write('read', '')];
  const answer = '\x1b]11;rgb:0000/0000/0000\x07';
  const count = Math.ceil((ANSWER_BACKLOG_MAX + 2 * PTY_BUFFER) / answer.length);
  const queries = world.write('queries', `${'\x1b]11;?\x07'.repeat(count)}\x1b]2;asked\x07`);
  const { id } = await client.create(['sh', '-c', `stty raw -echo; cat ${queries}; ${gate.command}; cat >${read}`]);
  await until(async () => (await client.session(id)).title === 'asked');
  await client.call(SEND, { session: id, text: 'end' });
  gate.open();

  await until(() => readFileSync(read, 'utf8').endsWith('end'));
  const text = readFileSync(read, 'utf8');
  expect(text.replaceAll(answer, '')).toBe('end');
  expect(text.length).toBeGreaterThan(ANSWER_BACKLOG_MAX);
  expect(text.length).toBeLessThan(ANSWER_BACKLOG_MAX + PTY_BUFFER);
});

test.for([
  ['keeps its rank and its input offset', ABSENT_MAX, { cols: 100, typed: 'once.' }],
  ['is forgotten when there is one too many', ABSENT_MAX + 1, { cols: 60, typed: 'onceonce.' }],
])('the oldest of the lost clients %s', async ([, lost, expected], { world }) => {
  const [near, recorder] = [await TestClient.withDaemon(world), new Recorder(world)];
  const [oldest, others] = [await TestClient.connect(world), await TestClient.connect(world)];
  const { id } = await near.create(recorder.argv);
  const lose = async (client) => {
    client.cut();
    await until(async () => (await near.session(id)).clients === 1);
  };
  await muxa(world, 'wait', '-s', id, '--for', 'recording');
  await near.attach(id, { ...STREAM, cols: 60 });
  const view = await oldest.attach(id, { ...STREAM, cols: 100 });
  // The link is lost before the daemon confirms this, so the client sends it again.
  view.attachment.type(toBytes('once'));
  await lose(oldest);
  await recorder.through('once');
  await Promise.all(range(lost - 1).map(() => others.attach(id, { ...STREAM, cols: 60 })));
  await lose(others);

  await oldest.redial();
  await view.until(({ accepted }) => accepted === 2);
  const { cols } = view.attachment.session;
  view.attachment.type(toBytes('.'));
  expect({ cols, typed: await recorder.through('.') }).toEqual(expected);
});

test("a key that is typed behind a script's unread input arrives, however much that is", async ({ world }) => {
  const client = await TestClient.withDaemon(world);
  const [gate, last] = [shellGate(world), world.path('last')];
  const program = `stty raw -echo; ${gate.command}; stdbuf -o0 tr -d x >${last}`;
  const { id } = await client.create(['sh', '-c', program]);
  const view = await client.attach(id);
  await gate.reached();
  for (let length = INPUT_BACKLOG_MAX; length >= 1; length /= 2) {
    await client.call(SEND, { session: id, text: 'x'.repeat(length) }).catch(() => {});
  }
  view.attachment.type(toBytes('k'));
  await expect(client.call(SEND, { session: id, text: 'x' })).rejects.toMatchObject({ code: 'busy' });
  gate.open();
  await until(() => existsSync(last) && readFileSync(last, 'utf8') === 'k');
});
