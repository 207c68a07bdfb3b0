// muxa's commands other than `run`: sessions, waiting, senders and scans.
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { createInterface } from 'node:readline';
import { expect } from 'vitest';
import { TAIL_QUEUE_MAX } from '../../protocol/tail-queue';
import { Agent, Host, isAlive, killForGood, signerAt, until } from '../rig';
import { test } from '../rig/fixture';
import { code, failure, muxa, startProgram, startShell } from './muxa';

/** Starts `muxa tail`, and resolves once it is following. `rest` reads it to its end. */
async function follow(world, session) {
  const child = world.start(['muxa', 'tail', '-s', session]);
  const events = [];
  const lines = createInterface(child.stdout).on('line', (line) => events.push(JSON.parse(line)));
  const closed = once(lines, 'close');
  await until(() => events.length, 'the first event');
  return { child, rest: () => closed.then(() => events) };
}

const textOf = (events) => events.map(({ text }) => text ?? '').join('');

test('new starts a program with its folder, variables, tags and size', async ({ world }) => {
  const flags = ['--cwd', 'local', '--env', 'A=b=c $d', '--tag', 'constructor=x', '--size', '100x30'];
  const row = await muxa(world, 'new', '-s', 'job', ...flags, '--', 'sh', '-c', 'echo "$PWD|$A|$(stty size)"; cat');
  expect(row).toMatchObject({ name: 'job', socket: world.socket, host: hostname(), clients: 0, roster: null });
  expect((await muxa(world, 'wait', '-s', 'job', '--for', '^/.*\\d$')).match).toBe(`${world.home}|b=c $d|30 100`);
  expect(await code(world, 'new', '-s', 'job')).toBe('exists');
  expect(await code(world, 'new', '--', 'no-such-program')).toBe('spawn_failed');
  expect(await code(world, 'new', '--cwd', '/no/such/folder')).toBe('spawn_failed');
  await muxa(world, 'new');
  expect((await muxa(world, 'ls', '--tag', 'constructor=x')).sessions.map(({ id }) => id)).toEqual([row.id]);
});

test('kill checks tags, and replies once a stubborn program is gone', async ({ world }) => {
  const stubborn = ['sh', '-c', "trap '' HUP TERM; echo up; while :; do sleep 1; done"];
  const { id, pid } = await muxa(world, 'new', '-s', 'x', '--tag', 'project=a', '--', ...stubborn);
  await muxa(world, 'wait', '-s', 'x', '--for', 'up');
  expect(await code(world, 'kill', '-s', 'x', '--tag', 'project=b')).toBe('tag_mismatch');
  expect(await muxa(world, 'kill', '-s', 'x', '--tag', 'project=a')).toEqual({ killed: [id] });
  expect(isAlive(pid)).toBe(false);
  await muxa(world, 'new', '-s', 'x');
  expect(await code(world, 'kill', '-s', id)).toBe('no_such_session');
});

test('wrong usage is one line and exit 2, with or without a daemon', async ({ world }) => {
  const wrong = [
    ['run', 'true'],
    ['run', '-A', '-s', 'a', 'true'],
    ['run', '-s', 'a', '--timeout', 'soon', 'true'],
    ['wait', '-s', 'a'],
    ['wait', '-s', 'a', '--idle', '--exit'],
    ['wait', '-s', 'a', '--for', '('],
    ['new', '--tag', 'bare'],
    ['new', '-s', 'a b'],
    ['new', '--size', '0x0'],
  ];
  for (const args of wrong) {
    const outcome = await world.run(['muxa', ...args]);
    expect(outcome, args.join(' ')).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(/^muxa: .+; .+\n$/),
    });
  }
  expect(await code(world, 'run', '-s', 'a', 'true')).toBe('no_daemon');
});

