// The user's hooks, traps and status variables are as in a bare shell, and `muxa run` is right beside them.
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { spareFish, startShell } from '../muxa/muxa';
import { need } from '../rig';
import { test } from '../rig/fixture';

const FILE = { bash: '.bash_profile', zsh: '.zshrc', fish: '.config/fish/config.fish' };
const READY = {
  bash: "unset HISTFILE; PS1='rea''dy> '",
  zsh: "PS1='rea''dy> '",
  fish: "function fish_prompt; echo 'rea''dy> '; end",
};

/** As prompt frameworks do: the first command after the last prompt hook is the user's, and the history has its line. */
const ARMED = `
heard() { [ -z "$armed" ] || { armed=; echo "heard $(history 1 | cut -c8-)" >>~/log; }; }
arm() { armed=1; }
trap 'heard "$_"' DEBUG`;
const STATUS = `'echo "status $? \${PIPESTATUS[*]}" >>~/log'`;
const EVERY = `trap 'echo "debug $BASH_COMMAND" >>~/log' DEBUG`;

const LINES = [
  'true one',
  'false | true',
  'echo "$_ ${PIPESTATUS[*]}" >>~/log',
  '',
  "sh -c 'exit 3'",
  'echo $? $_ >>~/log',
];
const LINES_OF = {
  bash: [...LINES, 'history >>~/log; echo "$- ${HISTIGNORE-none}" >>~/log'],
  zsh: [...LINES.map((line) => line.replace('PIPESTATUS', 'pipestatus')), 'history >>~/log; echo $- >>~/log'],
  fish: ['true one', 'false | true', 'echo $pipestatus >>~/log', "sh -c 'exit 3'", 'echo $status >>~/log'],
};

test.for([
  ['bash', `${ARMED}; PROMPT_COMMAND=arm`],
  ['bash', `${ARMED}; PROMPT_COMMAND=(${STATUS} arm); PS0='started\\n'; false`],
  ['bash', `${ARMED}; export PROMPT_COMMAND=${STATUS}'; PS0=; arm'`],
  ['bash', `${ARMED}; PROMPT_COMMAND='PROMPT_COMMAND=true; PROMPT_COMMAND+=(arm); arm'`],
  ['bash', `PROMPT_COMMAND=${STATUS}; ${EVERY}`],
  ['bash', `set -u; ${EVERY}`],
  ['bash', `set -Eu; trap 'echo "err $BASH_COMMAND" >>~/log' ERR; trap 'echo exit >>~/log' EXIT`],
  ['bash', `set -T; PROMPT_COMMAND=${STATUS}; trap 'echo noise' DEBUG`],
  ['bash', `set -a; IFS=:; PROMPT_COMMAND=${STATUS}`],
  ['zsh', `TRAPCHLD() { echo child >>~/log }; setopt all_export warn_create_global`],
  ['zsh', `precmd() { echo "precmd $? $pipestatus" >>~/log }; preexec() { echo "preexec $1" >>~/log }`],
  ['zsh', `TRAPZERR() { echo err >>~/log }; zshaddhistory() { echo "add $1" >>~/log }; setopt nounset ksh_arrays`],
  ['zsh', `init() { echo "zle $?" >>~/log }; zle -N zle-line-init init; trap 'echo err >>~/log' ZERR`],
  [
    'fish',
    `for event in preexec postexec prompt
       function on_$event -e fish_$event -V event; echo $event $status $pipestatus $argv >>~/log; end
     end`,
  ],
])('%s logs the same with and without mux: %s', async ([shell, hooks], { world }) => {
  spareFish(world);
  world.write(FILE[shell], `${READY[shell]}\n${hooks}\n`);
  const logOf = async (argv) => {
    const log = world.write('log', '');
    const term = world.term(argv, { env: { SHELL: need(shell) } });
    await term.expect('ready> ');
    for (const line of LINES_OF[shell]) {
      term.type(line);
      await term.expect(/\n[\s\S]*ready> /);
    }
    term.type('exit');
    await term.exited();
    return readFileSync(log, 'utf8');
  };
  const bare = await logOf([need(shell), '-l']);
  expect(bare).toMatch(/^3\b/m);
  expect(await logOf(['mux'])).toBe(bare);
});

test('a preexec hook that reads the history hears each run once, and the history keeps none', async ({ world }) => {
  const log = world.write('log', '');
  world.write('.bash_profile', `HISTCONTROL=ignoreboth; ${ARMED}; PROMPT_COMMAND=arm`);
  const shell = await startShell(world, 'bash');
  await shell.wait('--idle');
  await shell.send('--enter', 'true one');
  expect(await shell.output('echo $_')).toBe('one\n');
  expect(await shell.output('history')).toMatch(/^ *1 +true one\n$/);
  expect(readFileSync(log, 'utf8')).toMatch(/^heard true one\nheard .*echo \$_.*\nheard .*history.*\n$/);
});

test.for([
  ['bash', "trap 'echo failed; echo >>~/log' ERR"],
  ['zsh', "trap 'echo failed; echo >>~/log' ZERR"],
])('an ERR trap of %s runs once for a run that fails, and not for the next', async ([name, trap], { world }) => {
  const log = world.write('log', '');
  world.write(FILE[name], trap);
  const shell = await startShell(world, name);
  expect(await shell.run("sh -c 'exit 4' # why")).toMatchObject({ output: 'failed\n', exitCode: 4 });
  expect(await shell.run('echo $?')).toMatchObject({ output: '4\n', exitCode: 0 });
  expect(readFileSync(log, 'utf8')).toBe('\n');
  expect((await shell.run('echo a | # unfinished')).exitCode).toBeGreaterThan(0);
});

test.for([
  'set -euET; shopt -s inherit_errexit',
  `shopt -s extdebug; ${ARMED}; PROMPT_COMMAND=arm`,
  `${ARMED}; PROMPT_COMMAND='PS0=; arm'`,
])('run and typed commands are followed in a bash with %s', async (profile, { world }) => {
  world.write('.bash_profile', `armed=\n${profile}`);
  const shell = await startShell(world, 'bash');
  expect(await shell.run('echo hi')).toMatchObject({ output: 'hi\n', exitCode: 0, mechanism: 'marks' });
  await shell.wait('--idle');
  await shell.send('--enter', 'read answer');
  expect(await shell.refusal('run', 'true')).toBe('busy');
});

test('a bash whose PROMPT_COMMAND is read-only has no marks, and still runs commands', async ({ world }) => {
  world.write('.bash_profile', 'readonly PROMPT_COMMAND=true');
  expect(await (await startShell(world, 'bash')).run('echo hi')).toMatchObject({ output: 'hi\n', mechanism: 'pgid' });
});
