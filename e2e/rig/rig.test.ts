// The rig's own promises, on which the verdict of every other test rests.
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from './fixture';
import {
  Agent,
  dial,
  exchange,
  FakeAgent,
  Host,
  isAlive,
  need,
  PROMPT,
  Relay,
  Screen,
  serveEcho,
  signerAt,
  World,
} from './index';

test('a terminal loses none of the output of a short program', async ({ world }) => {
  const terms = Array.from({ length: 20 }, () => world.term(['sh', '-c', 'seq 5000; exit 3']));
  for (const term of terms) {
    expect(await term.exited()).toBe(3);
    expect(term.output.split('\r\n')).toHaveLength(5001);
  }
});

test('a terminal runs commands, resizes, and answers queries on request', async ({ world }) => {
  const term = world.term(['sh'], { answers: true });
  await term.screen.waitFor(PROMPT);
  term.resize(100, 30);
  expect(await term.sh('stty size; false')).toEqual({ status: 1, output: '30 100' });
  expect(await term.ok(`stty raw; printf '\\033[3;4H\\033[6n' >/dev/tty; head -c 6; stty sane`)).toBe('\x1b[3;4R');
});

test('closing a world ends a detached process, and removes the folder', async () => {
  const world = new World();
  const pid = Number(await world.ok(['sh', '-c', 'setsid sleep 600 >/dev/null 2>&1 & echo $!']));
  expect(isAlive(pid)).toBe(true);
  await world.close();
  expect([isAlive(pid), existsSync(world.dir)]).toEqual([false, false]);
});

test('a host is another home, and its agent-only name needs an authorized agent', async ({ world }) => {
  const [host, alice] = await Promise.all([Host.start(world), Agent.start(world, 'alice')]);
  expect(await world.ok(['ssh', 'box', 'pwd'])).toBe(`${host.home}\n`);
  expect((await world.run(['ssh', 'box-agent', 'true'], { env: alice.env })).status).toBe(255);
  host.authorize(alice.key);
  await world.ok(['ssh', 'box-agent', 'true'], { env: alice.env });
  expect([host.logins(), host.relay.accepted]).toEqual([2, 1]);
});

test('agents answer by name', async ({ world }) => {
  const [real, fake] = await Promise.all([Agent.start(world, 'alice'), FakeAgent.start(world, 'bob')]);
  expect([await signerAt(real.socket), await signerAt(fake.socket)]).toEqual(['alice', 'bob']);
  expect(await world.ok(['ssh-add', '-l'], { env: fake.env })).toContain('bob');
});

test('a relay carries everything when slow, and nothing when frozen', async ({ world }) => {
  const relay = await Relay.start(world, (await serveEcho(world)).port, { rttMs: 10, bytesPerSecond: 20e6 });
  const frozen = await dial(relay.port);
  await exchange(relay.port, 'x');
  relay.freeze();
  frozen.resume().end('lost');
  const bytes = Buffer.alloc(3e6, 'pattern');
  expect((await exchange(relay.port, bytes)).equals(bytes)).toBe(true);
  expect([frozen.bytesRead, frozen.readableEnded]).toEqual([0, false]);
});

test('tmux shows what a program draws', async ({ world }) => {
  const screen = await Screen.start(world, ['sh'], { cols: 50, rows: 10 });
  await screen.type('stty size');
  expect((await screen.waitFor(/\d+ \d+/))[0]).toBe('10 50');
});

test('a missing program fails with the line that installs it', () => {
  expect(() => need('no-such-program', 'its-package')).toThrow('apt-get install its-package');
});
