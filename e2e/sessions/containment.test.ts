// A daemon that runs out of something, or meets a fault, keeps what runs.
import { rmSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { MESSAGES } from '../../protocol/messages';
import {
  descriptorCount,
  dial,
  FakeAgent,
  failureOf,
  foregroundDaemon,
  Installation,
  need,
  RawClient,
  removeFiles,
  signerAt,
  until,
  wayBy,
} from '../rig';
import { test } from '../rig/fixture';

const ONE_LINE = /^mux: [^\n]*; [^\n]*$/;

/** Sets a soft limit of a running process. */
const limit = (world, pid, what) => world.ok([need('prlimit', 'util-linux'), `--pid=${pid}`, `--${what}:`]);

/** Runs a daemon whose code begins with this. */
const daemonWith = (world, code) => foregroundDaemon(world, [new Installation(world).prepend(code).muxd]);

describe('with no descriptors left', () => {
  async function crampedDaemon(world, spare) {
    const term = await world.attach();
    const { pid } = await world.status();
    await limit(world, pid, `nofile=${descriptorCount(pid) + spare}`);
    return { term, pid };
  }

  test('a new session is refused, until one has ended', async ({ world }) => {
    const { term } = await crampedDaemon(world, 24);
    let outcome;
    do outcome = await world.run(['muxa', 'new']);
    while (outcome.status === 0);
    const message = expect.stringMatching(/no file descriptors left; /);
    expect(JSON.parse(outcome.stdout).error).toEqual({ code: 'spawn_failed', message });
    expect(await failureOf(world.term(['mux', '-s', 'new']))).toEqual({ status: 255, said: message });
    expect(await term.ok('echo alive')).toBe('alive');
    await world.ok(['muxa', 'kill', '-s', '1']);
    await world.attach(['-s', 'new']);
  });

  test('a new client is refused, until others have left', async ({ world }) => {
    const { term } = await crampedDaemon(world, 20);
    const crowd = await Promise.all(Array.from({ length: 40 }, () => RawClient.dial(world)));
    await crowd.at(-1).closed();
    await until(async () => /no file descriptors left; /.test((await world.run(['mux', 'ls'])).stderr));
    expect(await term.ok('echo alive')).toBe('alive');
    for (const { socket } of crowd) socket.destroy();
    await until(async () => (await world.run(['mux', 'ls'])).status === 0);
  });

  test('a crowd at an agent socket harms nothing', async ({ world }) => {
    const { term } = await crampedDaemon(world, 10);
    const { agentSocket } = await world.session();
    const crowd = await Promise.all(Array.from({ length: 40 }, () => dial(agentSocket)));
    expect(await term.ok('echo alive')).toBe('alive');
    for (const socket of crowd) socket.destroy();
    await until(async () => (await world.run(['mux', 'ls'])).status === 0);
  });

  test('an upgrade fails and says why, and the daemon goes on', async ({ world }) => {
    const { term, pid } = await crampedDaemon(world, 4);
    expect(await world.run(['muxd', 'upgrade'])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/descriptors/),
    });
    expect(await term.ok('echo alive')).toBe('alive');
    await limit(world, pid, 'nofile=256');
    await world.ok(['muxd', 'upgrade']);
  });
});

describe('with a full disk', () => {
  test('sessions run and start, and what needs a file is refused', async ({ world }) => {
    const agent = await FakeAgent.start(world, 'alice');
    const term = await world.attach(['-A'], { env: agent.env });
    const { pid, sessions } = await world.status();
    await limit(world, pid, 'fsize=0');

    const fresh = await world.attach(['-s', 'fresh'], { env: { SHELL: need('bash') } });
    fresh.type('echo started-$?');
    await fresh.expect('started-0');
    const refusal = { status: 1, stdout: '', stderr: expect.stringMatching(/^muxd: .*EFBIG.*; .*\n$/) };
    expect(await world.run(['muxd', 'listen', 'ws://127.0.0.1:0'])).toEqual(refusal);
    expect(await world.run(['muxd', 'upgrade'])).toEqual(refusal);
    expect([await term.ok('echo alive'), await signerAt(sessions[0].agentSocket)]).toEqual(['alive', 'alice']);
    expect(await world.status()).toMatchObject({ pid, listeners: [] });

    await limit(world, pid, 'fsize=unlimited');
    await world.listen('ws');
    await world.ok(['muxd', 'upgrade']);
  });

  test('a deleted socket still comes back', async ({ world }) => {
    await world.attach();
    const { pid } = await world.status();
    await limit(world, pid, 'fsize=0');
    removeFiles(world.runtime);
    expect((await world.status()).pid).toBe(pid);
  });

  test('no daemon starts, and the client says why', async ({ world }) => {
    const { status, said } = await failureOf(world.term(['sh', '-c', 'ulimit -f 0; exec mux']));
    expect([status, said]).toEqual([255, expect.stringMatching(ONE_LINE)]);
    expect(said).toMatch(/make room/);
    await world.attach();
  });
});

