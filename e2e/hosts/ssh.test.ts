// The ssh transport against a real sshd. The far muxd is a stand-in that tells how it was run, then echoes.

import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, vi } from 'vitest';
import { signal } from '../../machine/processes/processes';
import { movableTimers } from '../../protocol/testing/timers';
import { agentToForward } from '../../transport/ssh/agent-choice';
import { sshArguments } from '../../transport/ssh/arguments';
import { directHostname } from '../../transport/ssh/config';
import { dialSsh } from '../../transport/ssh/login';
import { PROXY_MAGIC } from '../../transport/ssh/magic-line';
import { collect, roundTrip } from '../../transport/testing/pipes';
import { Agent, commandLine, freePort, Host, isAlive, makeKey, need, PROMPT, until } from '../rig';
import { test } from '../rig/fixture';

vi.mock('../../machine/installation', () => ({ programPath: (name) => join(process.cwd(), 'dist', `${name}.js`) }));
afterEach(() => vi.unstubAllEnvs());

const STAND_IN = `#!/usr/bin/env node
const facts = { args: process.argv.slice(2), agent: process.env.SSH_AUTH_SOCK, tty: process.stdin.isTTY };
process.stdout.write(${JSON.stringify(PROXY_MAGIC)} + JSON.stringify(facts) + '\\n');
process.stdin.pipe(process.stdout);
`;

/** Also makes this process one of the world's, since it is the one that runs ssh. */
async function startHost(world, options = {}) {
  const host = await Host.start(world, { build: false, ...options });
  host.write(join(host.bin, 'muxd'), STAND_IN, 0o755);
  for (const [name, value] of Object.entries(world.env)) vi.stubEnv(name, value);
  for (const name of ['SSH_AUTH_SOCK', 'MUX_SSH']) vi.stubEnv(name, undefined);
  return host;
}

async function dial(options = {}) {
  const pipe = await dialSsh({ host: { destination: 'box' }, start: true, prompts: 'none', ...options });
  onTestFinished(() => pipe.destroy());
  const heard = collect(pipe);
  await until(() => heard.text().includes('\n'), 'the far muxd to speak');
  // Line ends, ssh's escape and control characters would not survive a terminal.
  await roundTrip(pipe, heard, '\r~.\r\n\x03\x04\x00é');
  return { pipe, heard, ...JSON.parse(heard.text().split('\n')[0]) };
}

const failure = (code, words) => ({ code, message: expect.stringMatching(words) });
const sshProcesses = (world) => world.processes().filter((pid) => /\/ssh$/.test(commandLine(pid)[0] ?? ''));

async function lockKey(world, host) {
  const key = await makeKey(world, 'locked', 'open sesame');
  host.authorize(key);
  rmSync(host.loginKey.privateFile);
  host.configure(`IdentityFile ${key.privateFile}`);
}

