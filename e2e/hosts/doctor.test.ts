// `mux doctor`: each step that can fail, and the same step once it has been fixed.
import { symlinkSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { AGENT_SILENCE_MS } from '../../protocol/limits';
import { Agent, FakeAgent, Host, TestClock, until, wayBy } from '../rig';
import { test } from '../rig/fixture';

/** Each line's verdict and step, such as "ok keys". */
const verdicts = (text) =>
  [...text.matchAll(/^(ok|note|FAIL) +(.{13})/gm)].map(([, how, step]) => `${how} ${step.trim()}`);

async function doctor(world, args, env = {}) {
  const { status, stdout, stderr } = await world.run(['mux', 'doctor', ...args], { env });
  expect(stderr).toBe('');
  return { status, output: stdout };
}

function expectFailure({ status, output }, step, fix) {
  expect([status, verdicts(output).at(-1)], output).toEqual([1, `FAIL ${step}`]);
  expect(output.trimEnd().split('\n').at(-1)).toMatch(/^ +fix: /);
  expect(output).toMatch(fix);
}

function expectHealth({ status, output }) {
  expect([status, verdicts(output).filter((each) => !each.startsWith('ok'))], output).toEqual([0, []]);
}

test('a sound path passes every step in order, and leaves no daemon', async ({ world }) => {
  const [agent] = await Promise.all([Agent.start(world, 'alice'), Host.start(world)]);
  const before = world.processes().length;
  const { status, output } = await doctor(world, ['box'], agent.env);
  const steps = ['local agent', 'keys', 'ssh', 'muxd', 'logout', 'direct link', 'limited keys', 'who signs'];
  expect([status, verdicts(output)]).toEqual([0, steps.map((step) => `ok ${step}`)]);
  await until(() => world.processes().length === before);
});

describe('the agent', () => {
  test('is not there, or is dead', async ({ world }) => {
    const agent = await Agent.start(world, 'alice');
    expectFailure(await doctor(world, []), 'local agent', /ssh-agent/);
    expectHealth(await doctor(world, [], agent.env));
    world.site.killAll();
    await until(() => world.processes().length === 0);
    expectFailure(await doctor(world, [], agent.env), 'local agent', /does not answer/);
  });

  test('holds no keys', async ({ world }) => {
    const agent = await Agent.start(world, 'alice');
    await agent.add(['-D']);
    expectFailure(await doctor(world, [], agent.env), 'keys', /ssh-add/);
    await agent.add([agent.key.privateFile]);
    expectHealth(await doctor(world, [], agent.env));
  });

  test('is the one that ssh would use for that host', async ({ world }) => {
    const [agent, host] = await Promise.all([Agent.start(world, 'alice'), Host.start(world)]);
    host.configure(`IdentityAgent ${world.path('missing')}`);
    expectFailure(await doctor(world, ['box'], agent.env), 'local agent', /missing/);
    host.configure(`IdentityAgent ${agent.socket}`);
    expectHealth(await doctor(world, ['box']));
  });
});

describe('the host', () => {
  test('cannot be reached, or refuses the key', async ({ world }) => {
    const [agent, host] = await Promise.all([Agent.start(world, 'alice'), Host.start(world)]);
    host.relay.down = true;
    expectFailure(await doctor(world, ['box'], agent.env), 'ssh', /box/);
    expectFailure(await doctor(world, ['box-agent'], agent.env), 'ssh', /denied|refused/i);
    host.authorize(agent.key);
    expectHealth(await doctor(world, ['box-agent'], agent.env));
  });

  test('has no muxd', async ({ world }) => {
    const [agent, host] = await Promise.all([FakeAgent.start(world), Host.start(world, { build: false })]);
    expectFailure(await doctor(world, ['box'], agent.env), 'muxd', /mux install box/);
    symlinkSync(`${world.bin}/muxd`, `${host.bin}/muxd`);
    expectHealth(await doctor(world, ['box'], agent.env));
  });

  test('cannot start a daemon', async ({ world }) => {
    const [agent, host] = await Promise.all([FakeAgent.start(world), Host.start(world)]);
    host.write(`${host.runtime}/default.sock`, 'in the way');
    expectFailure(await doctor(world, ['box'], agent.env), 'muxd', /not a socket/);
    expectHealth(await doctor(world, ['--sock', 'other', 'box'], agent.env));
  });

  test('has no direct link, which is only a note', async ({ world }) => {
    const [agent, host] = await Promise.all([FakeAgent.start(world), Host.start(world)]);
    host.writeSettings('direct: off\n');
    const { status, output } = await doctor(world, ['box'], agent.env);
    expect([status, verdicts(output)]).toEqual([0, expect.arrayContaining(['note direct link', 'ok who signs'])]);
    expect(output).toMatch(/turn them on/);
    host.writeSettings('');
    expectHealth(await doctor(world, ['box'], agent.env));
  });

  test('has sessions, and it says who signs in each', async ({ world }) => {
    const [agent, way] = await Promise.all([FakeAgent.start(world), wayBy(world, 'ssh')]);
    await way.attach(['-A', '-s', 'signed'], { env: { ...agent.env, USER: 'alice' } });
    await way.attach(['-s', 'bare']);
    expect((await doctor(world, ['box'], agent.env)).output).toMatch(/signed: alice@\S+, bare: nobody/);
  });
});

describe('inside a session', () => {
  test('nobody offers keys', async ({ world }) => {
    const agent = await FakeAgent.start(world);
    const term = await world.attach(['-s', 'work']);
    expectFailure(await term.sh('mux doctor'), 'who signs', /mux -A -s work/);
    await world.attach(['-A'], { env: agent.env });
    expectHealth(await term.sh('mux doctor'));
  });

  test('SSH_AUTH_SOCK has been replaced, and the fix that it prints works', async ({ world }) => {
    const agent = await FakeAgent.start(world);
    const term = await world.attach(['-A'], { env: agent.env });
    await term.ok('export SSH_AUTH_SOCK=/stale');
    const outcome = await term.sh('mux doctor');
    expectFailure(outcome, 'agent socket', /\/stale/);
    await term.ok(outcome.output.match(/`(export .*?)`/)[1]);
    expectHealth(await term.sh('mux doctor'));
  });

  test("the signer's agent is empty, or has gone", async ({ world }) => {
    const agent = await Agent.start(world, 'alice');
    const term = await world.attach(['-A'], { env: agent.env });
    await agent.add(['-D']);
    expectFailure(await term.sh('mux doctor'), 'keys', /no keys/);
    await agent.stop();
    expectFailure(await term.sh('mux doctor'), 'keys', /does not answer/);
    await agent.restart();
    expectHealth(await term.sh('mux doctor'));
  });

  test('the offerer is asleep', async ({ world }) => {
    const clock = await TestClock.start(world);
    const agent = await FakeAgent.start(world);
    const sleeper = await world.attach(['-A'], { env: { ...agent.env, USER: 'sleeper' } });
    const term = await world.attach();
    sleeper.kill('SIGSTOP');
    const report = term.sh('mux doctor');
    await until(async () => (await world.status()).agent.open > 0, 'the doctor to ask for the keys');
    await clock.advance(2 * AGENT_SILENCE_MS);
    expectFailure(await report, 'who signs', /sleeper@\S+ offers keys but does not answer/);
    sleeper.kill('SIGCONT');
    await until(async () => (await world.session()).signer);
    expectHealth(await term.sh('mux doctor'));
  });

  test('the session has ended', async ({ world }) => {
    const term = await world.attach(['-A'], { env: (await FakeAgent.start(world)).env });
    expectFailure(await term.sh('MUX_SESSION=0123 mux doctor'), 'session', /unset it/);
    expectHealth(await term.sh('mux doctor'));
  });

  test('a host is checked with the agent of the session', async ({ world }) => {
    const [agent] = await Promise.all([FakeAgent.start(world), Host.start(world)]);
    const term = await world.attach(['-A'], { env: agent.env });
    const outcome = await term.sh('mux doctor box');
    expectHealth(outcome);
    expect(verdicts(outcome.output)).toEqual(expect.arrayContaining(['ok session', 'ok ssh']));
  });
});