test("keys follow the program's modes, and a wrong name presses none", async ({ world }) => {
  const program = await startProgram(
    world,
    'keys',
    'sh',
    '-c',
    'printf "\\033[?1hready\\n"; stty raw -echo; echo raw; cat -v',
  );
  await program.wait('--for', 'raw');
  expect((await world.run(['muxa', 'keys', '-s', 'keys', 'z', 'Entre'])).status).toBe(2);
  await program.keys('Up', 'C-c', 'x', 'Enter');
  await program.send('--', '-$HOME');
  expect((await program.wait('--for', '\\S*HOME')).match).toBe('^[OA^Cx^M-$HOME');
});

test('capture gives the screen, or history too, with or without colour', async ({ world }) => {
  const program = await startProgram(world, 'c', 'sh', '-c', 'seq 100; printf "\\033[31mred\\033[m> "; cat');
  await program.wait('--for', 'red> $');
  const { text, cursor } = await muxa(world, 'capture', '-s', 'c');
  expect([text.split('\n').length, text.slice(-8), cursor]).toEqual([24, '100\nred>', { x: 5, y: 23 }]);
  expect(await program.screen('--history')).toMatch(/^1\n2\n/);
  expect(await program.screen('--ansi')).toMatch(/31mred/);
});

test('wait --for sees a wrapped line, and what a full-screen program drew', async ({ world }) => {
  const draw = 'printf "%090dtail\\033[10;4Hlo\\033[10;1Hhel" 0; cat';
  const program = await startProgram(world, 'w', 'sh', '-c', draw);
  expect(await program.wait('--for', '^0{90}(tail)(x)?$')).toMatchObject({
    mechanism: 'pattern',
    groups: ['tail', null],
  });
  await program.wait('--for', 'hello');
  expect(await program.refusal('wait', '--for', 'absent', '--timeout', '0.3')).toBe('timeout');
});

test('wait --for sees a line that only ever scrolls past', async ({ world }) => {
  const program = await startProgram(
    world,
    'w',
    'sh',
    '-c',
    'while sleep 0.2; do printf "needle\\n%s\\n" "$(seq 100)"; done',
  );
  expect((await program.wait('--for', 'needle\\n1\\n')).match).toBe('needle\n1\n');
});

test('a pattern that backtracks for ever times out, and holds nobody up', async ({ world }) => {
  const program = await startProgram(world, 'w', 'sh', '-c', `echo ${'a'.repeat(70)}b; cat`);
  await program.wait('--for', 'b');
  const stuck = program.refusal('wait', '--for', '^(a+)+$', '--timeout', '2');
  expect(await program.screen()).toContain('ab');
  expect(await stuck).toBe('timeout');
});

test('wait --exit gives the status, also just after the end', async ({ world }) => {
  await muxa(world, 'new', '-s', 'keeper');
  const program = await startProgram(world, 'brief', 'sh', '-c', 'read line; exit 7');
  expect(await program.refusal('wait', '--exit', '--timeout', '0.2')).toBe('timeout');
  const waits = Promise.all([program.wait('--exit'), program.refusal('wait', '--for', 'never')]);
  await program.keys('Enter');
  expect(await waits).toEqual([{ mechanism: 'exit', exitCode: 7 }, 'no_such_session']);
  expect((await muxa(world, 'wait', '-s', 'brief', '--exit')).exitCode).toBe(7);
  expect(await code(world, 'wait', '-s', 'other', '--exit')).toBe('no_such_session');
});

test('tail reports output and events in their order', async ({ world }) => {
  const shell = await startShell(world, 'bash');
  await shell.wait('--idle');
  const { rest } = await follow(world, 'bash');
  await shell.run('echo $((6*7)); printf "\\a"; false');
  await shell.run('exit 3');
  const events = await rest();
  const [start, prompt] = ['command', 'prompt'].map((type) => events.findIndex((event) => event.type === type));
  expect(events[0]).toEqual({ type: 'attached', id: shell.row.id });
  expect(textOf(events.slice(start, prompt))).toMatch(/^42\n/);
  expect(events[prompt]).toEqual({ type: 'prompt', exitCode: 1 });
  expect(events).toContainEqual({ type: 'bell' });
  expect(events.at(-1)).toEqual({ type: 'exit', exitCode: 3 });
});

