// The processes of an upgrade: exit statuses, the daemon that stays behind, and a daemon in the foreground.
import { existsSync, readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { RELAYS_FOR_MS } from '../../server/handover/exit-relay';
import {
  AgentClient,
  daemonsOf,
  FakeAgent,
  failureOf,
  foregroundDaemon,
  gone,
  Installation,
  isAlive,
  killForGood,
  killNow,
  openFiles,
  stopNow,
  until,
  wayBy,
} from '../rig';
import { TestClock } from '../rig/clock';
import { test } from '../rig/fixture';

const upgrade = (machine) => machine.ok(['muxd', 'upgrade']);
const ptys = (pid) => openFiles(pid).filter((file) => /ptmx|\/pts\//.test(file));

/** A session that ends with status 7 when `end` is called. */
async function doomed(world, way) {
  const far = way?.far ?? world;
  const term = await (way ?? world).attach();
  const { pid } = await far.session();
  term.type('echo waiting-$?; until [ -e ~/end ]; do sleep 0.02; done; echo last-$?; exit 7');
  await term.expect('waiting-0');
  return { term, end: () => far.write('end', '') && gone(pid) };
}

describe('an exit status', () => {
  test.for([1, 2])('arrives after %i upgrades, and then every daemon leaves', async (count, { world }) => {
    const { term, end } = await doomed(world);
    for (let done = 0; done < count; done++) await upgrade(world);
    await end();
    expect([await term.exited(), term.output.includes('last-0')]).toEqual([7, true]);
    await until(() => world.processes().length === 0);
  });

  describe.each([0, 1])('during an upgrade that follows %i others', (earlier) => {
    test.for(['ready', 'loaded', 'bound'])('arrives from "%s", with the last output', async (step, { world }) => {
      const { term, end } = await doomed(world);
      if (earlier) await upgrade(world);
      const finish = await new Installation(world).upgradeUntil(step);
      await end();
      await world.ok(['mux', '--version']);
      expect((await finish()).status).toBe(0);
      expect([await term.exited(), term.output.includes('last-0')]).toEqual([7, true]);
      await until(() => world.processes().length === 0);
    });
  });

  test.for([
    ['exit 7', 7],
    ['kill -KILL $$', 137],
  ])('of `%s` is read from the zombie where the parent does not collect it', async ([command, status], { world }) => {
    const term = await world.attach();
    const { pid } = await world.status();
    await upgrade(world);
    await stopNow(pid);
    term.type(command);
    expect(await term.exited()).toBe(status);
  });

  test('arrives once the old daemon has become a `sleep`, where Node can do that', async ({ world }) => {
    const clock = await TestClock.start(world);
    const { term, end } = await doomed(world);
    const { pid } = await world.status();
    await upgrade(world);
    await clock.jump(RELAYS_FOR_MS);
    await until(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(process.execve ? 'sleep' : 'muxd'));
    void end();
    expect(await term.exited()).toBe(7);
    await gone(pid);
  });

  test('waits for a client that is slow to return', async ({ world }) => {
    const { term, end } = await doomed(world);
    term.kill('SIGSTOP');
    await upgrade(world);
    await end();
    await until(() => daemonsOf(world).length < 2);
    term.kill('SIGCONT');
    expect([await term.exited(), term.output.includes('last-0')]).toEqual([7, true]);
  });

  test('from before the upgrade reaches a client that was away', async ({ world }) => {
    const way = await wayBy(world, 'ssh');
    const { term, end } = await doomed(world, way);
    way.relay.down = true;
    way.relay.cut();
    await until(async () => (await way.far.session()).clients === 0);
    await end();
    await upgrade(way.far);
    await way.far.ok(['muxd', 'status']);
    way.relay.down = false;
    expect(await term.exited()).toBe(7);
  });

  test('of a signal arrives, and a kill waits for it', async ({ world }) => {
    const term = await world.attach(['-s', 'victim']);
    await upgrade(world);
    await term.ok('true');
    await world.ok(['muxa', 'kill', '-s', 'victim']);
    expect(await term.exited()).toBe(129);
  });

  test('is unknown, and not 0, once the old daemon has been killed', async ({ world }) => {
    const term = await world.attach();
    const { pid } = await world.status();
    await upgrade(world);
    await killNow(pid);
    expect(await term.ok('echo alive')).toBe('alive');
    term.type('exit 0');
    expect(await failureOf(term)).toEqual({ status: 255, said: expect.stringContaining('exit status is unknown') });
    await until(() => world.processes().length === 0);
  });
});

test('each old daemon leaves when its own last shell has', async ({ world }) => {
  const daemons = [];
  for (const name of ['first', 'second', 'third']) {
    if (name !== 'first') await upgrade(world);
    await world.ok(['muxa', 'new', '-s', name]);
    daemons.push((await world.status()).pid);
  }
  await world.ok(['muxa', 'kill', '-s', 'second']);
  await gone(daemons[1]);
  expect(daemons.map(isAlive)).toEqual([true, false, true]);
  expect(await world.ok(['muxd', 'stop'])).toMatch(/ended 2 sessions/);
  await until(() => world.processes().length === 0);
});

test('no descriptor leaks into the new daemon or a new shell, and ptys close', async ({ world }) => {
  await world.listen('ws');
  const create = (name) => world.json(['muxa', 'new', '-s', name, '--', 'sleep', '600']);
  const sessions = [];
  for (const name of 'abcdefghijkl') sessions.push(await create(name));
  const { pid: old } = await world.status();
  // With a listener, some builds of Node open /dev/urandom without close-on-exec, so each successor inherits one more.
  const held = (pid) => openFiles(pid).filter((file) => !['/dev/null', '/dev/urandom'].includes(file));
  await upgrade(world);
  const { pid: second } = await world.status();
  await until(() => ptys(old).length === 0);
  const before = held(second).length;
  await upgrade(world);
  const { pid } = await world.status();
  await until(
    () => held(pid).length <= before,
    () => `${before} descriptors, not ${held(pid)}`,
  );
  expect(ptys(pid)).toHaveLength(2 * sessions.length);
  expect(openFiles((await create('new')).pid)).toHaveLength(3);
  for (const { pid: program } of (await world.status()).sessions) process.kill(program, 'SIGTERM');
  await until(() => ptys(pid).length === 0);
});

describe('`muxd upgrade`', () => {
  test('works from inside a session', async ({ world }) => {
    const term = await world.attach();
    term.type('muxd upgrade; echo status-$?');
    expect(await term.readThrough('status-0')).toContain('took over 1 session');
  });

  test('starts no daemon', async ({ world }) => {
    expect(await world.run(['muxd', 'upgrade'])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^muxd: no daemon runs at .*; .*\n$/),
    });
    expect(existsSync(world.socket)).toBe(false);
  });

  test.for(['upgrade', 'stop'])('under way has `muxd %s` try again', async (command, { world }) => {
    const term = await world.attach();
    const finish = await new Installation(world).upgradeUntil('ready');
    expect(await world.run(['muxd', command])).toMatchObject({
      status: 1,
      stderr: 'muxd: the daemon is being upgraded; try again in a moment\n',
    });
    expect([(await finish()).status, await term.ok('echo alive')]).toEqual([0, 'alive']);
    await world.ok(['muxd', command]);
  });

  test('several times at once leaves one daemon that serves', async ({ world }) => {
    const term = await world.attach();
    const outcomes = await Promise.all([1, 2, 3, 4].map(() => world.run(['muxd', 'upgrade'])));
    expect(outcomes.map(({ status }) => status)).toContain(0);
    for (const { status, stderr } of outcomes) expect(status === 0 || /being upgraded/.test(stderr), stderr).toBe(true);
    expect(await term.ok('echo alive')).toBe('alive');
    await until(() => daemonsOf(world).length === 2);
  });

  test('starts one shell for a script that asked meanwhile', async ({ world }) => {
    await world.attach();
    const finish = await new Installation(world).upgradeUntil('ready');
    const asking = world.run(['muxa', 'new', '-s', 'late', '--', 'sh', '-c', 'echo $$ >>started; exec sleep 600']);
    for (let count = 0; count < 2; count++) await world.status();
    await finish();
    const { pid } = JSON.parse((await asking).stdout);
    await until(() => existsSync(world.path('started')) && readFileSync(world.path('started'), 'utf8') === `${pid}\n`);
    expect((await world.status()).sessions).toHaveLength(2);
  });
});

