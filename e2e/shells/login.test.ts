// A session on a host is what `ssh box` would give, and a session's variables are not believed outside it.
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { FakeAgent, Host, PROMPT, until } from '../rig';
import { test } from '../rig/fixture';

const OWN_VARIABLES = /^(MUX_SOCK|MUX_SESSION|SSH_AUTH_SOCK|GIT_CONFIG_PARAMETERS|BROWSER)=/;
/** These differ between any two logins, or come from the script that stands in for the host's account. */
const OF_ONE_LOGIN = /^(SSH_CLIENT|SSH_CONNECTION|SSH_ORIGINAL_COMMAND|_)=/;

/** Sorted, with the terminal's path as `TTY`. */
async function environmentOf(term) {
  const lines = (await term.ok('env; grep ^Sig[BI] /proc/self/status'))
    .replaceAll(await term.ok('tty'), 'TTY')
    .split('\n');
  return lines.filter((line) => !OWN_VARIABLES.test(line) && !OF_ONE_LOGIN.test(line)).sort();
}

test('a session on a host has the environment of an ssh login, with what SetEnv says', async ({ world }) => {
  const host = await Host.start(world, { sshdConfig: 'AcceptEnv LC_* NOTE' });
  host.configure(`SetEnv TERM=made-up LC_PAPER="it's $A & b!" NOTE=kept REFUSED=1`);
  const options = { env: { TERM: 'screen-256color', LC_PAPER: 'C' } };
  const ssh = world.term(['ssh', 'box'], options);
  await ssh.expect(PROMPT);
  const plain = await environmentOf(ssh);
  expect(plain).toEqual(expect.arrayContaining(['TERM=made-up', 'SSH_TTY=TTY', 'NOTE=kept']));
  expect(await environmentOf(await world.attach(['box'], options))).toEqual(plain);
});

test('so has one that is started over the direct link, or from inside another', async ({ world }) => {
  const host = await Host.start(world);
  host.configure('SetEnv TERM=vt100');
  const term = await world.attach(['--transport', 'wss', 'box']);
  const check = 'echo $TERM; test "$SSH_TTY" = "$(tty)" && echo own';
  expect(await term.ok(check)).toBe('vt100\nown');
  await term.ok('muxa new -s inner');
  expect((await host.json(['muxa', 'run', '-s', 'inner', check])).output).toBe('vt100\nown\n');
  const local = await host.json(['muxa', 'new']);
  const { output } = await host.json(['muxa', 'run', '-s', local.id, 'echo $TERM ${SSH_TTY-local}']);
  expect(output).toBe(`${host.env.TERM} local\n`);
});

test("GPG_TTY names the session's terminal, and not the client's", async ({ world }) => {
  const term = await world.attach([], { env: { GPG_TTY: '/dev/tty1' } });
  expect(await term.variable('GPG_TTY')).toBe(await term.ok('tty'));
});

/** Starts session `a`, and returns the variables that a terminal would inherit from it. */
async function inheritedFrom(world) {
  const term = await world.attach(['-s', 'a']);
  const env = {};
  for (const name of ['MUX_SESSION', 'MUX_SOCK', 'SSH_AUTH_SOCK']) env[name] = await term.variable(name);
  return { term, env };
}

test("a terminal that has only inherited a session's variables can attach to it", async ({ world }) => {
  const { term, env } = await inheritedFrom(world);
  expect(await (await world.attach([], { env })).variable('MUX_SESSION')).toBe(env.MUX_SESSION);
  const paneOf = ['mux-tmux', '--with', 'sh', '-c', 'echo ${TMUX_PANE-none}'];
  expect((await world.ok(paneOf, { env })).trim()).toBe('none');
  expect(await term.ok('mux-tmux --with printenv TMUX_PANE')).toBe('%0');
  const TMUX = await term.ok('mux-tmux --with printenv TMUX');
  world.term(['mux-tmux', 'attach'], { env: { ...env, TMUX, TMUX_PANE: '%0' } });
  await until(async () => (await world.session('a')).clients === 3);
  term.type('mux-tmux --with tmux attach');
  await term.expect('nested with care');
});

test('a terminal that the session runs can attach to it, unless the session shows that terminal', async ({ world }) => {
  const { term } = await inheritedFrom(world);
  const tmux = `tmux -S ${world.path('tmux.sock')}`;
  const said = world.write('said', '');
  for (const command of ["script -qec 'mux -s a' /dev/null", `${tmux} new 'mux -s a 2>${said}'`]) {
    term.type(`${command}; echo ba''ck`);
    await term.expect('back');
    expect((await world.session('a')).clients).toBe(1);
  }
  expect(term.output).toContain('inside itself');
  expect(readFileSync(said, 'utf8')).toContain('inside itself');
  await term.ok(`${tmux} new -d 'mux -s a'`);
  await until(async () => (await world.session('a')).clients === 2);
  await term.ok(`${tmux} kill-server`);
});

test('-A does not offer a session its own agent socket', async ({ world }) => {
  const agent = await FakeAgent.start(world, 'real');
  const first = await world.attach(['-s', 'a', '-A'], { env: agent.env });
  const env = {
    MUX_SESSION: await first.variable('MUX_SESSION'),
    SSH_AUTH_SOCK: await first.variable('SSH_AUTH_SOCK'),
  };
  const second = await world.attach(['-s', 'a', '-A'], { env });
  expect(await second.ok('ssh-add -l')).toContain('real');
});