test('tail cuts no character and no sequence in two, however much comes at once', async ({ world }) => {
  const line = `${'\x1b[31m€\x1b[0m€€'.repeat(9)}\n`;
  const file = world.write('log', `${line.repeat(20_000)}\x1b]1337;File=:${'A'.repeat(200_000)}\x07end`);
  const program = await startProgram(world, 'log', 'sh', '-c', `stty -echo; echo ready; read go; cat ${file}`);
  await program.wait('--for', 'ready');
  const { rest } = await follow(world, 'log');
  await program.keys('Enter');
  expect(new Set(textOf(await rest()).split('\n'))).toEqual(new Set(['€'.repeat(27), 'end']));
});

test('a stalled tail slows nothing, and is told what it missed', async ({ world }) => {
  const total = 2 * TAIL_QUEUE_MAX;
  const program = await startProgram(
    world,
    'flood',
    'sh',
    '-c',
    `stty -echo; echo ready; read go; yes ${'x'.repeat(62)} | head -c ${(total / 64) * 63}`,
  );
  await program.wait('--for', 'ready');
  const { child, rest } = await follow(world, 'flood');
  child.kill('SIGSTOP');
  await program.keys('Enter');
  await program.wait('--exit');
  child.kill('SIGCONT');
  const events = await rest();
  expect(events.at(-1)).toEqual({ type: 'exit', exitCode: 0 });
  const skipped = events.reduce((sum, { bytes }) => sum + (bytes ?? 0), 0);
  expect(skipped).toBeGreaterThan(TAIL_QUEUE_MAX / 2);
  expect(Math.abs(skipped + textOf(events).replaceAll('\n', '\r\n').length - total)).toBeLessThan(4);
});

test('waits, tails and marks carry on across an upgrade', async ({ world }) => {
  const shell = await startShell(world, 'bash');
  const running = shell.run('echo up-$((6*7)); read line; echo "got $line"');
  await shell.wait('--for', 'up-42');
  const waits = Promise.all([shell.wait('--idle'), shell.wait('--for', 'got \\d')]);
  const exit = shell.wait('--exit');
  const { rest } = await follow(world, 'bash');
  await world.ok(['muxd', 'upgrade']);
  expect(await shell.refusal('run', 'true')).toBe('busy');
  await shell.send('--enter', '1');
  expect(await waits).toMatchObject([{ mechanism: 'marks' }, { match: 'got 1' }]);
  expect(await running).toMatchObject({ output: 'up-42\n1\ngot 1\n', exitCode: 0 });
  expect(await shell.run('echo after-$((6*7)); false')).toMatchObject({ exitCode: 1, mechanism: 'marks' });
  await shell.run('exit 5');
  expect((await exit).exitCode).toBe(5);
  expect(textOf(await rest())).toContain('after-42');
});

test('a sender is the session that the caller really runs in', async ({ world }) => {
  const inbox = await muxa(world, 'new', '--sock', 'there', '-s', 'inbox', '--', 'cat');
  const shell = await startShell(world, 'bash');
  const tell = ['tell', '--sock', 'there', '-s', 'inbox'];
  expect(await code(world, ...tell, 'hello')).toBe('unknown_sender');
  const copied = { env: { MUX_SESSION: shell.row.id, MUX_SOCK: world.socket } };
  expect((await failure(world, ['whoami'], copied)).code).toBe('unknown_sender');
  expect(await shell.output(`MUX_SESSION=${inbox.id} muxa whoami`)).toContain('unknown_sender');
  expect(await shell.output('MUX_SESSION=bash muxa whoami')).toContain('unknown_sender');
  expect(JSON.parse(await shell.output('MUX_SOCK=there muxa whoami')).id).toBe(shell.row.id);
  const [from, to] = [`${hostname()}:bash`, `${hostname()}:inbox`];
  expect(JSON.parse(await shell.output(`muxa ${tell.join(' ')} hello`))).toEqual({
    from,
    to,
    mechanism: 'session',
    delivery: 'typed',
  });
  const { match } = await muxa(world, 'wait', '--sock', 'there', '-s', 'inbox', '--for', '.*hello');
  expect(match).toBe(`[${from} -> ${to}] hello`);
});

