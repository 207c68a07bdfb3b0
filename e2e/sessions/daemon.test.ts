// How the daemon starts, is found, and ends.
import { once } from 'node:events';
import { appendFileSync, chmodSync, existsSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { version } from '../../package.json';
import { LOG_FILE_MAX } from '../../server/log';
import { accepts, commandLine, failureOf, gone, isAlive, killForGood, stopNow, TestClock, until, wayBy } from '../rig';
import { test } from '../rig/fixture';

const daemonsOf = (world) => world.processes().filter((pid) => commandLine(pid)[1]?.endsWith('muxd.js'));

async function race(world, count) {
  const names = Array.from({ length: count }, (_, index) => `s${index % (count - 1)}`);
  await Promise.all(names.map((name) => world.attach(['-s', name])));
  const { pid, sessions } = await world.status();
  expect(sessions.map(({ name }) => name).sort()).toEqual(names.slice(0, -1));
  await until(() => String(daemonsOf(world)) === String(pid));
  return pid;
}

describe('starting', () => {
  test('clients that race get one daemon, also over the remains of a killed one', async ({ world }) => {
    await race(world, 6);
    world.site.killAll();
    await until(() => world.processes().length === 0);
    expect(existsSync(world.socket)).toBe(true);
    await race(world, 6);
  });

  test("the daemon is the client's own, whatever is on PATH", async ({ world }) => {
    world.write('decoy/muxd', `#!/bin/sh\ntouch ${world.path('decoy-ran')}\n`, 0o755);
    await world.attach([], { env: { PATH: `${world.home}/decoy:${world.env.PATH}` } });
    expect(existsSync(world.path('decoy-ran'))).toBe(false);
  });

  test('status, stop and ls never start one', async ({ world }) => {
    expect(await world.run(['muxd', 'status', '--json'])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^muxd: no daemon .*; .*\n$/),
    });
    await world.run(['muxd', 'stop']);
    await world.run(['mux', 'ls']);
    expect([daemonsOf(world), existsSync(world.socket)]).toEqual([[], false]);
  });

  test('a second one in the foreground is refused, and the first is unharmed', async ({ world }) => {
    const term = await world.attach();
    const { pid } = await world.status();
    expect(await world.run(['muxd'])).toMatchObject({ status: 1, stderr: expect.stringMatching(/^muxd: .*; .*\n$/) });
    expect([(await world.status()).pid, await term.ok('echo alive')]).toEqual([pid, 'alive']);
  });
});

