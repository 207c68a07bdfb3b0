// Files that are deleted under a running daemon, and the litter of a dead one.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect } from 'vitest';
import {
  daemonsOf,
  FakeAgent,
  failureOf,
  killForGood,
  killNow,
  need,
  removeFiles,
  serveEcho,
  signerAt,
  stopNow,
  until,
  wayBy,
} from '../rig';
import { test } from '../rig/fixture';

const stateOf = (machine) => `${machine.home}/.local/state/mux`;
const answering = (path) => until(() => signerAt(path).catch(() => null), `an agent at ${path}`);

const CLEANERS = [
  ['the runtime folder', (world) => removeFiles(world.runtime)],
  ['the runtime folder, by a move,', (world) => renameSync(world.runtime, world.path('moved'))],
  ['the control socket', (world) => removeFiles(world.socket)],
  ['an agent socket', (_, agentSocket) => removeFiles(agentSocket)],
  ['the agent folder', (_, agentSocket) => removeFiles(dirname(agentSocket))],
  ['the state folder', (world) => removeFiles(stateOf(world))],
  ['the state folder with the runtime folder', (world) => removeFiles(stateOf(world), world.runtime)],
];

test.for(CLEANERS)('when %s goes, clients that come meanwhile find the daemon', async ([, clean], { world }) => {
  const agent = await FakeAgent.start(world, 'alice');
  const first = await world.attach(['-A', '-s', 'first'], { env: agent.env });
  const { pid, sessions } = await world.status();
  // While it is stopped it cannot repair anything, so the clients are sure to come first.
  await stopNow(pid);
  clean(world, sessions[0].agentSocket);
  const coming = [world.attach(['-s', 'first']), world.attach(['-s', 'second'], { env: { SHELL: need('bash') } })];
  await world.ok(['mux', '--version']);
  await world.ok(['mux', '--version']);
  process.kill(pid, 'SIGCONT');
  const [again, second] = await Promise.all(coming);

  expect([await first.ok('echo $$'), await again.ok('echo $$')]).toEqual(Array(2).fill(String(sessions[0].pid)));
  expect(existsSync(await second.variable('SSH_AUTH_SOCK'))).toBe(true);
  expect([await answering(sessions[0].agentSocket), daemonsOf(world)]).toEqual(['alice', [pid]]);
});

test('everything comes back with no client to ask for it, also after an upgrade', async ({ world }) => {
  const agent = await FakeAgent.start(world, 'alice');
  const term = await world.attach(['-A'], { env: agent.env });
  const { agentSocket } = await world.session();
  await world.ok(['muxd', 'upgrade']);
  removeFiles(stateOf(world), world.runtime);
  expect(await answering(agentSocket)).toBe('alice');
  await until(() => existsSync(world.socket));
  await until(() => readdirSync(`${stateOf(world)}/daemons`).some((name) => name.endsWith('.daemon')));
  removeFiles(world.runtime);
  term.type('exit 6');
  expect(await term.exited()).toBe(6);
  await until(() => world.processes().length === 0);
});

test('a daemon in the foreground is refused beside one whose files are gone', async ({ world }) => {
  await world.attach();
  removeFiles(stateOf(world), world.runtime);
  expect(await world.run(['muxd'])).toMatchObject({ status: 1, stderr: expect.stringContaining('already runs') });
});

test('a client over ssh finds it too', async ({ world }) => {
  const way = await wayBy(world, 'ssh');
  const shell = await (await way.attach()).ok('echo $$');
  removeFiles(way.far.runtime);
  expect(await (await way.attach()).ok('echo $$')).toBe(shell);
});

test('a runtime folder that comes back as a link is not used, until it is gone', async ({ world }) => {
  const term = await world.attach();
  const { pid } = await world.status();
  mkdirSync(world.path('elsewhere'));
  await stopNow(pid);
  removeFiles(world.runtime);
  symlinkSync(world.path('elsewhere'), world.runtime);
  process.kill(pid, 'SIGCONT');
  const log = () =>
    world.ok(['muxd', 'log', '--sock', world.socket], { env: { MUX_RUNTIME_DIR: world.path('other') } });
  await until(async () => (await log()).includes('not a real folder'));
  expect([readdirSync(world.path('elsewhere')), await term.ok('echo alive')]).toEqual([[], 'alive']);
  rmSync(world.runtime);
  expect((await world.status()).pid).toBe(pid);
});