describe("the user's ssh config", () => {
  test.for([
    'RequestTTY force',
    'RemoteCommand tmux attach',
    'SessionType none',
    'StdinNull yes',
    'ForkAfterAuthentication yes',
    'EscapeChar ~',
    'PermitLocalCommand yes\nLocalCommand cat',
    'IgnoreUnknown UseKeychain\nUseKeychain yes',
    'LogLevel DEBUG3',
  ])('may say %j', async (option, { world }) => {
    (await startHost(world)).configure(option);
    const { args, tty } = await dial();
    expect({ args, tty }).toEqual({ args: ['proxy'], tty: undefined });
  });

  test('may forward a port that is taken', async ({ world }) => {
    const host = await startHost(world);
    host.configure(`LocalForward 127.0.0.1:${host.port} 127.0.0.1:${host.port}`, 'ExitOnForwardFailure yes');
    expect((await world.run(['ssh', 'box', 'true'])).status).toBe(255);
    await dial();
  });

  test('may forward the agent: not for mux, and still for a plain ssh beside it', async ({ world }) => {
    const host = await startHost(world);
    const { env } = await Agent.start(world, 'alice');
    vi.stubEnv('SSH_AUTH_SOCK', env.SSH_AUTH_SOCK);
    host.configure('ForwardAgent yes', 'ControlMaster auto', `ControlPath ${world.path('master')}`);
    expect((await dial()).agent).toBeUndefined();
    expect(await world.ok(['ssh', 'box', 'ssh-add -l'], { env })).toContain('alice');
  });

  test('may keep a master in the background, which later dials share unless they are fresh', async ({ world }) => {
    const host = await startHost(world);
    host.configure('ControlMaster auto', `ControlPath ${world.path('master')}`, 'ControlPersist 60');
    await (await dial()).pipe.close();
    await dial();
    expect(host.logins()).toBe(1);
    await dial({ fresh: true });
    expect(host.logins()).toBe(2);
  });

  test("may make our ssh the master of the user's other sessions, which outlive our close", async ({ world }) => {
    const host = await startHost(world);
    host.configure('ControlMaster auto', `ControlPath ${world.path('master')}`);
    const { pipe } = await dial();
    const other = world.term(['ssh', 'box', 'echo begun; sleep 2; echo survived']);
    await other.expect('begun');
    await pipe.close();
    await other.expect('survived');
    expect(host.logins()).toBe(1);
    await until(() => sshProcesses(world).length === 0, 'the master to end with its last session');
  });

  test('may name a master whose connection is dead', async ({ world }) => {
    const host = await startHost(world);
    host.configure('ControlMaster auto', `ControlPath ${world.path('master')}`, 'ControlPersist 60');
    await dial();
    host.relay.freeze();
    const advance = movableTimers();
    const redial = dial();
    await until(() => advance(250) ?? host.relay.accepted > 1, 'a login without the master');
    await redial;
    expect(host.logins()).toBe(2);
  });

  test('may name a jump host, whose questions are asked too', async ({ world }) => {
    const jump = await Host.start(world, { name: 'jump', build: false });
    (await startHost(world)).configure('ProxyJump jump');
    await lockKey(world, jump);
    await expect(dial()).rejects.toMatchObject(failure('denied', /cannot ask/));
    await dial({ prompts: async () => 'open sesame' });
    expect(jump.logins()).toBe(1);
    expect(await directHostname({ destination: 'box' })).toBeUndefined();
  });

  test('may be faulty', async ({ world }) => {
    (await startHost(world)).configure('NoSuchOption yes');
    await expect(dial()).rejects.toMatchObject(failure('denied', /line 2: Bad configuration option: nosuchoption/));
  });

  test('names the agent', async ({ world }) => {
    (await startHost(world)).configure('IdentityAgent ${HOME}/agent-%h.sock');
    expect(await agentToForward({ destination: 'box' })).toBe(`${world.home}/agent-127.0.0.1.sock`);
  });
});

describe("ssh's questions", () => {
  test('a passphrase is asked for in secret, again after a wrong one, and nothing is left behind', async ({
    world,
  }) => {
    await lockKey(world, await startHost(world));
    const prompts = vi.fn().mockResolvedValueOnce('wrong').mockResolvedValueOnce('open sesame');
    await dial({ prompts });
    expect(prompts.mock.calls.map(([, { secret }]) => secret)).toEqual([true, true]);
    expect(prompts.mock.calls[0][0]).toMatch(/^Enter passphrase for key/);
    expect(readdirSync(world.runtime)).toEqual([]);
  });

  test('a script is told that it cannot be asked', async ({ world }) => {
    await lockKey(world, await startHost(world));
    await expect(dial()).rejects.toMatchObject(failure('denied', /Permission denied.*cannot ask/));
  });

  test('a cancelled password is not tried as an empty one', async ({ world }) => {
    const host = await startHost(world, { sshdConfig: 'AuthenticationMethods password\nPermitRootLogin yes' });
    const prompts = vi.fn().mockResolvedValue(undefined);
    await expect(dial({ prompts })).rejects.toMatchObject(failure('denied', /cancelled/));
    await until(() => /Connection (closed|reset)/.test(host.log()), 'ssh to hang up');
    expect(prompts.mock.calls).toEqual([
      [expect.stringContaining('password:'), expect.objectContaining({ secret: true })],
    ]);
    expect(host.log()).not.toContain('Failed');
  });

  test('a new host key is shown in the open, and the answer counts', async ({ world }) => {
    const host = await startHost(world);
    writeFileSync(host.knownHosts, '');
    await expect(dial()).rejects.toMatchObject(failure('denied', /host key of box is not known/));
    await expect(dial({ prompts: async () => 'no' })).rejects.toMatchObject(failure('denied', /not accepted/));
    const prompts = vi.fn().mockResolvedValue('yes');
    await dial({ prompts });
    expect(prompts).toHaveBeenCalledWith(
      expect.stringMatching(/\n.*SHA256:/),
      expect.objectContaining({ secret: false }),
    );
    expect(readFileSync(host.knownHosts, 'utf8')).toContain('ssh-ed25519');
  });

  test('a changed host key is refused', async ({ world }) => {
    const host = await startHost(world);
    writeFileSync(host.knownHosts, `box ${host.loginKey.publicKey}\n`);
    await expect(dial()).rejects.toMatchObject(failure('denied', /host key of box has changed/));
  });

  test('an abort withdraws the question and ends ssh', async ({ world }) => {
    await lockKey(world, await startHost(world));
    const dialling = new AbortController();
    let question;
    const prompts = (_, options) => {
      question = options.signal;
      dialling.abort(new Error('enough'));
      return new Promise(() => {});
    };
    await expect(dial({ prompts, signal: dialling.signal })).rejects.toThrow('enough');
    await until(() => question.aborted && sshProcesses(world).length === 0, 'the question and ssh to go');
  });

  test('what a slow login says is passed on as plain text', async ({ world }) => {
    await startHost(world, {
      preamble: `printf '\\033[1mtouch\\007 your key\\n' >&2; until [ -e go ]; do sleep 0.05; done`,
    });
    const onMessage = vi.fn(() => writeFileSync(world.path('box/go'), ''));
    await dial({ onMessage });
    expect(onMessage.mock.calls).toEqual([['touch your key']]);
  });
});

