// `muxa run` in real shells: exact output, real exit codes, and nothing typed into a busy shell.
import { existsSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { RUN_OUTPUT_MAX } from '../../server/script/transcript';
import { need, until } from '../rig';
import { test } from '../rig/fixture';
import { SHELLS, startProgram, startShell } from './muxa';

const VI_MODE = { bash: 'set -o vi', zsh: 'bindkey -v', fish: 'fish_vi_key_bindings' };

describe.each(SHELLS)('%s', (name) => {
  test('returns exactly what a command printed, and its exit code', async ({ world }) => {
    const shell = await startShell(world, name);
    expect(await shell.run("sh -c 'echo out; echo err >&2; exit 42'")).toEqual({
      output: 'out\nerr\n',
      exitCode: 42,
      mechanism: 'marks',
      truncated: false,
      cutBytes: 0,
    });
    expect(await shell.output(name === 'fish' ? 'echo $status' : 'echo $?')).toBe('42\n');
    expect(await shell.output('printf "no newline"')).toBe('no newline');
    expect(await shell.output('')).toBe('');
    expect(await shell.output('printf "\\n\\033[1mbold\\033[m  \\n\\n"')).toBe('\nbold  \n\n');
    expect((await shell.run('--ansi', 'printf "\\033[1mbold"')).output).toBe('\x1b[1mbold');
    await shell.run('cd /usr');
    expect(await shell.output('pwd')).toBe('/usr\n');
  });

  test('takes any text as a command', async ({ world }) => {
    const shell = await startShell(world, name);
    expect(await shell.output(`echo "wow!x !!" 'a\\b' # it's a comment`)).toMatch(/^wow!x !! a/);
    expect(await shell.output("printf '%s\\n' 'a\tb' '日本 é 😀'\n\necho two \\\n  lines\n")).toBe(
      'a\tb\n日本 é 😀\ntwo lines\n',
    );
    const long = 'x'.repeat(100_000);
    expect(await shell.run(`echo ${long}\nsh -c 'exit 7'`)).toMatchObject({ output: `${long}\n`, exitCode: 7 });
    for (const broken of ['echo "unclosed', 'if true', 'echo a |', ')']) {
      expect((await shell.run(broken)).exitCode, broken).toBeGreaterThan(0);
    }
    expect((await shell.run('no-such-program')).exitCode).toBe(127);
    expect(await shell.output('echo fine')).toBe('fine\n');
  });

  test('clears a half-typed line first, in either editing mode', async ({ world }) => {
    const shell = await startShell(world, name);
    await shell.wait('--idle');
    await shell.send(`touch ${world.path('typed')} `);
    expect(await shell.output('echo one')).toBe('one\n');
    await shell.send('--enter', 'echo "unclosed');
    expect(await shell.output('echo two')).toBe('two\n');
    await shell.run(VI_MODE[name]);
    await shell.send('echo half');
    await shell.keys('Escape');
    expect(await shell.output('echo three')).toBe('three\n');
    await shell.keys('Escape');
    expect(await shell.output('echo four')).toBe('four\n');
    expect(existsSync(world.path('typed'))).toBe(false);
  });

  test('refuses a busy shell, whoever made it so', async ({ world }) => {
    const shell = await startShell(world, name);
    await shell.wait('--idle');
    expect(await shell.refusal('run', '--timeout', '1', 'sleep 300')).toBe('timeout');
    expect(await shell.refusal('run', 'true')).toBe('busy');
    await shell.keys('C-c');
    expect(await shell.output('echo free')).toBe('free\n');
    await shell.send('--enter', 'read answer');
    expect(await shell.refusal('run', 'true')).toBe('busy');
    await shell.send('--enter', 'yes');
    expect(await shell.wait('--idle')).toEqual({ mechanism: 'marks' });
    expect(await shell.output('echo $answer')).toBe('yes\n');
  });

  test('reports a command that is interrupted, or that ends the shell', async ({ world }) => {
    const shell = await startShell(world, name);
    const running = shell.run("sh -c 'echo up-$((6*7)); exec sleep 300'");
    await shell.wait('--for', 'up-42');
    expect(await shell.refusal('run', 'echo second')).toBe('busy');
    await shell.keys('C-c');
    expect(await running).toMatchObject({ output: expect.stringMatching(/^up-42\n\^C\n?$/), exitCode: 130 });
    // fish still prints its mark on the way out.
    expect(await shell.run('exit 3')).toMatchObject({ exitCode: 3, mechanism: name === 'fish' ? 'marks' : 'exit' });
  });

  test('believes no mark that a program prints, and shows no program the secret', async ({ world }) => {
    const shell = await startShell(world, name);
    const forged = String.raw`sh -c 'printf "\033]133;D;0\007\033]7770;guess;out;0\007"; sleep 0.2; echo late; exit 3'`;
    expect(await shell.run(forged)).toMatchObject({ output: 'late\n', exitCode: 3 });
    const [, secret] = /7770;(\w+);/.exec(await shell.output('type _mux_mark; which _mux_mark')) ?? [];
    const { pid } = shell.row;
    const seen = await shell.output(`env; cat /proc/${pid}/cmdline /proc/${pid}/environ; grep -rs . $SSH_AUTH_SOCK/..`);
    expect(secret).toHaveLength(32);
    expect(seen).toContain('MUX_SESSION=');
    expect(seen).not.toContain(secret);
  });

  test('falls back in a nested or exec-ed shell, and has marks again after it', async ({ world }) => {
    const shell = await startShell(world, name);
    const unmarked = { output: 'late\n', exitCode: null, mechanism: 'pgid' };
    world.write('.zshrc', "PS1='nested> '");
    expect(await shell.run(name)).toMatchObject({ exitCode: null, mechanism: 'pgid' });
    expect(await shell.run('sleep 0.5; echo late')).toMatchObject(unmarked);
    await shell.run('exit');
    expect(await shell.run('false')).toMatchObject({ exitCode: 1, mechanism: 'marks' });
    await shell.run(`exec ${name}`);
    expect(await shell.run('sleep 0.5; echo late')).toMatchObject(unmarked);
  });
});

test('a subshell is busy, although it looks like a shell', async ({ world }) => {
  const shell = await startShell(world, 'bash');
  expect(await shell.run('(read -t 1; exit 9)')).toMatchObject({ exitCode: 9, mechanism: 'marks' });
});

test("a trace shows only the caller's commands", async ({ world }) => {
  const shell = await startShell(world, 'bash');
  expect(await shell.output('set -x')).toBe('');
  expect(await shell.output('echo traced')).toBe('++ echo traced\ntraced\n');
});

test('an explicit shell has marks too', async ({ world }) => {
  const commands = [['bash'], ['bash', '--norc', '--noprofile'], ['zsh', '-f'], ['zsh', '-il'], ['fish', '-N']];
  for (const [index, [name, ...flags]] of commands.entries()) {
    const shell = await startProgram(world, `s${index}`, need(name), ...flags);
    expect(await shell.run('false'), `${name} ${flags}`).toMatchObject({ exitCode: 1, mechanism: 'marks' });
  }
});

test('a plain sh gives its output, and no exit code', async ({ world }) => {
  const shell = await startProgram(world, 'plain', '/bin/sh');
  const unmarked = { exitCode: null, mechanism: 'pgid' };
  expect(await shell.run('sleep 1; echo late; false')).toMatchObject({ output: 'late\n', ...unmarked });
  expect(await shell.output('echo "$(sleep 1; echo a)"\nprintf b')).toBe('a\nb');
  expect(await shell.output('sleep 1 & wait; echo waited')).toMatch(/^waited\n/);
  expect(await shell.refusal('run', '--timeout', '1', 'sleep 300')).toBe('timeout');
  expect(await shell.refusal('run', 'true')).toBe('busy');
  await shell.keys('C-c');
  expect(await shell.wait('--idle')).toEqual({ mechanism: 'pgid' });
});

test('a program that is no shell is judged by its silence', async ({ world }) => {
  const program = await startProgram(world, 'cat', 'cat');
  expect(await program.run('hello')).toMatchObject({ output: 'hello\n', exitCode: null, mechanism: 'settle' });
  const mute = await startProgram(world, 'mute', 'sh', '-c', 'stty -echo; echo up; read x; printf "a\\nb"; exec cat');
  await mute.wait('--for', 'up');
  expect(await mute.output('hello')).toBe('a\nb');
});

test('waits for the first prompt of a shell that starts slowly', async ({ world }) => {
  world.write('.bash_profile', `echo starting; until [ -e ${world.path('go')} ]; do sleep 0.1; done`);
  const shell = await startShell(world, 'bash');
  expect(await shell.refusal('run', '--timeout', '1', `touch ${world.path('early')}`)).toBe('timeout');
  const running = shell.output('echo first');
  world.write(world.path('go'), '');
  expect(await running).toBe('first\n');
  expect(existsSync(world.path('early'))).toBe(false);
});

test('keeps the end of output that is past the limit, and says so', async ({ world }) => {
  const shell = await startShell(world, 'bash');
  const { output, ...rest } = await shell.run(`head -c ${RUN_OUTPUT_MAX + 1000} /dev/zero | tr '\\0' x; printf end`);
  expect(rest).toMatchObject({ exitCode: 0, truncated: true, cutBytes: 1003 });
  expect([output.length, output.slice(-4)]).toEqual([RUN_OUTPUT_MAX, 'xend']);
});

test('a long command leaves no file behind', async ({ world }) => {
  const shell = await startShell(world, 'bash');
  const list = 'ls "$(dirname "$SSH_AUTH_SOCK")"';
  expect(await shell.output(`${list} # ${'x'.repeat(2000)}`)).toContain('command-');
  await until(async () => !(await shell.output(list)).includes('command-'));
});

test.for([
  ['bash', 'read -e -p "Name: " answer'],
  ['zsh', 'vared -c -p "Name: " answer'],
])('a question that %s asks with its line editor is no prompt', async ([name, question], { world }) => {
  const shell = await startShell(world, name);
  await shell.wait('--idle');
  await shell.send('--enter', question);
  await shell.wait('--for', '^Name: ');
  expect(await shell.refusal('run', '--timeout', '10', 'true')).toBe('busy');
  await shell.send('--enter', 'me');
  expect(await shell.output('echo $answer')).toBe('me\n');
});

test.for(SHELLS)('a pattern does not match what run puts around a command in %s', async (name, { world }) => {
  const shell = await startShell(world, name);
  await shell.run('echo seen-$USER');
  await shell.wait('--for', '^seen-');
  expect(await shell.refusal('wait', '--for', '_in|eval|out\\b', '--timeout', '0.5')).toBe('timeout');
});

test.for(SHELLS)('an answer that a command left unread is no part of the next one in %s', async (name, { world }) => {
  const shell = await startShell(world, name);
  for (const query of ['6n', 'c']) {
    await shell.run(`printf '\\033[${query}'`);
    expect(await shell.run('--timeout', '20', 'echo next')).toMatchObject({ output: 'next\n', exitCode: 0 });
  }
});

test('output that a busy daemon has yet to read is not taken for silence', async ({ world }) => {
  const shell = await startProgram(world, 'plain', 'sh');
  const { pid } = await world.status();
  // The daemon is stopped for longer than any silence that it waits for.
  const command = `(sleep 1; kill -CONT ${pid}) >/dev/null 2>&1 & kill -STOP ${pid}; echo late`;
  for (let count = 0; count < 3; count++) expect(await shell.output(`sleep 0.1; ${command}`)).toMatch(/^late\n/);
});
