// What a host does to the agent is logged, and no host can push out another's entries.
import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { AGENT_LOG_MAX } from '../../client/core/agent/log';
import { Agent, Host } from '../rig';
import { test } from '../rig/fixture';

const entries = async (world) =>
  (await world.ok(['mux', 'agent', 'log', '--json']))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test.for(['ed25519', 'rsa', 'ecdsa'])(
  'adding an %s key, removing, locking and unlocking are logged',
  async (type, { world }) => {
    const agent = await Agent.start(world, 'alice');
    const key = world.path('added');
    await world.ok(['ssh-keygen', '-q', '-t', type, '-N', '', '-f', key]);
    const [, fingerprint] = (await world.ok(['ssh-keygen', '-lf', key])).split(' ');
    const askpass = world.write('askpass', '#!/bin/sh\necho hunter2\n', 0o755);
    const term = await world.attach(['-A'], {
      screen: true,
      env: { ...agent.env, SSH_ASKPASS: askpass, SSH_ASKPASS_REQUIRE: 'force' },
    });
    await term.ok(`ssh-add ${key} && ssh-add -d ${key} && ssh-add -x && ssh-add -X && ssh-add -D`);
    await term.screen.waitFor('a program on local removed every key from your ssh agent');
    const logged = await entries(world);
    expect(logged).toMatchObject([
      { kind: 'add', key: fingerprint, changed: true, signed: false },
      { kind: 'remove', key: fingerprint },
      { kind: 'lock', key: null },
      { kind: 'unlock', key: null },
      { kind: 'remove', all: true },
    ]);
    expect(JSON.stringify(logged)).not.toContain('hunter2');
  },
);

test("a host that fills its log leaves another's entries alone", async ({ world }) => {
  const [agent] = await Promise.all([Agent.start(world, 'alice'), Host.start(world)]);
  const folder = join(world.home, '.local/state/mux/agent-log');
  const far = await world.attach(['-A', 'box'], { env: agent.env });
  await far.ok('ssh-add -D');
  const [farLog] = readdirSync(folder);
  await (await world.attach(['-A'], { env: agent.env })).ok('ssh-add -D');
  for (const _ of [1, 2]) {
    appendFileSync(join(folder, farLog), '\n'.repeat(AGENT_LOG_MAX));
    await far.ok('ssh-add -D');
  }
  expect((await entries(world)).map(({ host }) => host)).toEqual(['local', 'box', 'box']);
});
