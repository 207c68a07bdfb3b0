// A local `mux` draws its session before it attaches, and then goes on as if the attach had drawn it.
import { expect } from 'vitest';
import { ANSWER_MS } from '../../client/mux/early-snapshot';
import { EARLY_SNAPSHOT } from '../../protocol/early-snapshot';
import { DEFAULT_SIZE } from '../../protocol/fields';
import { EARLY_SNAPSHOT_MAX } from '../../protocol/limits';
import { CREATE } from '../../protocol/requests';
import { FakeAgent, FakeDaemon, PROMPT, Screen, TestClock, until } from '../rig';
import { test } from '../rig/fixture';
import { shellGate } from '../rig/gate';
import { preload } from '../rig/preload';
import { TestClient } from '../rig/wire/test-client';

const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);
const pearsIn = (text) => Array.from(text.matchAll(/pear (\d+)\b/g), ([, number]) => Number(number));

async function leaveWithPears(world, then = 'true') {
  const term = await world.attach(['-s', 'main']);
  term.type(`seq -f 'pear %g' 60; ${then}; echo over-$?`);
  await term.expect(new RegExp(`over-0[^]*${PROMPT}`));
  await term.detach();
}

/** Starts a `mux` that stops at a gate as soon as it has written its first snapshot. */
async function stoppedAtDrawing(world, args = [], options = {}) {
  const gate = shellGate(world);
  preload(
    world,
    `const writers = [[require('node:tty').WriteStream.prototype, 'write'], [require('node:fs'), 'writeSync']];
    for (const [owner, name] of writers) {
      const write = owner[name];
      owner[name] = function (...args) {
        const result = write.apply(this, args);
        const [fd, output] = name === 'write' ? [this.fd, args[0]] : args;
        const drawn = require('node:tty').isatty(fd) && Buffer.from(output).includes('pear');
        if (drawn) require('node:child_process').execSync('${gate.command}');
        return result;
      };
    }`,
  );
  const term = world.term(['mux', ...args], options);
  await term.expect(PROMPT);
  await gate.reached();
  return { term, gate };
}

async function drawnButNotAttached(world) {
  const stopped = await stoppedAtDrawing(world);
  expect((await world.session()).clients).toBe(0);
  return stopped;
}

test('what is printed and typed between the drawing and the attach arrives once', async ({ world }) => {
  await leaveWithPears(world);
  const { term, gate } = await drawnButNotAttached(world);
  await world.ok(['muxa', 'run', '-s', 'main', "seq -f 'pear %g' 61 90"]);
  term.type('echo typed-$((1+1))');
  gate.open();
  await term.expect('typed-2');
  expect([pearsIn(term.output), term.output.match(/typed-\$/g).length]).toEqual([upTo(90), 1]);
});

test('the prefix is a keystroke from the first, and not the signal that Ctrl-\\ usually is', async ({ world }) => {
  await leaveWithPears(world);
  const { term, gate } = await drawnButNotAttached(world);
  term.chord('d');
  gate.open();
  expect(await term.exited()).toBe(0);
});

test("a signal before the attach resets the program's modes and the terminal's settings", async ({ world }) => {
  await leaveWithPears(world, "printf '\\033[?1000h'");
  const { term, gate } = await drawnButNotAttached(world);
  expect(term.output).toContain('\x1b[?1000h');
  term.kill('SIGTERM');
  gate.open();
  expect(await term.exited()).toBe(143);
  expect(term.output.lastIndexOf('\x1b[?1000l')).toBeGreaterThan(term.output.lastIndexOf('\x1b[?1000h'));
  expect(term.settings()).toMatch(/ icanon[\s\S]* echo /);
});

test('the scrollback has each line once, also after the terminal has grown under the wall', async ({ world }) => {
  await leaveWithPears(world);
  const screen = await Screen.start(world, ['mux']);
  await screen.waitFor('over-0');
  await screen.chord('w');
  await screen.waitFor('mux wall');
  await screen.resize(80, 40);
  await screen.keys('C-\\', 'w');
  await until(async () => (await screen.ask('#{alternate_on}')) === '0');
  await screen.type('echo back-$((1+1))');
  await screen.waitFor('back-2');
  expect(pearsIn(await screen.text({ history: true }))).toEqual(upTo(60));
});

test('a client that offers its agent has attached by the time that its session shows', async ({ world }) => {
  await leaveWithPears(world);
  const agent = await FakeAgent.start(world, 'alice');
  await stoppedAtDrawing(world, ['-A'], agent);
  expect((await world.session()).signer).not.toBeNull();
});

test('a daemon that says hello and gives no answer holds up the attach only until the limit', async ({ world }) => {
  const clock = await TestClock.start(world);
  const daemon = await FakeDaemon.start(world, { earlyLinks: true });
  const term = world.term(['mux', '--sock', daemon.socket]);
  const early = await daemon.handshake();
  await early.roundTrip();
  await clock.jump(ANSWER_MS);
  await daemon.attached();
  await term.expect(PROMPT);
});

async function asking(world) {
  const client = await TestClient.withDaemon(world);
  const ask = async (params) =>
    (await client.call(EARLY_SNAPSHOT, { size: DEFAULT_SIZE, inside: [], ...params })).snapshot;
  return { client, ask };
}

test('the daemon gives none where the attach would create, resize, refuse or paint a session', async ({ world }) => {
  const { client, ask } = await asking(world);
  const { id } = await client.create(['cat'], { name: 'api/one' });
  const wanted = [{}, { name: 'api' }, { name: 'api/one' }];
  expect((await Promise.all(wanted.map(ask))).map((snapshot) => snapshot.id)).toEqual([id, id, id]);
  const others = [{ name: 'other' }, { size: { cols: 100, rows: 24 } }, { inside: [id] }];
  expect(await Promise.all(others.map(ask))).toEqual([undefined, undefined, undefined]);
  await client.call(CREATE, { launch: { command: ['cat'] }, placement: { kind: 'popup', session: id } });
  expect(await ask({ name: 'api/one' })).toBeUndefined();
});

test('a snapshot under the limit is given, and a longer one is left to the attach', async ({ world }) => {
  world.writeSettings('history: 100000\n');
  const { client, ask } = await asking(world);
  const lineBytes = 72;
  const withLines = async (name, count) => {
    await client.create(['sh', '-c', `seq -f %070g ${count}; echo over; exec cat`], { name });
    await world.ok(['muxa', 'wait', '-s', name, '--for', 'over']);
    // The daemon also gives no snapshot while its emulator is far behind, and a capture has that catch up.
    await world.ok(['muxa', 'capture', '-s', name]);
    return ask({ name });
  };
  const fitting = Math.floor(EARLY_SNAPSHOT_MAX / lineBytes) - 20;
  expect((await withLines('under', fitting)).bytes.length).toBeGreaterThan(EARLY_SNAPSHOT_MAX - 30 * lineBytes);
  expect(await withLines('over', fitting + 40)).toBeUndefined();
});
