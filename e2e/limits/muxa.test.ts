// Both sides of each limit under "muxa" in docs/limits.md.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { TEXT_MAX } from '../../client/muxa/open';
import { ANSWER_MS } from '../../client/muxa/scan';
import { OVERLAP } from '../../client/muxa/wait-for';
import { toBytes } from '../../protocol/bytes';
import { KILL } from '../../protocol/requests';
import { TAIL_QUEUE_MAX } from '../../protocol/tail-queue';
import { PROMPT_WAIT_MS } from '../../server/script/run';
import { RUN_OUTPUT_MAX } from '../../server/script/transcript';
import { startProgram, startShell } from '../muxa/muxa';
import { CHECKOUT, FakeDaemon, TestClock, until } from '../rig';
import { justUnder } from '../rig/edges';
import { test } from '../rig/fixture';
import { shellGate, socketGate } from '../rig/gate';
import { opaque, startPrinter } from '../rig/terminal/printer';
import { Recorder } from '../rig/terminal/recorder';
import { TestClient } from '../rig/wire/test-client';

/** The built library, for the world's running daemon. */
async function library(world) {
  const mux = await createRequire(import.meta.url)(CHECKOUT).connect({ sock: world.socket });
  world.defer(() => mux.close());
  return mux;
}

test("a run's output is whole up to the limit, and one byte more is cut from its start", async ({ world }) => {
  await startShell(world, 'bash');
  const mux = await library(world);
  const printing = async (length) => {
    const { output, truncated, cutBytes } = await mux.run(
      'bash',
      `printf a; head -c ${length - 1} /dev/zero | tr '\\0' x`,
    );
    return { first: output[0], length: output.length, truncated, cutBytes };
  };
  expect(await printing(RUN_OUTPUT_MAX)).toEqual({ first: 'a', length: RUN_OUTPUT_MAX, truncated: false, cutBytes: 0 });
  expect(await printing(RUN_OUTPUT_MAX + 1)).toEqual({
    first: 'x',
    length: RUN_OUTPUT_MAX,
    truncated: true,
    cutBytes: 1,
  });
});

test('the longest command runs, and one character more is wrong usage', async ({ world }) => {
  await startShell(world, 'bash');
  const mux = await library(world);
  const longest = '\necho ran'.padStart(TEXT_MAX, '#');
  await expect(mux.run('bash', `#${longest}`)).rejects.toMatchObject({ code: 'usage' });
  expect(await mux.run('bash', longest)).toMatchObject({ output: 'ran\n', exitCode: 0 });
});

test('the longest text is typed, and one character more is wrong usage', async ({ world }) => {
  const recorder = new Recorder(world);
  await (await startProgram(world, 'job', ...recorder.argv)).wait('--for', 'recording');
  const mux = await library(world);
  const longest = 'end'.padStart(TEXT_MAX, 'é');
  await expect(mux.send('job', `x${longest}`)).rejects.toMatchObject({ code: 'usage' });
  await mux.send('job', longest);
  expect((await recorder.through('end')) === longest).toBe(true);
});

test('the longest argument that Linux allows is typed, and muxa cannot be given a longer one', async ({ world }) => {
  const recorder = new Recorder(world);
  const program = await startProgram(world, 'job', ...recorder.argv);
  await program.wait('--for', 'recording');
  // The terminating NUL counts too.
  const longest = 'end'.padStart(128 * 1024 - 1, 'x');
  await program.send(longest);
  expect((await recorder.through('end')).length).toBe(longest.length);
  await expect(async () => program.send(`x${longest}`)).rejects.toThrow('E2BIG');
});

test('a program with no line editor gets a line up to the limit of Linux, and the rest is lost', async ({ world }) => {
  const lines = world.write('lines', '');
  const program = await startProgram(world, 'job', 'sh', '-c', `stty -echo; echo ready; exec cat >${lines}`);
  await program.wait('--for', 'ready');
  const longest = 'y'.padStart(4095, 'x');
  for (const line of [longest, `${longest}z`, 'end']) await program.send('--enter', line);
  await until(() => readFileSync(lines, 'utf8').endsWith('end\n'));
  expect(readFileSync(lines, 'utf8')).toBe(`${longest}\n${longest}\nend\n`);
});

test.for([
  ['just in time gets the command', justUnder(PROMPT_WAIT_MS), { output: 'ran\n' }],
  [
    'too late is `busy`',
    PROMPT_WAIT_MS + 1,
    { error: { code: 'busy', message: expect.stringContaining('no prompt') } },
  ],
])('a shell whose first prompt comes %s', async ([, ms, expected], { world }) => {
  const [clock, gate] = [await TestClock.start(world), shellGate(world)];
  world.write('.bash_profile', gate.command);
  await startShell(world, 'bash');
  // Of two runs, the one that is not refused has reached the daemon.
  const rivals = [0, 1].map(() => world.run(['muxa', 'run', '-s', 'bash', 'echo ran']));
  const refused = await Promise.race(rivals);
  expect(refused.stdout).toContain('another run');
  await clock.jump(ms);
  gate.open();
  expect(JSON.parse((await Promise.all(rivals)).find((each) => each !== refused).stdout)).toMatchObject(expected);
});

