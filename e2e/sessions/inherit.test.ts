// A new session inherits from the client that asks for it, or from the ssh login, and not from the daemon.
import { mkdirSync, rmdirSync } from 'node:fs';
import { getPriority } from 'node:os';
import { expect } from 'vitest';
import { Host, PROMPT, until } from '../rig';
import { test } from '../rig/fixture';

const CHANGES = 'umask 077; ulimit -S -n 321; ulimit -S -s 4000; ulimit -t 5000; ulimit -S -f 123456';
const ATTRIBUTES = 'echo $(umask) $(ulimit -n) $(ulimit -s) $(ulimit -H -t) $(ulimit -f)';
const CHANGED = '0077 321 4000 5000 123456';

/** The shell stays, as a user's does. */
async function from(world, script) {
  const term = world.term(['sh', '-c', `${script}; exit`]);
  await term.expect(PROMPT);
  return term;
}

test('the umask, the limits and the priority are those of the client', async ({ world }) => {
  const first = await from(world, 'umask 022; mux -s first');
  const second = await from(world, `${CHANGES}; nice -n 5 mux -s second`);
  expect(await second.ok(ATTRIBUTES)).toBe(CHANGED);
  expect(await second.ok('nice')).toBe(`${Math.min(getPriority() + 5, 19)}`);
  expect(await first.ok('umask')).toBe('0022');
  const wrapped = await from(world, "ulimit -S -n 300; sh -c 'ulimit -n 400; exec mux -s wrapped'");
  expect(await wrapped.ok('ulimit -n')).toBe('400');
  await world.ok(['sh', '-c', `${CHANGES}; muxa new -s script; exit`]);
  expect((await world.json(['muxa', 'run', '-s', 'script', ATTRIBUTES])).output).toBe(`${CHANGED}\n`);
});

test('on a host they are those of the login, also once the link has moved', async ({ world }) => {
  const host = await Host.start(world, { preamble: CHANGES });
  await host.ok(['sh', '-c', 'umask 022; muxa new -s first']);
  const term = await from(world, 'umask 002; mux -s second box');
  expect(await term.ok(ATTRIBUTES)).toBe(CHANGED);
  await until(() => host.relay.open === 0, 'the link to leave ssh');
  term.chord('c');
  await until(async () => (await host.status()).sessions.length === 3);
  const { id } = (await host.status()).sessions.find(({ name }) => !['first', 'second'].includes(name));
  expect((await host.json(['muxa', 'run', '-s', id, ATTRIBUTES])).output).toBe(`${CHANGED}\n`);
});

test.for(['local', 'box'])(
  "the terminal's keys and switches reach a session on %s, and its passing state does not",
  async (target, { world }) => {
    await Host.start(world);
    const term = await from(world, `stty erase ^H intr ^G susp undef eol ';' -ixon tostop -echo; mux ${target}`);
    const modes = await term.ok('stty -a');
    for (const part of [
      'erase = ^H',
      'intr = ^G',
      'susp = <undef>',
      'eol = ;',
      '-ixon',
      ' tostop',
      ' echo ',
      'iutf8',
    ]) {
      expect(modes).toContain(part);
    }
  },
);

test('the environment is exactly as without any of that', async ({ world }) => {
  const odd = {
    'BASH_FUNC_f%%': '() { :; }',
    'a.b': 'c d',
    IFS: 'x',
    OLDPWD: '/usr',
    SHLVL: '7',
    SHELLOPTS: 'errexit',
  };
  const variables = Object.entries(odd).flatMap(([name, value]) => ['--env', `${name}=${value}`]);
  const seen = [];
  for (const umask of ['022', '077']) {
    const { pid } = await world.json(['sh', '-c', `umask ${umask}; exec muxa new "$@" -- cat`, 'sh', ...variables]);
    const text = await world.ok(['cat', `/proc/${pid}/environ`, `/proc/${pid}/cmdline`]);
    seen.push(
      text
        .split('\0')
        .filter((each) => !/^(MUX_SESSION|SSH_AUTH_SOCK)=/.test(each))
        .sort(),
    );
  }
  expect(seen[1]).toEqual(seen[0]);
  expect(seen[1]).toEqual(expect.arrayContaining(['a.b=c d', 'IFS=x', 'cat']));
});

test('a program that cannot start is still named', async ({ world }) => {
  await world.ok(['sh', '-c', 'umask 022; muxa new']);
  const script = world.write('broken', '#!/nonexistent\n', 0o755);
  const { stdout } = await world.run(['sh', '-c', `umask 077; muxa new -- ${script}`]);
  expect(stdout).toContain(`cannot run ${script} (No such file`);
});

test('a folder that cannot be entered is said', async ({ world }) => {
  const [gone, later] = [world.path('gone'), world.path('later')];
  for (const folder of [gone, later]) mkdirSync(folder);
  const term = await from(world, `cd ${gone}; rmdir ${gone}; mux`);
  expect(term.output).toContain(`mux: cannot enter ${gone}, so this session starts in ${world.home}`);
  await term.ok(`cd ${later}`);
  rmdirSync(later);
  term.chord('c');
  await term.expect(`mux: cannot enter ${later}`);
  expect((await from(world, 'mux -s control')).output).not.toContain('cannot enter');
});