test('a tell is one message, whatever its text', async ({ world }) => {
  const program = await startProgram(
    world,
    'inbox',
    'sh',
    '-c',
    'stty raw -echo; printf "\\033[?2004hraw"; exec cat -v',
  );
  await program.wait('--for', 'raw');
  await muxa(world, 'tell', '-s', 'inbox', '--from', 'c\x1bi', 'a\r\nb\x1b[201~\x03\x9b\x7fc');
  const { match } = await program.wait('--for', '\\^.*\\^M');
  expect(match).toBe(`^[[200~[${hostname()}:ci -> ${hostname()}:inbox] a b[201~c^[[201~^M`);
  expect((await world.run(['muxa', 'tell', '-s', 'inbox', '--from', 'a -> b] [c', 'x'])).status).toBe(2);
});

test('a scan finds every daemon, lists a stopped one as unreachable, and leaves out a dead one', async ({ world }) => {
  expect(await muxa(world, 'ls', '--all')).toEqual({ sessions: [], unreachable: [] });
  const sockets = {};
  for (const sock of ['default', './own', 'cleaned', 'stopped', 'dead']) {
    sockets[sock] = (await muxa(world, 'new', '--sock', sock, '-s', 'job')).socket;
  }
  const pidOf = async (sock) => (await world.status({ env: { MUX_SOCK: sock } })).pid;
  const dead = await pidOf('dead');
  await killForGood(world, dead);
  process.kill(await pidOf('stopped'), 'SIGSTOP');
  rmSync(sockets.cleaned);
  await until(() => !isAlive(dead));
  const { sessions, unreachable } = await until(async () => {
    const scan = await muxa(world, 'ls', '--all');
    return scan.sessions.length === 3 && scan;
  });
  expect(sessions.map(({ socket }) => socket).sort()).toEqual(
    [sockets.default, sockets['./own'], sockets.cleaned].sort(),
  );
  expect(unreachable).toEqual([{ socket: sockets.stopped, reason: expect.stringContaining('not answered') }]);
});

test("muxa offers no agent and leaves the size alone, but its commands use the session's agent", async ({ world }) => {
  const [alice, bob] = await Promise.all([Agent.start(world, 'alice'), Agent.start(world, 'bob')]);
  Object.assign(world.env, bob.env);
  const shell = await startShell(world, 'bash');
  expect((await shell.run('ssh-add -l')).exitCode).not.toBe(0);
  world.term(['mux', '-A', '-s', 'bash'], { env: alice.env, cols: 111, rows: 33 });
  await until(() => signerAt(shell.row.agentSocket));
  expect(await shell.output('ssh-add -l; stty size')).toMatch(/alice.*\n33 111\n$/);
});

test('with --host, everything happens on that host', async ({ world }) => {
  const box = await Host.start(world);
  const far = (verb, ...args) => muxa(world, verb, '--host', 'box', ...args);
  expect(await code(world, 'ls', '--host', 'box')).toBe('no_daemon');
  const row = await far('new', '-s', 'far', '--env', 'A=1', '--', 'bash');
  expect(row.socket).toBe(box.socket);
  expect(await far('run', '-s', 'far', 'echo $A; pwd; false')).toMatchObject({
    output: `1\n${box.home}\n`,
    exitCode: 1,
  });
  const roster = world.write('fleet.yaml', 'name: fleet\nsocket: second\nsessions:\n  - {name: one, cwd: ~}');
  const { started } = await far('up', roster);
  expect((await far('ls', '--all')).sessions.map(({ id }) => id)).toEqual([row.id, ...started]);
  expect(await far('down', roster)).toEqual({ killed: started });
  expect(await code(world, 'ls')).toBe('no_daemon');
  expect(await code(world, 'ls', '--host', 'box', '--muxd', '/no/such/muxd')).toBe('unreachable');
});
