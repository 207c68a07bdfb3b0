// The record of what was signed.

import { appendFileSync, mkdirSync, statSync } from 'node:fs';
import { expect } from 'vitest';
import { AGENT_LOG_MAX } from '../../client/core/agent/log';
import { shortHash } from '../../machine/registry';
import { AGENT, Agent, askAgent, FakeAgent, Host, sshString } from '../rig';
import { test } from '../rig/fixture';

const logFile = (world, host = 'local') => `${world.home}/.local/state/mux/agent-log/${shortHash(host)}.log`;
const entries = async (world) =>
  (await world.ok(['mux', 'agent', 'log', '--json']))
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const signWith = (key, namespace = 'git') => `echo x | ssh-keygen -Y sign -n '${namespace}' -f ${key.publicFile}`;
const fingerprintOf = async (world, key) => (await world.ok(['ssh-keygen', '-lf', key.publicFile])).split(' ')[1];
const JUNK = Buffer.of(AGENT.sign, 1, 2, 3);

async function attachLocal(world, options = {}) {
  const agent = await Agent.start(world, 'alice');
  return { agent, term: await world.attach(['-A', '-s', 'work'], { env: agent.env, ...options }) };
}

test('each signature is recorded on this machine, with only what the signed bytes say', async ({ world }) => {
  const [agent, box, forge] = await Promise.all([
    Agent.start(world, 'alice'),
    Host.start(world),
    Host.start(world, { name: 'forge' }),
  ]);
  forge.authorize(agent.key);
  await world.ok(['ssh-keygen', '-H', '-f', box.knownHosts]);
  const term = await world.attach(['-A', '-s', 'work', '--transport', 'ssh', 'box'], agent);
  await term.ok(
    `ssh-add -l; ssh -n forge-agent true; ssh -n -o PubkeyAuthentication=unbound forge-agent true; ${signWith(agent.key)}`,
  );
  world.write(box.knownHosts, '');
  await term.ok('ssh -n -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null forge-agent true');

  const common = {
    at: expect.any(Number),
    host: 'box',
    session: 'work',
    signed: true,
    key: await fingerprintOf(world, agent.key),
  };
  const login = { ...common, kind: 'login', user: world.env.USER };
  expect(await entries(world)).toEqual([
    { ...login, destination: 'forge' },
    { ...login, destination: null },
    { ...common, kind: 'signature', namespace: 'git' },
    { ...login, destination: await fingerprintOf(world, forge.hostKey) },
  ]);
  expect(await world.ok(['mux', 'agent', 'log'])).toMatch(
    /^[\d-]+ [\d:]+ {2}box#work {2}SHA256:\S+ {2}signed a login as \S+ to forge\n/,
  );
  expect([statSync(logFile(world, 'box')).mode & 0o777, await entries(box)]).toEqual([0o600, []]);
});

test('a request that cannot be parsed is passed on, and one that the agent refuses is not signed', async ({
  world,
}) => {
  const agent = await FakeAgent.start(world);
  await world.attach(['-A'], agent);
  const { agentSocket } = await world.session();
  expect(await askAgent(agentSocket, JUNK)).toEqual(JUNK);
  agent.answer = () => Buffer.of(AGENT.failure);
  const data = Buffer.concat([Buffer.from('SSHSIG'), ...['a\x1b]0;x\x07\x9bb', '', 'sha512', 'hash'].map(sshString)]);
  await askAgent(
    agentSocket,
    Buffer.concat([Buffer.of(AGENT.sign), sshString('key'), sshString(data), Buffer.alloc(4)]),
  );
  expect(await entries(world)).toMatchObject([
    { host: 'local', kind: 'other', key: null, signed: false },
    { kind: 'signature', namespace: 'a\x1b]0;x\x07\x9bb', signed: false },
  ]);
  for (const flags of [[], ['--json']])
    expect(await world.ok(['mux', 'agent', 'log', ...flags])).not.toMatch(/[\x1b\x07\x9b]/);
});

test('a log that cannot be written stops no signature, and is mentioned', async ({ world }) => {
  mkdirSync(logFile(world), { recursive: true });
  const { agent, term } = await attachLocal(world, { screen: true });
  term.type(`${signWith(agent.key)} | tail -1`);
  await term.screen.waitFor('END SSH SIGNATURE');
  await term.screen.waitFor('not being recorded');
  expect((await world.run(['mux', 'agent', 'log'])).stderr).toMatch(/^mux: cannot read .*agent.log.*\n$/);
});

test('the log is bounded, and a line that was cut short costs no other', async ({ world }) => {
  const { agent, term } = await attachLocal(world);
  const namespaces = async () => (await entries(world)).map(({ namespace }) => namespace);
  await term.ok(signWith(agent.key, 'first'));
  appendFileSync(logFile(world), '{"format":1,"at":17');
  await term.ok(signWith(agent.key, 'second'));
  for (const next of ['third', 'fourth']) {
    expect(await namespaces()).toContain('first');
    appendFileSync(logFile(world), '\n'.repeat(AGENT_LOG_MAX));
    await term.ok(signWith(agent.key, next));
  }
  expect(await namespaces()).toEqual(['third', 'fourth']);
});

test('the help shows the latest entry, and only a signature out of sight gets a notice', async ({ world }) => {
  const { agent, term } = await attachLocal(world, { screen: true, cols: 100 });
  const signInWork = async (key, namespace) =>
    world.run(['sh', '-c', signWith(key, namespace)], {
      env: { SSH_AUTH_SOCK: (await world.session('work')).agentSocket },
    });
  await signInWork(agent.key, 'seen');
  term.chord('?');
  await term.screen.waitFor(/agent log +local#work signed data for "seen"/);
  term.chord('c');
  await term.ok('true');
  await signInWork(agent.key, 'unseen');
  await term.screen.waitFor('mux: local#work signed data for "unseen"');
  expect(term.output).not.toContain('mux: local#work signed data for "seen"');
});

test('a host named agent is reached as ssh://agent', async ({ world }) => {
  await Host.start(world, { name: 'agent' });
  const term = await world.attach(['--transport', 'ssh', 'ssh://agent']);
  expect(await term.variable('HOME')).toBe(world.path('agent'));
  expect(await world.run(['mux', 'agent', 'logs'])).toMatchObject({ status: 2 });
});
