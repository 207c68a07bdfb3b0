// Kills, redials, listings and offers that must not go wrong without a word.
import { expect } from 'vitest';
import { ATTACHMENTS_MAX } from '../../protocol/limits';
import { SESSIONS_MAX } from '../../server/session/sessions';
import { muxa, startShell } from '../muxa/muxa';
import { FakeAgent, Host, isAlive, signerAt, until } from '../rig';
import { test } from '../rig/fixture';

test('killing a session spares a daemon that it started and upgraded, and ends its other jobs', async ({ world }) => {
  const outer = await startShell(world, 'bash');
  const job = Number((await outer.output('nohup sleep 600 >/dev/null 2>&1 &')).match(/\d+$/m)[0]);
  await outer.send('--enter', 'mux --sock inner');
  await until(async () => (await world.run(['mux', 'ls', '--sock', 'inner'])).stdout.includes('unix'));
  const { pid } = await muxa(world, 'new', '--sock', 'inner');
  await world.ok(['muxd', 'upgrade', '--sock', 'inner']);
  await outer.kill();
  expect([isAlive(pid), isAlive(job)]).toEqual([true, false]);
  expect((await muxa(world, 'ls', '--sock', 'inner')).sessions).toHaveLength(2);
});

test('an option that ssh only warns of stops no redial', async ({ world }) => {
  const [box, agent] = await Promise.all([Host.start(world), FakeAgent.start(world, 'alice')]);
  box.configure('RSAAuthentication yes');
  const { agentSocket } = await muxa(box, 'new', '-s', 'job');
  const attempts = world.path('attempts');
  const ssh = world.write(
    'flaky-ssh',
    `#!/bin/sh\nif [ -e ${attempts} ] && [ "$1" != -G ]; then rm ${attempts}; exec ssh -p 1 "$@"; fi\nexec ssh "$@"\n`,
    0o755,
  );
  const offer = world.start(['mux', '-N', '-A', '-s', 'job', '--transport', 'ssh', 'box'], {
    env: { ...agent.env, MUX_SSH: ssh },
  });
  await until(async () => (await signerAt(agentSocket)) === 'alice');
  world.write(attempts, '');
  box.relay.cut();
  await until(() => box.logins() === 2 || offer.exitCode !== null);
  expect(offer.exitCode).toBe(null);
});

test.for([
  ['bash', "read -e -p 'Name? ' x"],
  ['bash', "read -e -p 'Name> ' x"],
  ['zsh', "vared -c -p 'Name> ' x"],
  ['fish', "read -P 'Name> ' x"],
])('a listing and a run agree that %s is busy in `%s`', async ([name, question], { world }) => {
  const shell = await startShell(world, name);
  await shell.wait('--idle');
  expect((await world.session()).state).toBe('idle');
  await shell.send('--enter', question);
  await shell.wait('--for', '^Name. ');
  expect([await shell.refusal('run', 'true'), (await world.session()).state]).toEqual(['busy', 'running']);
});

test.for([
  ['bash', '.bash_profile', "export PROMPT_COMMAND=true; PS1='$ '"],
  ['zsh', '.zshrc', "precmd_functions=(); PS1='$ '"],
])('they agree that %s is idle once a start-up file has removed its hook', async ([name, file, text], { world }) => {
  const path = world.write(file, text);
  const shell = await startShell(world, name);
  await shell.wait('--idle');
  await shell.send('--enter', `source ${path}`);
  await shell.wait('--idle');
  expect([(await world.session()).state, await shell.output('echo ran')]).toEqual(['idle', 'ran\n']);
});

test('one link holds an offer for every session that a daemon can have', () => {
  expect(ATTACHMENTS_MAX).toBeGreaterThan(SESSIONS_MAX);
});