// A file in a folder's place stops root too, which a mode would not.
describe('with a folder that cannot be made', () => {
  test('for state, everything else works', async ({ world }) => {
    world.write('.local', '');
    const term = await world.attach();
    await world.ok(['muxd', 'upgrade']);
    rmSync(world.socket);
    expect((await world.status()).sessions).toHaveLength(1);
    term.type('exit 5');
    expect(await term.exited()).toBe(5);
    await until(() => world.processes().length === 0);
  });

  test('for sockets, the client says so', async ({ world }) => {
    const env = { MUX_RUNTIME_DIR: `${world.write('file', '')}/run` };
    const { status, said } = await failureOf(world.term(['mux'], { env }));
    expect([status, said]).toEqual([255, expect.stringMatching(ONE_LINE)]);
    expect(said).toContain('MUX_RUNTIME_DIR');
  });
});

test('with a disk that has turned read-only, sessions still end, and so does the daemon', async ({ world }) => {
  const { exited } = await daemonWith(
    world,
    `const fs = require('node:fs');
    const { rmSync } = fs;
    fs.rmSync = (...args) => {
      if (fs.existsSync('${world.home}/read-only')) throw new Error('EROFS: read-only file system');
      return rmSync(...args);
    };`,
  );
  const [term] = [await world.attach(['-s', 'ended']), await world.attach(['-s', 'stopped'])];
  world.write('read-only', '');
  term.type('exit 3');
  expect(await term.exited()).toBe(3);
  expect([await world.ok(['muxd', 'stop']), await exited]).toEqual([expect.stringContaining('1 session'), [0, null]]);
});

test('with no ptys left, a new session is refused and leaves nothing behind', async ({ world }) => {
  const { pid } = await daemonWith(
    world,
    `const { module: native } = require('node-pty/lib/utils.js').loadNativeModule('pty');
    const { fork } = native;
    native.fork = (...args) => {
      if (require('node:fs').existsSync('${world.home}/none')) throw new Error('forkpty(3) failed.');
      return fork(...args);
    };`,
  );
  const term = await world.attach();
  const [before, none] = [descriptorCount(pid), world.write('none', '')];
  expect(await failureOf(world.term(['mux', '-s', 'new']))).toEqual({
    status: 255,
    said: expect.stringMatching(/^mux: the system has no pty.*; .*$/),
  });
  await until(() => descriptorCount(pid) <= before);
  expect(await term.ok('echo alive')).toBe('alive');
  rmSync(none);
  await world.attach(['-s', 'new']);
});

describe('a fault is logged, and harms no other', () => {
  async function expectContained(machine, bystander, logged) {
    await until(async () => logged.test(await machine.ok(['muxd', 'log'])), `${logged} in the log`);
    expect(await bystander.ok('echo alive')).toBe('alive');
  }

  test("in a session's output", async ({ world }) => {
    await daemonWith(
      world,
      `const { set } = Uint8Array.prototype;
      Uint8Array.prototype.set = function (bytes, at) {
        if (Buffer.from(bytes).includes('poison-0')) plantedBug();
        set.call(this, bytes, at);
      };`,
    );
    const [bystander, victim] = [await world.attach(['-s', 'calm']), await world.attach(['-s', 'victim'])];
    victim.type('echo poison-$?');
    await expectContained(world, bystander, /fault in session victim.*plantedBug/);
    victim.type('exit 3');
    expect(await victim.exited()).toBe(3);
  });

  test('in an emulator', async ({ world }) => {
    await daemonWith(
      world,
      `const { prototype } = require('./vendor/xterm.js').Terminal;
      const { resize } = prototype;
      prototype.resize = function (cols, rows) {
        if (cols === 66) throw new Error('a planted bug');
        return resize.call(this, cols, rows);
      };`,
    );
    const [bystander, victim] = [await world.attach(['-s', 'calm']), await world.attach(['-s', 'victim'])];
    await world.ok(['muxa', 'capture', '-s', 'victim']);
    victim.resize(66, 20);
    await expectContained(world, bystander, /fault in the emulator of session victim.*a planted bug/);
    expect(await victim.ok('stty size')).toBe('20 66');
    await world.ok(['muxd', 'upgrade']);
  });

  test('in a link', async ({ world }) => {
    const way = await wayBy(world, 'ws');
    const bystander = await way.attach();
    const client = await RawClient.connect(way.far);
    await client.attach(1);
    client.sendFrame(MESSAGES.view.type, 1, Uint8Array.of(0xc1));
    expect((await client.closed()).code).toBe('malformed');
    await expectContained(way.far, bystander, /closed a link: /);
    expect(way.relay.accepted).toBe(1);
  });

  test.for([
    ['a timer', "setTimeout(() => { throw new Error('a planted bug'); })"],
    ['a promise', "Promise.reject(new Error('a planted bug'))"],
  ])('in %s that belongs to nothing', async ([, code], { world }) => {
    await daemonWith(world, `process.on('SIGURG', () => { ${code}; })`);
    const { pid } = await world.status();
    const bystander = await world.attach();
    process.kill(pid, 'SIGURG');
    await expectContained(world, bystander, /fault in the daemon.*a planted bug/);
  });
});

test.for([
  [0, '0 sessions'],
  [1, '1 session'],
  [3, '3 sessions'],
])('`muxd stop` says that it ends %i', async ([count, words], { world }) => {
  await foregroundDaemon(world);
  for (let made = 0; made < count; made++) await world.ok(['muxa', 'new']);
  expect(await world.ok(['muxd', 'stop'])).toBe(`stopped the daemon, and ended ${words}\n`);
  await until(() => world.processes().length === 0);
});
