// Help, versions, and the one line that each mistake gets.
import { expect } from 'vitest';
import { bin, version } from '../../package.json';
import { failureOf, freePort, Host, makeKey, PROMPT, until } from '../rig';
import { test } from '../rig/fixture';

const KEY = `mux1.${'A'.repeat(43)}`;
const line = (program, words) => expect.stringMatching(new RegExp(`^${program}: (?=.*${words}).*; .*\n?$`));

test.for(Object.keys(bin))('%s has a version, and help with examples', async (program, { world }) => {
  expect(await world.ok([program, '--version'])).toBe(`${program} ${version}\n`);
  expect(await world.ok([program, '--help'])).toMatch(new RegExp(`Examples:\n.*${program}`));
});

test.for([
  [['--bogus'], '--bogus'],
  [['-s'], '-s needs'],
  [['-s', 'a/b/c'], 'session name'],
  [['-s', ''], 'session name'],
  [['-s', '\x1b[31m\n'], 'session name'],
  [['--sock', `/${'x'.repeat(120)}`], 'too long'],
  [['--transport', 'pigeon', 'box'], 'pigeon'],
  [['ws://127.0.0.1:port'], 'URL'],
  [['http://127.0.0.1:1'], 'URL'],
  [['box', 'top'], 'goes after --'],
  [['-L', '80:db'], 'not a forward'],
  [['-R', 'localhost:1080'], 'SOCKS'],
  [['-L', `80:/${'x'.repeat(107)}`], 'too long'],
  [['-R', `/${'é'.repeat(300)}:db:80`], 'too long'],
  [['--sock', ''], '--sock needs'],
])('mux %j is wrong usage, and starts nothing', async ([args, words], { world }) => {
  expect(await failureOf(world.term(['mux', ...args]))).toEqual({ status: 2, said: line('mux', words) });
  expect(world.processes()).toEqual([]);
});

test.for([
  [['bogus'], 'bogus'],
  [['listen'], 'URL'],
  [['stop', '--sock='], '--sock needs'],
  [['listen', 'nonsense'], 'URL'],
])('muxd %j is wrong usage', async ([args, words], { world }) => {
  expect(await world.run(['muxd', ...args])).toEqual({ status: 2, stdout: '', stderr: line('muxd', words) });
});

test('mux needs a terminal', async ({ world }) => {
  expect(await world.run(['mux'])).toEqual({ status: 2, stdout: '', stderr: line('mux', 'terminal') });
});

test('a command that is missing gives 127, one that cannot be run 126, and neither leaves a session', async ({
  world,
}) => {
  await world.attach();
  for (const [command, status] of [
    ['no-such-program', 127],
    ['./no/such/program', 127],
    [`${world.write('file', '')}/program`, 127],
    [world.write('plain', ''), 126],
  ]) {
    expect(await failureOf(world.term(['mux', '--', command]))).toEqual({ status, said: line('mux', command) });
  }
  expect((await world.status()).sessions).toHaveLength(1);
});

test('a closed port gives 255, and is not dialled for ever', async ({ world }) => {
  const port = await freePort();
  const term = world.term(['mux', `ws://127.0.0.1:${port}`], { env: { MUX_KEY: KEY } });
  expect(await failureOf(term)).toEqual({ status: 255, said: line('mux', port) });
});

test('a host without the muxd that was named gives 255, and the way to put one there', async ({ world }) => {
  await Host.start(world, { build: false });
  const term = world.term(['mux', '--muxd', 'muxd', 'box']);
  expect(await failureOf(term)).toEqual({ status: 255, said: line('mux', 'mux install box') });
});

test("ssh's question is asked on the terminal, and its answer is not shown", async ({ world }) => {
  const [host, key] = await Promise.all([Host.start(world), makeKey(world, 'locked', 'open sesame')]);
  host.authorize(key);
  host.configure(`IdentityFile ${key.privateFile}`);
  const term = world.term(['mux', '--transport', 'ssh', 'box']);
  await term.expect(/passphrase.*: /);
  term.type('open sesame');
  await term.expect(PROMPT);

  host.relay.cut();
  await term.expect(/passphrase.*: /);
  term.type('open sesame');
  await until(() => host.logins() === 2);
  expect(await term.ok('echo $HOME')).toBe(host.home);
  expect(term.output).not.toContain('sesame');
});
