// A shell with marks starts as it would without mux, and keeps its marks beside whatever its user has set up.
import { readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { need } from '../rig';
import { test } from '../rig/fixture';
import { SHELLS, spareFish, startProgram, startShell } from './muxa';

const FILES = {
  bash: ['.bash_profile', '.bash_login', '.profile', '.bashrc', '.bash_logout'],
  zsh: ['', 'dot/', 'moved/'].flatMap((at) =>
    ['env', 'rc'].map((end) => `${at}.zsh${end}`).concat(`${at}.zprofile`, `${at}.zlogin`, `${at}.zlogout`),
  ),
  fish: ['.config/fish/config.fish', '.config/fish/conf.d/early.fish'],
};

const STATE = {
  bash: 'set -o; shopt; echo $- $HISTFILE $MAILCHECK ${ENV-none} ${POSIXLY_CORRECT-none}; declare -p made',
  zsh: 'setopt; echo ${ZDOTDIR-none} ${(t)ZDOTDIR} ${(t)made}',
  fish: 'status is-login; echo $status $made',
};

const OWN_VARIABLES = /^(MUX_SOCK|MUX_SESSION|SSH_AUTH_SOCK|GIT_CONFIG_PARAMETERS|_)=.*\n/gm;

/** What a shell reads, and the state that it comes to, when `start` starts it. */
async function story(world, shell, start) {
  const log = world.write('log', '');
  await start(`${STATE[shell].replace(/(^|; )([^;]+)/g, `$1$2 >>${log}`)}; env | sort >>${log}; exit`);
  return readFileSync(log, 'utf8').replace(OWN_VARIABLES, '');
}

describe.each([
  ['bash', ['-l'], {}, {}],
  ['bash', ['-l'], { ENV: '$HOME/it is mine', HISTFILE: '/dev/null' }, { '.bash_profile': 'set -aeu; false && true' }],
  ['bash', [], {}, {}],
  ['bash', ['--norc'], {}, {}],
  ['zsh', ['-l'], {}, {}],
  ['zsh', ['-l'], { ZDOTDIR: '~/dot' }, {}],
  ['zsh', [], {}, { '.zshenv': 'ZDOTDIR=~/moved; setopt nounset' }],
  ['zsh', ['-f'], {}, {}],
  ['fish', ['-l'], {}, {}],
])('%s %j with %j and %j', (shell, flags, variables, extra) => {
  test('reads the same files, and comes to the same state', async ({ world }) => {
    spareFish(world);
    const declare = shell === 'fish' ? 'set made 1' : 'typeset made=1';
    for (const file of FILES[shell]) world.write(file, `echo read ${file} >>~/log; ${declare}\n${extra[file] ?? ''}\n`);
    for (const [name, value] of Object.entries(variables)) world.env[name] = value.replace('~', world.home);
    const command = [need(shell), ...flags];
    const without = await story(world, shell, async (line) => {
      const term = world.term(command);
      term.type(line);
      await term.exited();
    });
    const within = await story(world, shell, async (line) => {
      const session = await startProgram(world, 'marked', ...command);
      expect(await session.wait('--idle')).toEqual({ mechanism: 'marks' });
      await session.run(line);
    });
    expect(without).toContain('HOME=');
    expect(within.replace(/^(PS0|HISTIGNORE)=.*\n/gm, '')).toBe(without);
  });
});

describe.each([
  ['bash', '.bash_profile', `PROMPT_COMMAND='echo "last=$?"; PS1="mine> "'; trap 'printf "\\033]0;x\\007"' DEBUG`],
  ['bash', '.bash_profile', `set -u; export PROMPT_COMMAND='echo "last=$?"; PS0=; PS1="mine> " # note'`],
  ['bash', '.bash_profile', `PROMPT_COMMAND=('PS1="mine> "' 'echo "last=$?"'); PS0='starting\\n'; alias printf=false`],
  ['zsh', '.zshrc', `own() { echo "last=$?"; PS1='mine> ' }; precmd_functions=(own); preexec() { echo starting }`],
  ['zsh', '.zshrc', `setopt ksh_arrays nounset correct; precmd() { echo "last=$?" }; PS1='mine> '; RPS1=right`],
  [
    'fish',
    '.config/fish/config.fish',
    `function fish_prompt; echo "last=$status"; echo 'mine> '; end; function a -e fish_preexec; echo starting; end`,
  ],
])('%s with %s of %s', (name, file, text) => {
  test("the user's prompt sees the real status, and none of it is in the output", async ({ world }) => {
    const path = world.write(file, text);
    const shell = await startShell(world, name);
    expect(await shell.run("sh -c 'printf hi; exit 5'")).toMatchObject({ output: 'hi', exitCode: 5 });
    await shell.wait('--for', 'last=5\\nmine>');
    await shell.send('--enter', "sh -c 'exit 6'");
    await shell.wait('--for', 'last=6\\nmine>');
    await shell.send('--enter', `source ${path}`);
    expect(await shell.wait('--idle')).toEqual({ mechanism: 'marks' });
    expect(await shell.run('false')).toMatchObject({ output: '', exitCode: 1 });
  });
});

test('a nested bash is not troubled by an exported PROMPT_COMMAND', async ({ world }) => {
  world.write('.bash_profile', `export PROMPT_COMMAND='echo "last=$?"'`);
  const shell = await startShell(world, 'bash');
  await shell.run('bash');
  expect(await shell.output("sh -c 'exit 4'")).toBe('last=4\n');
});

test.for(SHELLS)('%s has only what was typed in its history, and not what was run', async (name, { world }) => {
  const shell = await startShell(world, name);
  await shell.wait('--idle');
  await shell.send('--enter', 'true one');
  await shell.run('true two');
  await shell.send('--enter', `history >${world.path('history')}`);
  await shell.wait('--idle');
  const history = readFileSync(world.path('history'), 'utf8');
  expect(history).toContain('true one');
  expect(history).not.toContain('mux');
});