// The queue counts a few bytes for each piece too, and some output is on its way to the reader.
test.for([
  ['just under the limit misses nothing', TAIL_QUEUE_MAX * (63 / 64), false],
  ['more is told how much it has missed', TAIL_QUEUE_MAX * (65 / 64), true],
])('a tail that is behind by %s', async ([, total, skips], { world }) => {
  const client = await TestClient.withDaemon(world);
  const { id, print } = await startPrinter(world, client);
  const tail = world.start(['muxa', 'tail', '--ansi', '-s', id]);
  await once(tail.stdout, 'readable');
  tail.kill('SIGSTOP');
  const piece = opaque(TAIL_QUEUE_MAX / 64);
  await print(piece.repeat(total / piece.length));
  await client.call(KILL, { session: id });
  tail.kill('SIGCONT');

  const events = (await text(tail.stdout))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const skipped = events.reduce((sum, { bytes = 0 }) => sum + bytes, 0);
  expect([skipped > 0, skipped < 2 * piece.length, events.at(-1).type]).toEqual([skips, true, 'exit']);
});

// Only a daemon can see that a wait has dealt with the earlier output: it is asked for the screen next.
test.for([
  ['up to the limit', OVERLAP, { mechanism: 'pattern' }],
  ['of no more than the limit', OVERLAP + 1, { error: { message: expect.stringContaining('before the pattern') } }],
])('a match spans earlier output %s', async ([, length, expected], { world }) => {
  const daemon = await FakeDaemon.start(world);
  const waiting = world.run(['muxa', 'wait', '--sock', daemon.socket, '-s', 'job', '--for', '<x+>']);
  const peer = await daemon.handshake();
  const { id: tail } = await peer.next('request');
  const emit = (event) => peer.link.send('event', tail, { event });
  const showBlankScreen = ({ id }) =>
    peer.link.send('reply', id, { result: { lines: [], wrapped: [], cursor: { x: 0, y: 0 } } });
  emit({ type: 'attached', id: 'job', offset: 0, serial: 0 });
  const first = await peer.next('request');
  emit({ type: 'output', offset: 0, bytes: toBytes('<'.padEnd(length, 'x')) });
  showBlankScreen(first);
  const second = await peer.next('request');
  emit({ type: 'output', offset: length, bytes: toBytes('>') });
  peer.link.send('reply', tail, { result: { exitCode: 0 } });
  showBlankScreen(second);
  expect(JSON.parse((await waiting).stdout)).toMatchObject(expected);
});

test.for([
  ['across two pieces of output', '<x+>', 0, { match: '<xx>' }],
  ['before a gap', '<x', 100, { match: '<x' }],
  ['after a gap', 'x>', 100, { match: 'x>' }],
  ['never across a gap', '<x+>', 100, { error: { message: expect.stringContaining('before the pattern') } }],
])('a pattern matches %s', async ([, pattern, missed, expected], { world }) => {
  const daemon = await FakeDaemon.start(world);
  const waiting = world.run(['muxa', 'wait', '--sock', daemon.socket, '-s', 'job', '--for', pattern]);
  const peer = await daemon.handshake();
  const { id: tail } = await peer.next('request');
  const emit = (event) => peer.link.send('event', tail, { event });
  emit({ type: 'attached', id: 'job', offset: 0, serial: 0 });
  const showBlankScreen = ({ id }) =>
    peer.link.send('reply', id, { result: { lines: [], wrapped: [], cursor: { x: 0, y: 0 } } });
  const first = await peer.next('request');
  emit({ type: 'output', offset: 0, bytes: toBytes('<x') });
  emit({ type: 'output', offset: 2 + missed, bytes: toBytes('x>') });
  showBlankScreen(first);
  // The screen is asked for again only if the output so far has no match. The session then ends.
  const end = (second) => {
    peer.link.send('reply', tail, { result: { exitCode: 0 } });
    showBlankScreen(second);
  };
  peer.next('request').then(end, () => {});
  expect(JSON.parse((await waiting).stdout)).toMatchObject(expected);
});

test.for([
  ['in time has its sessions listed', justUnder(ANSWER_MS), false],
  ['too late is listed as unreachable', ANSWER_MS, true],
])('a daemon that answers `ls --all` %s', async ([, ms, late], { world }) => {
  const clock = await TestClock.start(world);
  await startProgram(world, 'job', 'cat');
  const gate = await socketGate(world);
  // With a home and a runtime folder of its own, it knows of no other socket.
  const listing = world.machine('other').json(['muxa', 'ls', '--all', '--sock', gate.path]);
  await gate.reached();
  await clock.jump(ms);
  gate.open();
  expect(await listing).toMatchObject(
    late ? { sessions: [], unreachable: [{ socket: gate.path }] } : { sessions: [{ name: 'job' }], unreachable: [] },
  );
});