describe('the sweep', () => {
  /** Starts a daemon with one session. */
  async function daemon(world, name) {
    const options = { env: { MUX_SOCK: name } };
    await world.ok(['muxa', 'new'], options);
    const { pid, sessions } = await world.status(options);
    return { pid, folder: dirname(sessions[0].agentSocket) };
  }

  /** Starts another daemon, and waits until it has swept: a dead one's folder, which sorts last, shows that. */
  async function sweep(world) {
    const litter = join(world.runtime, 'mux-agent-9999999-dead');
    mkdirSync(litter);
    await daemon(world, 'sweeper');
    await until(() => !existsSync(litter));
  }

  test("takes a killed daemon's folder, and leaves a stopped one's", async ({ world }) => {
    const [killed, stopped] = [await daemon(world, 'killed'), await daemon(world, 'stopped')];
    await killForGood(world, killed.pid);
    await stopNow(stopped.pid);
    await sweep(world);
    expect([killed, stopped].map(({ folder }) => existsSync(folder))).toEqual([false, true]);
  });

  test.for([
    ['its own files', () => {}],
    ['its record gone', (world) => removeFiles(stateOf(world))],
    ['every plain file gone', (world, folder) => removeFiles(stateOf(world), `${folder}/owner`)],
  ])("leaves an upgraded daemon's folder, named for a dead process, with %s", async ([, clean], { world }) => {
    const { pid, folder } = await daemon(world, 'default');
    await world.ok(['muxd', 'upgrade']);
    await killNow(pid);
    const { pid: successor, sessions } = await world.status();
    await stopNow(successor);
    clean(world, folder);
    await sweep(world);
    expect(existsSync(sessions[0].agentSocket)).toBe(true);
  });

  test('leaves a folder in which something answers, a link, and what has another name', async ({ world }) => {
    const [answers, link, other] = ['mux-agent-9999991-a', 'mux-agent-9999992-b', 'keep'].map((name) =>
      join(world.runtime, name),
    );
    for (const folder of [answers, other]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    symlinkSync(other, link);
    await serveEcho(world, join(answers, 'a.sock'));
    await sweep(world);
    expect([answers, link, other].map((path) => existsSync(path))).toEqual([true, true, true]);
  });
});

describe('a client of a killed daemon', () => {
  test.for(['unix', 'ssh', 'ssh moved to wss'])('over %s says so, and exits 255', async (transport, { world }) => {
    const way = await wayBy(world, transport);
    const term = await way.attach();
    await killForGood(world, (await way.far.status()).pid);
    expect(await failureOf(term)).toEqual({
      status: 255,
      said: expect.stringMatching(/mux: the daemon.* has died.*$/),
    });
    expect(term.settings()).toMatch(/ icanon .* echo /s);
    expect(daemonsOf(world)).toEqual([]);
  });

  test('at a listener on its own machine says so too', async ({ world }) => {
    const listener = await world.listen('ws');
    const term = await world.attach([listener.url], listener);
    await world.ok(['muxd', 'upgrade']);
    await term.ok('true');
    await killForGood(world, (await world.status()).pid);
    expect(await failureOf(term)).toEqual({
      status: 255,
      said: expect.stringMatching(/mux: the daemon.* has died.*$/),
    });
  });

  test('says so too where another daemon has started since', async ({ world }) => {
    const term = await world.attach(['-s', 'work']);
    term.kill('SIGSTOP');
    await killForGood(world, (await world.status()).pid);
    await world.ok(['muxa', 'new', '-s', 'work']);
    term.kill('SIGCONT');
    expect(await failureOf(term)).toEqual({
      status: 255,
      said: expect.stringMatching(/mux: the daemon.* has died.*$/),
    });
    expect((await world.session()).clients).toBe(0);
  });
});
