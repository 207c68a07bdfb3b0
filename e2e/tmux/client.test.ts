// `mux-tmux` with a daemon: its streams, its terminal, upgrades and crashes, and the stand-in inside sessions.
import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { TMUX_STDIN_MAX } from '../../client/tmux/stdio';
import { crashDaemon, need, PROMPT, until } from '../rig';
import { test } from '../rig/fixture';

const tmux = (...args: string[]) => ['mux-tmux', ...args];
const SHELLS = ['sh', 'bash', 'zsh', 'fish'];

test('a buffer of many frames goes in by stdin and comes out whole, up to the limit', async ({ world }) => {
  await world.ok(tmux('new', '-d', 'cat'));
  const stdin = '0123456é\n'.repeat(300_000);
  await world.ok(tmux('load-buffer', '-'), { stdin });
  expect((await world.ok(tmux('show-buffer'))) === stdin).toBe(true);
  expect(await world.run(['sh', '-c', 'mux-tmux show-buffer | head -n 1'])).toMatchObject({ stderr: '' });
  const tooLong = await world.run(tmux('load-buffer', '-'), { stdin: Buffer.alloc(TMUX_STDIN_MAX + 1) });
  expect(tooLong.stderr).toContain('standard input is longer');
});

test('a command that does not read stdin leaves it for the next program', async ({ world }) => {
  expect(await world.ok(['sh', '-c', 'mux-tmux new -d cat -; cat'], { stdin: 'kept' })).toBe('kept');
});

test('in a terminal it attaches, and without one it fails', async ({ world }) => {
  const term = world.term(tmux('new', '-s', 'api'));
  await term.expect(PROMPT);
  expect(await term.ok('tmux display -p "in #S"')).toContain('in api');
  await term.detach();
  const again = world.term(tmux('attach', '-t', 'api'));
  await again.expect(PROMPT);
  expect(await again.variable('TMUX_PANE')).toBe('%0');
  expect(await world.run(tmux('attach', '-t', 'api'))).toMatchObject({ status: 1, stdout: '' });
});

test('wait-for waits through an upgrade and a crash, and the commands before it run once', async ({ world }) => {
  await world.ok(tmux('new', '-d', 'cat'));
  const waiting = world.run(tmux('set', '-ga', '@runs', 'x', ';', 'wait-for', 'go', ';', 'show', '-gv', '@runs'));
  await until(async () => (await world.ok(tmux('show', '-gqv', '@runs'))) !== '', 'the first command');
  await world.ok(['muxd', 'upgrade']);
  await world.ok(tmux('has-session'));
  await crashDaemon(world);
  await world.ok(tmux('wait-for', '-S', 'go'));
  expect(await waiting).toEqual({ status: 0, stdout: 'x\n', stderr: '' });
});

test('a command that a crash interrupts is not sent again', async ({ world }) => {
  await world.ok(tmux('new', '-d', 'cat'));
  const log = `${world.home}/runs`;
  const running = world.run(tmux('run-shell', `echo ran >>${log}; while kill -0 #{pid}; do sleep 0.1; done`));
  await until(() => existsSync(log), 'the command to begin');
  await crashDaemon(world);
  expect(await running).toMatchObject({ status: 1, stderr: expect.stringContaining('not sent again') });
  await world.ok(tmux('has-session'));
  expect(readFileSync(log, 'utf8')).toBe('ran\n');
});

test('each login shell finds the stand-in, though its profile sets PATH anew, and after an upgrade', async ({
  world,
}) => {
  world.write('.zshrc', `PATH=${world.env.PATH}\n`);
  world.write('.config/fish/config.fish', `set -gx PATH ${world.env.PATH?.replaceAll(':', ' ')}\n`);
  for (const shell of SHELLS) {
    await world.ok(tmux('start', ';', 'set', '-g', 'default-shell', need(shell), ';', 'new', '-d', '-s', shell));
  }
  await world.ok(['muxd', 'upgrade']);
  for (const shell of SHELLS) {
    await world.ok(tmux('send-keys', '-t', shell, 'tmux display -p "in #S."', 'Enter'));
    const captured = () => world.ok(tmux('capture-pane', '-p', '-t', shell));
    await until(async () => (await captured()).includes(`in ${shell}.`), `the answer in ${shell}`);
  }
});

test('inside a session, only --with gives a command TMUX and its pane', async ({ world }) => {
  const term = await world.attach(['-s', 'api']);
  expect(await term.variable('TMUX')).toBeUndefined();
  const said = await term.ok(`mux-tmux --with sh -c 'echo $TMUX $TMUX_PANE $(tmux display -p "#S")'`);
  expect(said).toContain(`${world.socket},${(await world.status()).pid},0 %0 api`);
});

test('with tmux: true, each new session has the ids that commands know it by', async ({ world }) => {
  world.writeSettings('tmux: true\n');
  for (const [number, name] of ['api', 'web'].entries()) {
    const term = await world.attach(['-s', name]);
    const said = await term.ok(`echo \${TMUX##*,} $TMUX_PANE $(env -u MUX_SESSION tmux display -p '#{session_id} #S')`);
    expect(said).toContain(`${number} %${number} $${number} ${name}`);
  }
});

test("a tool that isolates itself with TMUX_TMPDIR cannot kill the user's daemon", async ({ world }) => {
  await world.ok(['muxa', 'new', '-s', 'mine']);
  const tool = (line) => world.run(tmux('--with', 'sh', '-c', line), { env: { TMUX_TMPDIR: world.home } });
  expect(await tool('TMUX_TMPDIR=/tmp tmux kill-serv')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('use -L NAME'),
  });
  expect(await tool('export TMUX_TMPDIR=/tmp; tmux -L own new -d; tmux -L own kill-server')).toMatchObject({
    status: 0,
  });
  await world.ok(tmux('has-session', '-t', 'mine'));
  expect(await tool('tmux kill-server')).toMatchObject({ status: 0 });
  expect(await world.run(tmux('has-session', '-t', 'mine'))).toMatchObject({ status: 1 });
});