describe('finding muxd', () => {
  const AWKWARD = `it's "a" \\ $HOME !! *`;

  test.for([
    ['sh', '.profile'],
    ['bash', '.bash_profile'],
    ['zsh', '.zprofile'],
    ['zsh', '.zshrc'],
    ['fish', '.config/fish/config.fish'],
  ])('where only %s with its %s knows of muxd and node', async ([shell, file], { world }) => {
    const host = await startHost(world, {
      path: '/nonexistent',
      preamble: `SHELL=${need(shell)}; printf 'no newline'`,
    });
    rmSync(join(host.home, '.profile'));
    symlinkSync(process.execPath, join(host.bin, 'node'));
    const script = `echo welcome; /bin/cat; export PATH=${host.bin}`;
    host.write(file, shell === 'fish' ? `if status is-login; ${script}; end` : script);
    expect((await dial({ sock: AWKWARD, start: false })).args).toEqual(['proxy', '--sock', AWKWARD, '--no-start']);
  });

  test('a login script may leave a program running', async ({ world }) => {
    const host = await startHost(world, { path: '/nonexistent' });
    host.write('.profile', `PATH=${host.env.PATH}\nsleep 600 &\n`);
    await dial();
  });

  test("an old node is passed over for the login shell's, and named where there is no other", async ({ world }) => {
    const host = await startHost(world, { path: `${world.path('box/old')}:${world.path('box-bin')}` });
    host.write('old/node', '#!/bin/sh\necho v18.19.0\n', 0o755);
    await dial();
    host.write('.profile', 'PATH=/nonexistent');
    await expect(dial()).rejects.toMatchObject(
      failure('no_muxd', /Node 20 or later, and box has only Node v18\.19\.0/),
    );
  });

  test('--muxd names the only one that is tried', async ({ world }) => {
    const host = await startHost(world);
    await expect(dial({ muxd: '~/my muxd' })).rejects.toMatchObject(failure('no_muxd', /on box at ~\/my muxd/));
    host.write('my muxd', STAND_IN, 0o755);
    await dial({ muxd: '~/my muxd' });
  });

  test('a host without it is explained, also under a master that keeps stderr open', async ({ world }) => {
    const host = await startHost(world);
    host.configure('ControlMaster auto', `ControlPath ${world.path('master')}`, 'ControlPersist 60', 'LogLevel DEBUG');
    rmSync(join(host.bin, 'muxd'));
    await expect(dial()).rejects.toMatchObject({
      code: 'no_muxd',
      message: 'muxd was not found on box; run `mux install box`, or name it with --muxd or the setting `muxd`',
    });
  });

  test("muxd's own complaint is passed on", async ({ world }) => {
    const host = await startHost(world);
    host.write(join(host.bin, 'muxd'), '#!/bin/sh\necho "muxd: no room; make some" >&2; exit 255\n');
    await expect(dial()).rejects.toMatchObject({ code: 'host_failed', message: 'on box: no room; make some' });
  });

  test('a login that prints without end is given up', async ({ world }) => {
    await startHost(world, { preamble: 'yes' });
    await expect(dial()).rejects.toMatchObject(failure('host_failed', /prints without end/));
  });
});

