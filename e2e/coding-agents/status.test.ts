// Program status: how scripts, people and terminals learn of it, and what it outlasts.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { code, muxa, startProgram, startShell } from '../muxa/muxa';
import { crashDaemon, until } from '../rig';
import { test } from '../rig/fixture';
import { savedFiles } from '../rig/saves';
import { base64, report, reporter, rowOf } from './stand-ins';

test('a status is awaited by tag, followed by a tail, and kept through an upgrade and a crash', async ({ world }) => {
  await muxa(world, 'new', '-s', 'other');
  const waiting = muxa(world, 'wait', '--tag', 'role=coder', '--status', 'blocked');
  const coder = await reporter(world, 'coder', '--tag', 'role=coder');
  const tail = world.start(['muxa', 'tail', '-s', 'coder']);
  let events = String(await once(tail.stdout, 'data'));
  tail.stdout.on('data', (text) => (events += text));
  await coder.print(`${report('working')}\\033]9;4;1;40\\a${report('blocked:kind=permission:app=coder', 'Go on?')}`);
  const status = { state: 'blocked', kind: 'permission', message: 'Go on?', app: 'coder', progress: 40 };
  expect(await waiting).toMatchObject({
    name: 'coder',
    status,
    attention: { kind: 'blocked', text: 'blocked: Go on?' },
  });
  await until(() => events.includes('blocked'));
  const seen = events
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => JSON.parse(line).status);
  expect(seen).toMatchObject([{ state: 'working', progress: null }, { state: 'working', progress: 40 }, status]);

  await world.ok(['muxd', 'upgrade']);
  expect((await rowOf(world, 'coder')).status).toEqual(status);
  await crashDaemon(world);
  expect((await muxa(world, 'wait', '-s', 'coder', '--status', 'blocked')).status).toEqual(status);
  expect(await code(world, 'wait', '-s', 'coder', '--status', 'done', '--timeout', '0.1')).toBe('timeout');
  expect((await world.run(['muxa', 'wait', '-s', 'coder', '--status', 'stuck'])).status).toBe(2);
});

test.for(['bash', 'sh'])(
  'the next prompt of %s ends `blocked` and its attention, but not `error`',
  async (name, { world }) => {
    const shell = await startShell(world, name);
    await shell.wait('--idle');
    await shell.send('--enter', `printf '${report('blocked:id=a')}${report('error:id=b')}'; head -n 1`);
    await shell.wait('--status', 'blocked');
    await shell.keys('Enter');
    expect(await shell.wait('--status', 'error')).toMatchObject({ attention: null });
  },
);

test('an ended session keeps `done`, encrypted, and a wait finds it with no daemon', async ({ world }) => {
  const script = world.write('job', `printf '${report('done', 'a secret')}'`);
  await startProgram(world, 'job', 'sh', script);
  expect(await muxa(world, 'wait', '-s', 'job', '--status', 'done')).toMatchObject({ status: { message: 'a secret' } });
  await until(async () => (await world.run(['muxd', 'status'])).status !== 0);
  expect(await muxa(world, 'wait', '-s', 'job', '--status', 'done')).toMatchObject({ reason: 'exited' });
  const stored = savedFiles(world)
    .map((path) => readFileSync(path, 'latin1'))
    .join('');
  expect(stored).toContain('"job"');
  expect(stored).not.toMatch(new RegExp(`a secret|${base64('a secret')}`));
});

test('tell refuses a blocked program, and types a bare line at an idle one unless a shell could run it', async ({
  world,
}) => {
  const program = `const say = (state) => console.log('\\x1b]7501;state=' + state + '\\x07');
    say('blocked');
    process.stdin.on('data', (line) => { say('idle'); console.log('heard ' + line); });`;
  const coder = await startProgram(world, 'coder', 'node', world.write('coder.js', program));
  await coder.wait('--status', 'blocked');
  expect(await coder.refusal('tell', '--from', 'me', 'hello')).toBe('busy');
  expect(await coder.screen()).toBe('');
  await coder.send('--enter', 'y');
  await coder.wait('--status', 'idle');
  await muxa(world, 'tell', '-s', 'coder', '--from', 'me', 'all is well');
  await coder.wait('--for', '^heard \\[.*\\] all is well$');
  await muxa(world, 'tell', '-s', 'coder', '--from', 'me', 'a; b');
  await coder.wait('--for', "^heard '\\[.*\\] a; b'$");
});

test('the terminal has the reports of the session in sight, and none after a switch or a detach', async ({ world }) => {
  const [a, b] = [await reporter(world, 'a'), await reporter(world, 'b')];
  await a.print('\\033]9;4;1;40\\a');
  await a.say('working', 'one');
  await b.say('working:id=part', 'two');
  const term = world.term(['mux', '-s', 'a']);
  await term.expect(`\x1b]7501;state=working:msg=${base64('one')}\x1b\\\x1b]9;4;1;40\x1b\\`);
  await a.say('done');
  await term.expect('\x1b]7501;state=done\x1b\\');
  expect(term.output).not.toContain(base64('two'));
  term.chord('n');
  await term.expect(/7501;state=clear.*\]9;4;0/s);
  await until(() => term.output.includes(`id=part:msg=${base64('two')}`));
  await term.detach();
  expect(term.output.match(/7501;[^\x1b]*/g).at(-1)).toBe('7501;state=clear');
});

test('the list, the picker, tile titles and the status line show it, blocked first', async ({ world }) => {
  world.writeSettings('status: true\n');
  const [busy, stuck] = [await reporter(world, 'busy'), await reporter(world, 'stuck')];
  await busy.print('\\033]2;its title\\a');
  await busy.say('working:progress=40');
  await stuck.say('blocked', 'Go on?');
  await muxa(world, 'ack', '-s', 'stuck');
  await busy.print('\\a');
  expect(await world.ok(['mux', 'ls'])).toMatch(
    /^stuck +cat +blocked .*\n +Go on\?\nbusy +cat +working 40% .*\n +its title$/m,
  );

  const term = world.term(['mux', '-s', 'busy'], { screen: true, cols: 120 });
  await term.screen.waitFor(/stuck blocked: Go on\? +working 40%: its title/);
  term.chord('s');
  await term.screen.waitFor(/#stuck .* blocked: Go on\?.*\n.*#busy .* working 40%: its title/);
  const wall = world.term(['mux', 'wall', 'local'], { screen: true, cols: 160 });
  await wall.screen.waitFor(/local#stuck cat: Go on\?.* blocked/);
  await wall.screen.waitFor(/local#busy cat: its title.* working 40%/);
});
