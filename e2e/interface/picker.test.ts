// The picker: what it lists, and where Enter goes.
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { muxa, startProgram } from '../muxa/muxa';
import { Agent, Host, PREFIX, signerAt, until } from '../rig';
import { test } from '../rig/fixture';
import { shellGate } from '../rig/gate';

const remember = (world, ...lines) => world.write('.local/state/mux/wall', `mux-wall 1\n${lines.join('\n')}\n`);
const listed = (term) => term.screen.lines().flatMap((line) => /^ [ ●] (\w+#\S+)/.exec(line)?.[1] ?? []);

test('it lists every host, ended sessions too, with those that want attention first', async ({ world }) => {
  const host = await Host.start(world);
  await startProgram(host, 'quiet', 'cat');
  await startProgram(host, 'loud', 'sh', '-c', String.raw`printf 'its own screen\a'; exec cat`);
  await startProgram(world, 'over', 'sh', '-c', 'sleep 0.2; echo its last words; exit 3');
  await until(async () => (await muxa(world, 'ls', '--ended')).ended.length > 0);
  remember(world, 'box#quiet');
  const term = await world.attach(['-s', 'here'], { screen: true });
  term.chord('s');
  await term.screen.waitUntil(() => listed(term).length === 4);
  expect(listed(term)).toEqual(['box#loud', 'local#over', 'box#quiet', 'local#here']);

  await term.screen.waitFor('its own screen');
  expect(await host.session('loud')).toMatchObject({ cols: 80, rows: 24, attention: { kind: 'bell' } });
  term.send('over');
  await term.screen.waitFor('its last words');
});

test('keys typed ahead of the lists go to the best match, and what follows Enter reaches it', async ({ world }) => {
  const host = await Host.start(world);
  const { id } = await muxa(host, 'new', '-s', 'api');
  await muxa(world, 'new', '-s', 'apiary');
  await muxa(world, 'new', '-s', 'other');
  const term = await world.attach(['-s', 'here', 'box']);
  term.send(`${PREFIX}sapi\r`);
  expect(await term.variable('MUX_SESSION')).toBe(id);
});

test('a name that matches nothing is created, here as a sibling and elsewhere with no offer', async ({ world }) => {
  const [host, agent] = [await Host.start(world), await Agent.start(world, 'alice')];
  const term = await world.attach(['-A'], { env: agent.env });
  term.send(`${PREFIX}sfresh\r`);
  expect(await term.variable('MUX_SESSION')).toBe((await world.session('fresh')).id);
  expect(await signerAt((await world.session('fresh')).agentSocket)).toBe('alice');

  term.send(`${PREFIX}sbox#far\r`);
  expect(await term.variable('MUX_SESSION')).toBe((await host.session('far')).id);
  expect((await host.session('far')).signer).toBeNull();
});

test('a host that does not answer holds up no other, and fills in when it does', async ({ world }) => {
  const gate = shellGate(world);
  const host = await Host.start(world, { preamble: gate.command });
  await muxa(host, 'new', '-s', 'late');
  await muxa(world, 'new', '-s', 'near');
  remember(world, 'box#late');
  const term = await world.attach(['-s', 'here'], { screen: true });
  term.chord('s');
  await term.screen.waitFor(/local#near.*box +connecting/s);
  gate.open();
  await term.screen.waitUntil(() => listed(term).includes('box#late'));
});

test('a host that needs a password is asked for it only after Enter', async ({ world }) => {
  const asked = world.path('asked');
  const ssh = [
    '#!/bin/sh',
    '[ "$1" = -G ] && exit',
    'case "$*" in *BatchMode=yes*) echo "Permission denied (password)." >&2; exit 255;; esac',
    `touch ${asked}; "$SSH_ASKPASS" Password:`,
  ];
  remember(world, 'box#work');
  const env = { MUX_SSH: world.write('asking-ssh', `${ssh.join('\n')}\n`, 0o755) };
  const term = await world.attach([], { env, screen: true });
  term.chord('s');
  await term.screen.waitFor(/box +needs a login/);
  expect(existsSync(asked)).toBe(false);
  term.send('\x1b[F\r');
  await term.screen.waitFor('Password:');
});

test('it renames and kills the selected session, and Escape gives the screen back', async ({ world }) => {
  await muxa(world, 'new', '-s', 'old');
  const term = await world.attach(['-s', 'here'], { screen: true });
  term.type('echo before-$?');
  await term.screen.waitFor('before-0');
  term.chord('s');
  await term.screen.waitUntil(() => listed(term)[0] === 'local#old');
  term.send('\x12new\r');
  await term.screen.waitUntil(() => listed(term)[0] === 'local#new');
  term.send('\x18y');
  await term.screen.waitUntil(() => listed(term).join() === 'local#here');
  term.send('\x1b');
  await term.screen.waitUntil(() => listed(term).length === 0 && term.screen.text().includes('before-0'));
});
