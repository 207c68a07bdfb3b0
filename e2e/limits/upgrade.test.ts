// Both sides of each limit under "Upgrade" in docs/limits.md.
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { LISTENER_AWAY_MS } from '../../client/muxa/daemon';
import { signal } from '../../machine/processes/processes';
import { STATUS } from '../../protocol/requests';
import { SEND, WAIT_EXIT } from '../../protocol/script';
import { STEP_MS } from '../../server/handover/channel';
import { RETURN_MS } from '../../server/lifecycle';
import { CALLER_RETURN_MS } from '../../server/script/runs';
import { muxa, startProgram, startShell } from '../muxa/muxa';
import { daemonsOf, FakeAgent, gone, Installation, Relay, signerAt, stopNow, TestClock, until } from '../rig';
import { justUnder, soon } from '../rig/edges';
import { test } from '../rig/fixture';
import { shellGate } from '../rig/gate';
import { TestClient } from '../rig/wire/test-client';

const lastLine = async (child) => JSON.parse((await text(child.stdout)).trim().split('\n').at(-1));

test.for([
  ['just in time completes the upgrade', justUnder(STEP_MS), { status: 0 }],
  ['too late leaves the old daemon serving', STEP_MS, { status: 1, stderr: expect.stringContaining('was silent') }],
])('a step of the handover that ends %s', async ([, ms, expected], { world }) => {
  const clock = await TestClock.start(world);
  const term = await world.attach();
  const { pid } = await world.status();
  const finish = await new Installation(world).upgradeUntil('loaded');
  // A process that is held cannot move its clock, and one that is stopped is not waited for.
  const successor = daemonsOf(world).find((each) => each !== pid);
  await stopNow(successor);
  await clock.jump(ms);
  signal(successor, 'SIGCONT');

  expect(await finish()).toMatchObject(expected);
  expect((await world.status()).pid).toBe(expected.status === 0 ? successor : pid);
  // After so long an outage, the client drops what is typed before it is back.
  await world.ok(['muxa', 'send', '-s', '0', '--enter', 'echo back-$((1+1))']);
  await term.expect('back-2');
  expect(await term.ok('echo alive')).toBe('alive');
});

test('a client that has yet to return holds the size and the agent until the time is up', async ({ world }) => {
  const clock = await TestClock.start(world);
  await world.attach(['-A'], { env: (await FakeAgent.start(world, 'alice')).env, cols: 60 });
  const leader = await world.attach(['-A'], { env: (await FakeAgent.start(world, 'bob')).env, cols: 100 });
  leader.kill('SIGSTOP');
  await world.ok(['muxd', 'upgrade']);
  const client = await TestClient.connect(world);
  const session = async () => (await client.call(STATUS)).sessions[0];
  await until(async () => (await session()).clients === 1);
  const asking = signerAt((await session()).agentSocket);
  await until(async () => (await client.call(STATUS)).agent.waiting === 1);

  await clock.jump(justUnder(RETURN_MS.clients));
  expect(await client.call(STATUS)).toMatchObject({ sessions: [{ cols: 100 }], agent: { waiting: 1 } });
  await clock.jump(RETURN_MS.clients - justUnder(RETURN_MS.clients));
  expect([(await session()).cols, await asking]).toEqual([60, 'alice']);
});

test.for([
  ['just in time gets its result', justUnder(CALLER_RETURN_MS), { output: 'ran\n', exitCode: 0 }],
  ['too late finds it given up', CALLER_RETURN_MS, { error: { code: 'unreachable' } }],
])("a run's caller that returns %s, and the command goes on", async ([, ms, expected], { world }) => {
  const [clock, gate] = [await TestClock.start(world), shellGate(world)];
  const shell = await startShell(world, 'bash');
  const caller = world.start(['muxa', 'run', '-s', 'bash', `${gate.command}; echo ran`]);
  await gate.reached();
  caller.kill('SIGSTOP');
  await world.ok(['muxd', 'upgrade']);
  await clock.jump(ms);
  caller.kill('SIGCONT');
  gate.open();
  expect(await lastLine(caller)).toMatchObject(expected);
  expect((await shell.wait('--for', '^ran$')).match).toBe('ran');
});

test.for([
  ['in time gets the last output and the status', justUnder(RETURN_MS.scripts), false, /last.*\n.*"exitCode":3/],
  ['too late gets only the status', RETURN_MS.scripts, true, /"attached".*\n.*"exitCode":3/],
  ['too late, after the last session, gets `no_daemon`', RETURN_MS.scripts, false, /"attached".*\n.*"no_daemon"/],
])('a tail that returns to an ended session %s', async ([, ms, another, expected], { world }) => {
  const clock = await TestClock.start(world);
  await startProgram(world, 'job', 'sh', '-c', 'read go; echo last; exit 3');
  if (another) await muxa(world, 'new');
  const tail = world.start(['muxa', 'tail', '-s', 'job']);
  await once(tail.stdout, 'readable');
  tail.kill('SIGSTOP');
  await world.ok(['muxd', 'upgrade']);
  const client = await TestClient.connect(world);
  const { pid } = await client.call(STATUS);
  await client.call(SEND, { session: 'job', text: '\r' });
  await client.call(WAIT_EXIT, { session: 'job' });
  await client.close();

  await clock.jump(ms);
  if (!another && ms === RETURN_MS.scripts) await soon(gone(pid));
  tail.kill('SIGCONT');
  expect(await text(tail.stdout)).toMatch(expected);
});

test.for([
  ['just in time carries on', justUnder(LISTENER_AWAY_MS), { type: 'exit', exitCode: 3 }],
  ['too late has failed as `unreachable`', LISTENER_AWAY_MS, { error: { code: 'unreachable' } }],
])('a script whose listener comes back %s', async ([, ms, expected], { world }) => {
  const clock = await TestClock.start(world);
  const { port, env } = await world.listen('ws');
  const relay = await Relay.start(world, port);
  const job = await startProgram(world, 'job', 'sh', '-c', 'read go; exit 3');
  const tail = world.start(['muxa', 'tail', '-s', 'job', '--host', `ws://127.0.0.1:${relay.port}`], { env });
  await once(tail.stdout, 'readable');
  const outcome = lastLine(tail);
  relay.down = true;
  await world.ok(['muxd', 'upgrade']);
  await until(() => relay.refused > 0);

  await clock.jump(ms);
  const { refused } = relay;
  await soon(until(() => relay.refused > refused + 1 || tail.exitCode !== null));
  relay.down = false;
  await job.keys('Enter');
  expect(await outcome).toMatchObject(expected);
});
