// This checkout takes over from a running daemon of the last release, whose protocol is older.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect } from 'vitest';
import { version } from '../../package.json';
import { Agent, CHECKOUT, failureOf, foregroundDaemon, Host, Installation, killNow, PROMPT, until } from '../rig';
import { test } from '../rig/fixture';
import { savedWith } from '../rig/saves';
import { SPLIT_SIZE, sized, withSplits } from '../rig/terminal/tiles';
import { buildRelease } from './release-build';

const NEW = join(CHECKOUT, 'dist');

/** The release's dependencies may have to be installed first. */
const BUILD_MS = 10 * 60_000;

let release: string;
beforeAll(() => {
  release = buildRelease();
}, BUILD_MS);

/** A machine with the release. `update` installs this checkout over it, as npm does. */
function withRelease(world) {
  const { dist } = new Installation(world);
  cpSync(release, dist, { recursive: true });
  return { old: world.machine('old', { build: dist }), update: () => cpSync(NEW, dist, { recursive: true }) };
}

async function expectToSign(term, world, agent) {
  const key = world.write('key.pub', agent.key.publicKey);
  expect(await term.ok(`ssh-keygen -Y sign -n test -f ${key} </dev/null`)).toContain('BEGIN SSH SIGNATURE');
}

test('`mux` upgrades a daemon that has a split, a client and a supervisor', async ({ world }) => {
  const agent = await Agent.start(world, 'alice');
  const { old, update } = withRelease(world);
  const supervisor = await foregroundDaemon(old);
  const oldClient = await withSplits(old, '%');
  oldClient.type('kept=yes; seq -f row-%g- 100');
  await oldClient.screen.waitFor('row-100-');
  const before = await old.status();
  update();

  const term = old.term(['mux', '-A', '-s', '0'], { ...SPLIT_SIZE, screen: true, env: agent.env });
  await term.screen.waitFor(`upgraded the daemon from 0.3.0 to ${version}, with 2 sessions running`);
  expect(await term.ok('echo $kept')).toBe('yes');
  await expectToSign(term, world, agent);
  expect(await oldClient.exited()).toBe(255);
  expect(oldClient.output).toContain('too new for this client; update mux');

  await sized(old, 'main 50x19, 0 50x19');
  expect((await old.status()).sessions).toMatchObject(
    before.sessions.map(({ id, pid, agentSocket }) => ({ id, pid, agentSocket })),
  );
  expect((await old.json(['muxa', 'capture', '-s', '0', '--history'])).text.match(/row-\d+-/g)).toHaveLength(100);

  // Only the retired daemon can learn this status, and only the supervisor can pass the signal on.
  await old.ok(['muxa', 'send', '-s', 'main', '--enter', 'exit 7']);
  expect(await old.json(['muxa', 'wait', '-s', 'main', '--exit'])).toMatchObject({ exitCode: 7 });
  process.kill(supervisor.pid, 'SIGTERM');
  expect(await supervisor.exited).toEqual([0, null]);
  expect((await old.run(['muxd', 'status'])).status).toBe(1);
});

test('this version recovers from the crash of a daemon that was installed over', async ({ world }) => {
  const { old, update } = withRelease(world);
  const oldClient = await withSplits(old, '%');
  oldClient.type('kept=yes; echo printed-$?');
  await oldClient.screen.waitFor('printed-0');
  await oldClient.detach();
  await savedWith(old, 'printed-0');
  const before = await old.status();
  update();
  await killNow(before.pid);

  const term = old.term(['mux', '-s', '0'], { ...SPLIT_SIZE, screen: true });
  await term.screen.waitFor('printed-0');
  expect(await term.ok('echo $kept')).toBe('yes');
  expect(term.output).not.toContain('upgraded');
  const after = await old.status();
  expect(after).toMatchObject({ version, sessions: before.sessions.map(({ id, pid }) => ({ id, pid, cols: 50 })) });
  expect(new Set(after.sessions.map(({ split }) => split)).size).toBe(1);
});

/** Leaves a line each time that it runs. */
const COUNTED = ['--', 'sh', '-c', 'echo ran >> ~/runs; echo runs-$(wc -l < ~/runs); cat'];

