// Which programs have a session's terminal, and in which folder a split starts.
import { mkdirSync, readFileSync, rmdirSync, symlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { foregroundByProc } from '../../server/foreground/snapshot';
import { programsOf } from '../../server/foreground/users';
import { SHELLS, spareFish, startShell } from '../muxa/muxa';
import { need, until } from '../rig';
import { test } from '../rig/fixture';

test('a program has the terminal however it was started, and not while it is set aside', async ({ world }) => {
  symlinkSync(need('head'), world.path('editor'));
  await world.ok(['sh', '-c', 'git init -q; git config user.name a; git config user.email a@example.invalid']);
  const shell = await startShell(world, 'bash');
  const tty = (await shell.output('tty')).trim();
  const names = () => programsOf(foregroundByProc({ pid: shell.row.pid, tty, marks: undefined }));
  const thread = `const { Worker } = require('worker_threads'); new Worker("child_process.spawnSync('head', { stdio: 'inherit' })", { eval: true })`;
  for (const command of [
    world.path('editor'),
    "GIT_EDITOR='head -' git commit --allow-empty",
    "sh -c 'head; true'",
    'sleep 99 | head /dev/tty >/dev/null',
    'script -qc head /dev/null',
    'setsid -w head',
    `node ${world.write('thread.cjs', thread.replace('child_process', "require('child_process')"))}`,
  ]) {
    await shell.send('--enter', command);
    await until(() => names().includes('head'), `head under ${command}`);
    await shell.keys(command.startsWith('setsid') ? 'C-d' : 'C-c');
    await until(() => names().join() === 'bash', `the end of ${command}`);
  }
  await shell.send('--enter', "head & sh -c 'tail -f /dev/null >/dev/null 2>&1 & cat; true'");
  await until(() => names().includes('cat'));
  await until(() => !names().includes('tail'));
  expect(names()).not.toContain('head');
});

test('an excepted program gets the bare keys below a script', async ({ world }) => {
  world.writeSettings('bareKeys: {C-b: focus-left}\nbareKeysExcept: [head]\n');
  const heard = world.write('heard', '');
  const term = await world.attach();
  term.type(`sh -c 'stty raw; echo up-$((6*7)); head -c1 >${heard}; true'`);
  await term.expect('up-42');
  await until(() => {
    term.send('\x02');
    return readFileSync(heard, 'utf8') === '\x02';
  });
});

/** Types the lines, of which all but the last start a shell. Splits once the last has printed, and returns the PWD that the new shell has. */
async function folderOfSplit(world, term, ...lines) {
  const known = (await world.status()).sessions.map(({ id }) => id);
  for (const line of lines.slice(0, -1)) {
    term.read();
    term.type(line);
    await term.expect(/inner>/);
  }
  term.type(lines.at(-1));
  await term.expect('there');
  term.chord('%');
  const { id } = await until(async () => (await world.status()).sessions.find((each) => !known.includes(each.id)));
  const file = world.path(`pwd-${id}`);
  await world.json(['muxa', 'run', '-s', id, `printenv PWD >${file}`]);
  return readFileSync(file, 'latin1').slice(0, -1);
}

const ODD = "a b;%41'\n\x07é日本\\ (deleted)";
const INNER = "env PS1=in''ner\\>";
const THERE = 'echo the""re';

test.for(SHELLS)("a split of %s starts in the shell's folder, as the shell spells it", async (name, { world }) => {
  spareFish(world);
  mkdirSync(world.path('real'));
  symlinkSync(world.path('real'), world.path(`link${ODD}`));
  const script = world.write('build', `#!/bin/sh\ncd /usr; ${THERE}; sleep 99; true\n`, 0o755);
  const term = world.term(['mux'], { env: { SHELL: need(name) } });
  await until(async () => (await world.run(['muxa', 'run', '-s', '0', `cd ${world.path('link')}*`])).status === 0);
  // Without PWD, only the shell's mark has the spelling.
  const folder = await folderOfSplit(world, term, `env -u PWD ${script}`);
  expect(Buffer.from(folder, 'latin1').toString()).toBe(world.path(`link${ODD}`));
});

test.for([
  ['a job that follows cd on its line', `cd link; sh -c '${THERE}; exec sleep 99'`, 'link'],
  ['a subshell', `cd real; (cd /usr; ${THERE}; sleep 99; true)`, 'real'],
  ['the job of a nested shell', `${INNER} bash --norc\rcd link; env sh -c '${THERE}; exec sleep 99'`, 'link'],
  ['a shell below script', `script -qc "${INNER} bash --norc" /dev/null\rcd real; ${THERE}`, 'real'],
  ['a shell that prints OSC 7', `${INNER} sh\rcd link; printf '\\033]7;file://h%s\\007' "$PWD"; ${THERE}`, 'link'],
  ['a false OSC 7', `${INNER} sh\rcd real; printf '\\033]7;file://h/usr\\007'; ${THERE}`, 'real'],
  ['a name that is not UTF-8', `mkdir $'\\xff'; cd $'\\xff'; ${THERE}`, '\xff'],
])('a split beside %s', async ([, line, wanted], { world }) => {
  mkdirSync(world.path('real'));
  symlinkSync(world.path('real'), world.path('link'));
  const term = world.term(['mux'], { env: { SHELL: need('bash') } });
  await until(async () => (await world.run(['muxa', 'run', '-s', '0', `cd ${world.path('')}`])).status === 0);
  expect(await folderOfSplit(world, term, ...line.split('\r'))).toBe(world.path(wanted));
});

test.for(SHELLS)(
  '%s keeps its marks in a folder with a very long name, and in one that is gone',
  async (name, { world }) => {
    const deep = world.path(Array(15).fill('日'.repeat(80)).join('/'));
    mkdirSync(deep, { recursive: true });
    const shell = await startShell(world, name);
    await shell.run(`cd ${world.path('日')}*/${'*/'.repeat(14)}`);
    expect(await shell.run('true')).toMatchObject({ exitCode: 0, mechanism: 'marks' });
    expect((await world.session(name)).cwd).toBe(deep);
    rmdirSync(deep);
    await shell.run('true');
    expect(await shell.run('echo hi')).toMatchObject({ output: 'hi\n', mechanism: 'marks' });
  },
);