describe('the socket', () => {
  test('is private, in a private folder', async ({ world }) => {
    await world.attach();
    expect([world.runtime, world.socket].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  });

  test('is chosen by one rule in every program, and a choice never falls back', async ({ world }) => {
    const env = { MUX_SOCK: 'named' };
    await world.attach(['-s', 'by-default']);
    await world.attach(['-s', 'by-variable'], { env });
    await world.attach(['-s', 'by-flag', '--sock', './here.sock'], { env });
    for (const argv of [
      ['mux', 'ls'],
      ['muxd', 'status'],
      ['muxa', 'ls'],
    ]) {
      const seen = async (flags, options) => [
        ...new Set((await world.run([...argv, ...flags], options)).stdout.match(/by-\w+/g)),
      ];
      const choices = [
        seen([], { env: { MUX_SOCK: '' } }),
        seen([], { env }),
        seen(['--sock', './here.sock'], { env }),
        seen(['--sock', 'unused']),
      ];
      expect(await Promise.all(choices)).toEqual([['by-default'], ['by-variable'], ['by-flag'], []]);
    }
  });

  test('is refused in a folder that others can write to', async ({ world }) => {
    mkdirSync(world.runtime);
    chmodSync(world.runtime, 0o777);
    expect((await failureOf(world.term(['mux']))).said).toMatch(/^mux: .*chmod 700.*$/);
    expect(readdirSync(world.runtime)).toEqual([]);
    chmodSync(world.runtime, 0o700);
    await world.attach();
  });

  test('never replaces a file', async ({ world }) => {
    const path = world.write('notes', 'precious');
    expect(await failureOf(world.term(['mux', '--sock', path]))).toEqual({
      status: 255,
      said: expect.stringMatching(/^mux: .*not a socket.*$/),
    });
    expect(statSync(path).size).toBe(8);
  });
});

test('status has the fields that scripts rely on', async ({ world }) => {
  const term = await world.attach(['-s', 'work']);
  const [id, agentSocket] = [await term.variable('MUX_SESSION'), await term.variable('SSH_AUTH_SOCK')];
  expect(await world.status()).toMatchObject({
    pid: daemonsOf(world)[0],
    version,
    socket: world.socket,
    sessions: [{ id, name: 'work', clients: 1, agentSocket }],
    agent: { open: 0, refused: { noOfferer: 0, tableFull: 0 } },
  });
});

test('a daemon that does not answer is reported as such, and not replaced', async ({ world }) => {
  const clock = await TestClock.start(world);
  await world.attach();
  const { pid } = await world.status();
  await stopNow(pid);
  const [listing, attaching] = await clock.during(
    Promise.all([world.run(['mux', 'ls']), failureOf(world.term(['mux']))]),
  );
  expect(listing).toMatchObject({ status: 255, stdout: '', stderr: expect.stringContaining('does not answer') });
  expect(attaching).toEqual({ status: 255, said: expect.stringContaining('does not answer') });
  expect(daemonsOf(world)).toEqual([pid]);
});

test('`muxd proxy` carries a link on its stdio, and ends with it', async ({ world }) => {
  const proxy = world.start(['muxd', 'proxy']);
  await once(proxy.stdout, 'data');
  await until(() => accepts(world.socket));
  proxy.stdin.end();
  expect(await once(proxy, 'exit')).toEqual([0, null]);
});

describe('ending', () => {
  async function endASession(world) {
    const term = await world.attach();
    const { pid } = await world.status();
    term.type('exit');
    await term.exited();
    return pid;
  }

  test('a daemon started on demand leaves with its last session, and leaves nothing', async ({ world }) => {
    const pid = await endASession(world);
    await until(() => !isAlive(pid));
    expect(readdirSync(world.runtime)).toEqual([]);
  });

  test.for([
    ['listens', (world) => world.listen('ws')],
    ['runs in the foreground', (world) => world.start(['muxd']) && until(() => accepts(world.socket))],
  ])('one that %s stays', async ([, start], { world }) => {
    await start(world);
    const pid = await endASession(world);
    expect(await endASession(world)).toBe(pid);
    expect(await world.status()).toMatchObject({ pid, sessions: [] });
  });

  test.for([
    ['`muxd stop`', (world) => world.ok(['muxd', 'stop'])],
    ['SIGTERM', (_, pid) => process.kill(pid, 'SIGTERM')],
  ])('%s ends the sessions, even a stubborn one, and then the clients', async ([, stop], { world }) => {
    const term = await world.attach();
    term.type('trap "" HUP; echo deaf-$?; exec sleep 600');
    await term.expect('deaf-0');
    const { pid } = await world.status();
    await stop(world, pid);
    expect(await term.exited()).not.toBe(0);
    await until(() => world.processes().length === 0);
    expect(readdirSync(world.runtime)).toEqual([]);
  });

  test('after a crash the client says so, and starts no other', async ({ world }) => {
    const term = await world.attach();
    await killForGood(world, (await world.status()).pid);
    expect(await failureOf(term)).toEqual({ status: 255, said: expect.stringMatching(/mux: the daemon has died.*$/) });
    expect(daemonsOf(world)).toEqual([]);
  });
});

test('a full log is set aside, and only one such is kept', async ({ world }) => {
  await world.attach(['-s', 'first']);
  const folder = `${world.home}/.local/state/mux/daemons`;
  const file = `${folder}/${readdirSync(folder).find((name) => name.endsWith('.log'))}`;
  for (const name of ['second', 'third']) {
    appendFileSync(file, '\n'.repeat(LOG_FILE_MAX));
    await world.attach(['-s', name]);
  }
  expect(statSync(file).size).toBeLessThan(LOG_FILE_MAX);
  expect((await world.ok(['muxd', 'log'])).match(/first|second|third/g)).toEqual(['second', 'third']);
});

test('the log tells of sessions after the daemon has gone, and nothing of what was typed', async ({ world }) => {
  const term = await world.attach(['-s', 'diary'], { env: { TOKEN: 'hunter2' } });
  await term.ok('echo hunter2');
  await world.ok(['muxd', 'stop']);
  const log = await world.ok(['muxd', 'log']);
  expect([log.includes('diary'), log.includes('hunter2')]).toEqual([true, false]);
});

test.for(['unix', 'ssh', 'ssh moved to wss'])(
  'over %s, a client that is behind when the last session ends still gets all of it',
  async (transport, { world }) => {
    const way = await wayBy(world, transport);
    const term = await way.attach();
    // A flood opens the link's window, so that all of the last output leaves before any of it is read.
    term.type('seq 500000; echo open-$?; until [ -e ~/go ]; do sleep 0.02; done; seq -f row-%g 12000; exit 3');
    await term.expect('open-0');
    const { pid } = await way.far.session();
    process.kill(term.pid, 'SIGSTOP');
    way.far.write('go', '');
    await gone(pid);
    await way.far.run(['muxd', 'status']);
    process.kill(term.pid, 'SIGCONT');
    expect([await term.exited(), term.output.includes('row-12000')]).toEqual([3, true]);
  },
);