describe('on this machine', () => {
  test('a command that `mux` sent with its hello is started once, by the new daemon', async ({ world }) => {
    await world.ok([`${release}/muxa.js`, 'new']);
    await world.term(['mux', ...COUNTED]).expect('runs-1');
    expect(await world.status()).toMatchObject({ version, sessions: [{}, {}] });
  });

  test('scripts that start at once all go on, and print only their results', async ({ world }) => {
    const { id } = await world.json([`${release}/muxa.js`, 'new']);
    const outcomes = await Promise.all([1, 2, 3, 4].map(() => world.run(['muxa', 'ls'])));
    for (const { stdout, ...rest } of outcomes) {
      expect({ ...rest, ...JSON.parse(stdout) }).toMatchObject({ status: 0, stderr: '', sessions: [{ id }] });
    }
    expect((await world.status()).version).toBe(version);
  });

  test('`mux ls` says that it has upgraded, once', async ({ world }) => {
    await world.ok([`${release}/muxa.js`, 'new', '-s', 'work']);
    const first = await world.run(['mux', 'ls']);
    expect(first).toMatchObject({
      stdout: expect.stringContaining('work'),
      stderr: expect.stringMatching(/^mux: upgraded .*\n$/),
    });
    expect((await world.run(['mux', 'ls'])).stderr).toBe('');
  });

  test('a read-only client upgrades too', async ({ world }) => {
    await world.ok([`${release}/muxa.js`, 'new', '-s', 'work']);
    await world.attach(['--read-only', '-s', 'work']);
    expect((await world.run([`${release}/muxd.js`, 'status'])).stderr).toContain('too new for this client');
  });

  test('`muxd stop` needs no upgrade', async ({ world }) => {
    await world.ok([`${release}/muxa.js`, 'new']);
    expect(await world.ok(['muxd', 'stop'])).toContain('ended 1 session');
    expect(await world.ok(['muxd', 'log'])).not.toContain('handed over');
  });
});

describe('on a host', () => {
  test('a script is told to install, which upgrades each daemon there', async ({ world }) => {
    const host = await Host.start(world, { build: release });
    const { id } = await host.json(['muxa', 'new']);
    await host.ok(['muxa', 'new', '--sock', 'other']);
    const { error } = JSON.parse((await world.run(['muxa', 'ls', '--host', 'box'])).stdout);
    expect(error.message).toMatch(/box is mux 0.3.0.*`mux install box`/);
    expect((await world.run(['mux', 'doctor', 'box'])).status).toBe(1);

    const { status, stderr } = await world.run(['mux', 'install', 'box'], { timeoutMs: 50_000 });
    expect([status, stderr.match(/took over 1 session/g)?.length]).toEqual([0, 2]);
    expect((await world.json(['muxa', 'ls', '--host', 'box'])).sessions).toMatchObject([{ id }]);
  });

  test('`mux` asks, and after a yes attaches to the same shell', async ({ world }) => {
    const [agent, host] = await Promise.all([Agent.start(world, 'alice'), Host.start(world, { build: release })]);
    const { pid } = await host.json(['muxa', 'new', '-s', 'work']);
    const declined = world.term(['mux', 'box']);
    await declined.expect('upgrade the daemon under its running shells? [y/N] ');
    declined.type('n');
    expect(await declined.exited()).toBe(255);
    expect((await host.status()).version).toBe('0.3.0');

    const term = world.term(['mux', '-A', 'box'], { env: agent.env });
    await term.expect('[y/N] ');
    term.type('y');
    await term.expect(PROMPT, 50_000);
    expect(await term.ok('echo $$')).toBe(String(pid));
    await expectToSign(term, world, agent);
  });

  test('a command that `mux` sent with its hello is not started by the old daemon', async ({ world }) => {
    const host = await Host.start(world, { build: release });
    await host.ok(['muxa', 'new']);
    const term = world.term(['mux', 'box', ...COUNTED]);
    await term.expect('[y/N] ');
    expect((await host.status()).sessions).toHaveLength(1);
    term.type('y');
    await term.expect('runs-1', 50_000);
  });

  test('a listener is not upgraded from afar', async ({ world }) => {
    const far = world.machine('far', { build: release });
    const { url, env } = await far.listen('ws');
    expect((await failureOf(world.term(['mux', url], { env }))).said).toMatch(/too old.*`muxd upgrade` there/);
    await far.ok([`${NEW}/muxd.js`, 'upgrade']);
    await until(async () => (await world.run(['mux', 'ls', url], { env })).status === 0);
  });
});