describe('a daemon in the foreground', () => {
  /** Run as the unit runs it, with one session, and upgraded twice as the unit reloads it. */
  async function upgradedService(world) {
    const unit = await world.ok(['muxd', 'unit']);
    const [start, reload] = ['Start', 'Reload'].map((key) => unit.match(`(?<=Exec${key}=).*`)[0].split(' '));
    const main = await foregroundDaemon(world, start);
    const term = await world.attach();
    await world.ok(reload);
    await world.ok(reload);
    await term.ok('true');
    return { ...main, term };
  }

  test('stays the main process after its last session, and so does its successor', async ({ world }) => {
    const { pid, term } = await upgradedService(world);
    term.type('exit 3');
    expect(await term.exited()).toBe(3);
    await upgrade(world);
    expect([isAlive(pid), (await world.status()).sessions]).toEqual([true, []]);
  });

  test.for([
    ['SIGTERM', (_, pid) => process.kill(pid, 'SIGTERM')],
    ['`muxd stop`', (world) => world.ok(['muxd', 'stop'])],
  ])('ends with everything, and with status 0, on %s', async ([, stop], { world }) => {
    const { pid, exited, term } = await upgradedService(world);
    await stop(world, pid);
    expect(await term.exited()).toBe(129);
    expect(await exited).toEqual([0, null]);
    await until(() => world.processes().length === 0);
  });

  test('exits 1 when its successor is killed, and no other takes over', async ({ world }) => {
    const { exited } = await upgradedService(world);
    await killForGood(world, (await world.status()).pid);
    expect(await exited).toEqual([1, null]);
  });

  test('obeys a SIGTERM that comes during the upgrade', async ({ world }) => {
    const { pid, exited } = await foregroundDaemon(world);
    await world.attach();
    const finish = await new Installation(world).upgradeUntil('loaded');
    process.kill(pid, 'SIGTERM');
    await finish();
    await until(() => world.processes().length === 0);
    expect(await exited).toEqual([0, null]);
  });

  test('obeys SIGTERM while it still carries an agent connection', async ({ world }) => {
    const [{ pid, exited }, agent] = await Promise.all([foregroundDaemon(world), FakeAgent.start(world, 'alice')]);
    await world.attach(['-A'], { env: agent.env });
    const { agentSocket } = await world.session();
    const finish = await new Installation(world).upgradeUntil('loaded');
    const held = await AgentClient.open(agentSocket);
    await finish();
    expect(await held.signer()).toBe('alice');
    process.kill(pid, 'SIGTERM');
    await until(() => world.processes().length === 0);
    expect(await exited).toEqual([0, null]);
  });
});