describe('the link', () => {
  test('a closed port is worth retrying, and a missing ssh is not', async ({ world }) => {
    (await startHost(world)).configure(`Port ${await freePort()}`);
    await expect(dial()).rejects.toMatchObject(failure('unreachable', /^cannot reach box \(.*Connection refused\)/));
    vi.stubEnv('MUX_SSH', '/nonexistent/ssh');
    await expect(dial()).rejects.toMatchObject(failure('no_ssh', /MUX_SSH/));
  });

  test('a server that never greets times out', async ({ world }) => {
    const host = await startHost(world);
    const [sshd] = world.processes().filter((pid) => commandLine(pid).join(' ').includes('sshd -D'));
    signal(sshd, 'SIGSTOP');
    // This clock is ssh's own, so it is shortened in the configuration, which wins over the default.
    expect(sshArguments(new Map(), {})).toContain('ConnectTimeout=10');
    host.configure(`Port ${host.port}`, 'ConnectTimeout 1');
    await expect(dial()).rejects.toMatchObject(failure('unreachable', /timed out/));
  });

  test('MUX_SSH may carry arguments', async ({ world }) => {
    const host = await startHost(world);
    rmSync(host.ssh);
    vi.stubEnv('MUX_SSH', `${need('ssh')} -F ${host.sshConfig}`);
    await dial();
  });

  test('a cut is heard', async ({ world }) => {
    const host = await startHost(world);
    const { heard } = await dial();
    host.relay.cut();
    await heard.closed;
  });

  test.for(['close', 'destroy'])('ssh ends at a %s, even on a dead link', async (end, { world }) => {
    const host = await startHost(world);
    const { pipe } = await dial();
    const [ssh] = sshProcesses(world);
    expect(isAlive(ssh)).toBe(true);
    host.relay.freeze();
    pipe[end]();
    await until(() => !isAlive(ssh), 'ssh to end');
  });

  test('what muxd said before it exited waits for a late reader', async ({ world }) => {
    const host = await startHost(world);
    host.write(join(host.bin, 'muxd'), `#!/usr/bin/env node\nconsole.log(${JSON.stringify(PROXY_MAGIC)} + 'last')`);
    const pipe = await dialSsh({ host: { destination: 'box' }, start: true, prompts: 'none' });
    await until(() => sshProcesses(world).length === 0, 'ssh to end');
    expect(String(await collect(pipe).closed)).toBe('last\n');
  });
});

describe('through mux itself', () => {
  test('ssh asks at the first login and mux at a redial, and no passphrase is shown or typed', async ({ world }) => {
    const host = await Host.start(world);
    await lockKey(world, host);
    writeFileSync(host.knownHosts, '');
    const term = world.term(['mux', '--transport', 'ssh', 'box']);
    await term.expect('(yes/no');
    term.type('yes');
    for (const cut of [true, false]) {
      await term.expect('Enter passphrase');
      term.type('open sesame');
      await until(async () => host.logins() === (cut ? 1 : 2), 'the login');
      await term.expect(PROMPT);
      expect(await term.ok('echo in')).toBe('in');
      if (cut) host.relay.cut();
    }
    expect(term.output).not.toContain('sesame');
  });

  test.for(['no', '60'])('a detach does not wait for a master with ControlPersist %s', async (persist, { world }) => {
    const host = await Host.start(world);
    host.configure('ControlMaster auto', `ControlPath ${world.path('master')}`, `ControlPersist ${persist}`);
    // The terminal outlives mux, as a user's does. Its end would hang up on any ssh that was started in it.
    const term = world.term(['sh', '-c', 'mux --transport ssh box; echo "left with $?"; exec cat']);
    await term.expect(PROMPT);
    const other = world.term(['ssh', 'box', 'echo begun; read word; echo "heard $word"']);
    await other.expect('begun');
    term.chord('d');
    await term.expect('left with 0');
    other.type('this');
    await other.expect('heard this');
    expect(host.logins()).toBe(1);
  });
});
