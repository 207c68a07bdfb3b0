// What raises attention, who hears of it, and what clears it.
import { expect } from 'vitest';
import { LONG_COMMAND_MS } from '../../server/session/attention';
import { code, muxa, startProgram, startShell } from '../muxa/muxa';
import { crashDaemon, Host, PROMPT, TestClock, until } from '../rig';
import { justUnder } from '../rig/edges';
import { test } from '../rig/fixture';
import { shellGate } from '../rig/gate';

const attentionOf = async (machine, name) => (await machine.session(name)).attention;
const raised = async (machine, name) => (await muxa(machine, 'wait', '-s', name, '--attention')).attention;

/** A session that prints each line that it is sent, with its escapes read. */
async function printer(machine, name) {
  const session = await startProgram(
    machine,
    name,
    'sh',
    '-c',
    'stty -echo; echo ready; while read -r s; do printf "$s"; done',
  );
  await session.wait('--for', 'ready');
  return { ...session, print: (text) => session.send('--enter', text) };
}

test.for([
  ['a bell', String.raw`\a`, { kind: 'bell' }],
  ['OSC 9', String.raw`\033]9;tests pass\a`, { kind: 'notify', text: 'tests pass' }],
  ['OSC 777', String.raw`\033]777;notify;make;done\a`, { kind: 'notify', text: 'make: done' }],
  ['OSC 99', String.raw`\033]99;;ready\033\134`, { kind: 'notify', text: 'ready' }],
])('%s raises attention, which reading does not clear', async ([, output, attention], { world }) => {
  const session = await printer(world, 'job');
  await session.print(String.raw`\033]9;4;1;50\a\033]0;a title\a failed, exit 2 drawn`);
  await session.wait('--for', 'drawn');
  expect(await attentionOf(world, 'job')).toBeNull();
  await session.print(output);
  expect(await raised(world, 'job')).toMatchObject(attention);
  await session.screen();
  expect((await muxa(world, 'ls')).sessions[0].attention).toMatchObject(attention);
});

test.for([
  [justUnder(LONG_COMMAND_MS) / 2, null],
  [LONG_COMMAND_MS, expect.objectContaining({ kind: 'finished', text: 'failed, exit 2', status: 2 })],
])('a command that fails after %i ms leaves %o', async ([ms, attention], { world }) => {
  const [clock, gate] = [await TestClock.start(world), shellGate(world)];
  const shell = await startShell(world, 'bash');
  await shell.wait('--idle');
  await shell.send('--enter', `(${gate.command}; exit 2)`);
  await gate.reached();
  await until(async () => (await world.session()).state === 'running');
  await clock.jump(ms);
  gate.open();
  await until(async () => (await world.session()).lastExitCode === 2);
  expect(await attentionOf(world, 'bash')).toEqual(attention);
});

test('an attach says what happened meanwhile, a refused key request too, and clears it', async ({ world }) => {
  const shell = await startShell(world, 'bash');
  await shell.run('ssh-add -l; muxa notify "needs review"');
  const watcher = world.term(['mux', '--read-only', '-s', 'bash'], { screen: true });
  await watcher.screen.waitFor('needs review');
  expect(await attentionOf(world, 'bash')).toMatchObject({ kind: 'notify', text: 'needs review' });

  const term = world.term(['mux', '-s', 'bash'], { screen: true, cols: 160 });
  await term.screen.waitFor(/meanwhile: asked for your ssh keys, and was refused .*; needs review/);
  expect(await attentionOf(world, 'bash')).toBeNull();
});

test('a client hears of a session that it does not hold, as plain text, and u goes to the oldest', async ({
  world,
}) => {
  const host = await Host.start(world);
  const [first, second] = [await printer(host, 'first'), await printer(host, 'second')];
  const term = await world.attach(['-s', 'work', 'box'], { screen: true });
  await first.print(String.raw`\033]777;notify;;one\302\233 2J\a`);
  await term.expect(/\x1b]9;box#first: one[ -~]*\x07/);
  await term.screen.waitFor(/box#first: one.*Ctrl-\\ u/);
  await second.print(String.raw`\a`);
  await term.screen.waitFor('box#second rang the bell');

  term.chord('u');
  await until(async () => (await attentionOf(host, 'first')) === null);
  expect(await attentionOf(host, 'second')).not.toBeNull();
  term.chord('u');
  await until(async () => (await attentionOf(host, 'second')) === null);
  term.chord('u');
  await term.screen.waitFor('no session wants attention');
});

test('what is raised in focus is not kept, unless that client is asleep', async ({ world }) => {
  const clock = await TestClock.start(world);
  const session = await printer(world, 'job');
  const term = world.term(['mux', '-s', 'job']);
  await term.expect('ready');
  await session.print(String.raw`\033]9;seen\a`);
  await term.expect('\x1b]9;seen\x07');
  // The daemon's ping went out before this key's echo, so it has been answered.
  term.type('echoed');
  await term.expect('echoed');
  await clock.advance(3000);
  expect(await attentionOf(world, 'job')).toBeNull();

  term.kill('SIGSTOP');
  await session.print(String.raw`\033]9;missed\a`);
  expect(await clock.during(until(() => attentionOf(world, 'job')))).toMatchObject({ text: 'missed' });
});

test('a tile shows attention until it has the focus', async ({ world }) => {
  await muxa(world, 'new', '-s', 'a');
  const b = await printer(world, 'b');
  const term = world.term(['mux', 'wall', 'local'], { screen: true, cols: 140 });
  await term.screen.waitFor(PROMPT);
  await b.print(String.raw`\033]9;look here\a`);
  await term.screen.waitFor(/local#b sh: look here.*● wants you/);
  term.chord('2');
  await until(async () => (await attentionOf(world, 'b')) === null);
  await term.screen.waitUntil(() => !term.screen.text().includes('●'));
});

test('attention outlasts an upgrade and a crash', async ({ world }) => {
  const shell = await startShell(world, 'bash');
  await shell.run('muxa notify waiting');
  const before = await raised(world, 'bash');
  await world.ok(['muxd', 'upgrade']);
  expect(await attentionOf(world, 'bash')).toEqual(before);
  await crashDaemon(world);
  expect(await attentionOf(world, 'bash')).toEqual(before);
});

test('wait --attention by tag hears of a session that starts later, and of no other', async ({ world }) => {
  const other = await printer(world, 'other');
  await other.print(String.raw`\a`);
  await raised(world, 'other');
  expect(await code(world, 'wait', '--tag', 'role=agent', '--attention', '--timeout', '0.2')).toBe('timeout');
  const waiting = muxa(world, 'wait', '--tag', 'role=agent', '--attention');
  await muxa(world, 'new', '-s', 'late', '--tag', 'role=agent', '--', 'sh', '-c', 'muxa notify done; cat');
  expect(await waiting).toMatchObject({ name: 'late', attention: { kind: 'notify', text: 'done' } });
});

test('notify needs a caller that is in a session', async ({ world }) => {
  const { row, output } = await startShell(world, 'bash');
  const forged = await world.run(['muxa', 'notify', 'hello'], { env: { MUX_SESSION: row.id } });
  expect(JSON.parse(forged.stdout).error.code).toBe('unknown_sender');
  expect(JSON.parse(await output('muxa notify hello'))).toEqual({});
});
