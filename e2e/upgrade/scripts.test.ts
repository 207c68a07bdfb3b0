// A script's requests that are in progress while the daemon is upgraded.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { describe, expect } from 'vitest';
import { Failure } from '../../protocol/failure';
import { CALLER_RETURN_MS } from '../../server/script/runs';
import { code, muxa, startProgram, startShell } from '../muxa/muxa';
import { CHECKOUT, commandLine, FakeDaemon, gone, Host, Installation, killNow, need, TestClock, until } from '../rig';
import { test } from '../rig/fixture';

/** Prints before, during and after a pause, and counts how often it was started. */
const COMMAND = 'echo before; echo >>~/started; until [ -e ~/go ]; do sleep 0.02; done; echo after; (exit 7)';

const started = (machine) => until(() => existsSync(`${machine.home}/started`), 'the command to start');
const starts = (machine) => readFileSync(`${machine.home}/started`, 'utf8').length;

test.for(['unix', 'ssh', 'ws', 'wss', 'quic'])('over %s, a run and a tail carry on', async (transport, { world }) => {
  const far = transport === 'ssh' ? await Host.start(world) : world;
  const { url, env } = { unix: { url: 'local' }, ssh: { url: 'box' } }[transport] ?? (await far.listen(transport));
  const through = (...words) => ['muxa', ...words, '-s', 'bash', '--host', url];
  const shell = await startShell(far, 'bash');
  let told = '';
  const tail = world.start(through('tail'), { env });
  tail.stdout.on('data', (piece) => {
    told += piece;
  });
  await until(() => told.includes('attached'));
  const running = world.json(through('run', COMMAND), { env });
  await started(far);

  const finish = await new Installation(far).upgradeUntil('bound');
  far.write('go', '');
  expect((await finish()).status).toBe(0);
  expect(await running).toMatchObject({ output: 'before\nafter\n', exitCode: 7, mechanism: 'marks' });
  expect(starts(far)).toBe(1);
  await shell.run('echo last-$((1+1))');
  await until(() => told.includes('last-2'));
  expect([told.includes('skipped'), told.match(/(?<!echo )after/g)]).toEqual([false, ['after']]);
});

test('a tail gets the output and the status of a last session that ended meanwhile', async ({ world }) => {
  const { row } = await startProgram(world, 'job', 'sh', '-c', COMMAND);
  await started(world);
  await muxa(world, 'wait', '-s', 'job', '--for', 'before');
  const tail = world.start(['muxa', 'tail', '-s', 'job']);
  await once(tail.stdout, 'readable');
  const finish = await new Installation(world).upgradeUntil('loaded');
  tail.kill('SIGSTOP');
  world.write('go', '');
  await gone(row.pid);
  await finish();
  await until(async () => (await world.status()).sessions.length === 0);
  tail.kill('SIGCONT');
  expect(
    (await text(tail.stdout))
      .trimEnd()
      .split('\n')
      .slice(-2)
      .map((line) => JSON.parse(line)),
  ).toEqual([
    { type: 'output', text: 'after\n' },
    { type: 'exit', exitCode: 7 },
  ]);
});

test('a program that never pauses has each request done once', async ({ world }) => {
  await startShell(world, 'bash');
  const program = `
    const done = { runs: 0, sessions: 0 };
    const busily = async (what, action) => { for (; !fs.existsSync('stop'); done[what]++) await action(); };
    require(${JSON.stringify(CHECKOUT)}).connect().then((mux) => Promise.all([
      busily('runs', () => mux.run('bash', 'echo >>~/started')),
      busily('sessions', async () => {
        const { id } = await mux.create({ command: ['cat'] });
        await mux.send(id, 'text');
        await mux.kill(id);
      }),
    ])).then(() => console.log(JSON.stringify(done)));`;
  const running = world.run(['node', '-e', program], { timeoutMs: 50_000 });
  await started(world);
  for (let count = 0; count < 5; count++) await world.ok(['muxd', 'upgrade']);
  world.write(world.path('stop'), '');
  const { stdout, stderr } = await running;
  expect(stderr).toBe('');
  expect(JSON.parse(stdout)).toEqual({ runs: starts(world), sessions: Number((await muxa(world, 'new')).name) });
  expect((await world.status()).sessions).toHaveLength(2);
});

test('a program that was blocked all through an upgrade goes on', async ({ world }) => {
  await startShell(world, 'bash');
  const program = `require(${JSON.stringify(CHECKOUT)}).connect().then(async (mux) => {
    const long = mux.run('bash', ${JSON.stringify(`${COMMAND}; seq 200000`)});
    await mux.wait('bash', { for: '^before' });
    child_process.execSync('touch ~/go; muxa wait -s bash --idle; muxd upgrade; sleep 2.5');
    console.log((await mux.ls()).sessions.length, (await long).output.length);
  });`;
  expect(await world.ok(['node', '-e', program])).toBe('1 1288908\n');
});

test('a kill that has begun is finished first', async ({ world }) => {
  const stubborn = 'trap "echo >~/started" HUP; echo ready; while :; do sleep 0.02; done';
  const program = await startProgram(world, 'job', 'sh', '-c', stubborn);
  await Promise.all([program.wait('--for', 'ready'), muxa(world, 'new')]);
  const killing = program.kill();
  await started(world);
  expect(await world.ok(['muxd', 'upgrade'])).toContain('1 session,');
  expect(await killing).toEqual({ killed: [program.row.id] });
});

test('a request that an upgrade leaves unanswered is repeated', async ({ world }) => {
  const daemon = await FakeDaemon.start(world);
  const sending = world.run(['muxa', 'send', '--sock', daemon.socket, '-s', 'job', 'text']);
  for (const code of ['upgrading', 'stopped']) {
    const peer = await daemon.handshake();
    await peer.next('request');
    await peer.link.close(new Failure(code, ''));
  }
  expect(JSON.parse((await sending).stdout).error.code).toBe('no_daemon');
});

describe('a run', () => {
  test('outlasts two upgrades, and keeps others out meanwhile', async ({ world }) => {
    const shell = await startShell(world, 'zsh');
    const running = shell.run(COMMAND);
    await started(world);
    await world.ok(['muxd', 'upgrade']);
    expect(await shell.refusal('run', 'true')).toBe('busy');
    await world.ok(['muxd', 'upgrade']);
    world.write('go', '');
    expect(await running).toMatchObject({ output: 'before\nafter\n', exitCode: 7 });
    expect(await shell.output('echo next')).toBe('next\n');
  });

  test('outlasts an upgrade that fails', async ({ world }) => {
    const shell = await startShell(world, 'bash');
    const running = shell.run(COMMAND);
    await started(world);
    expect((await new Installation(world).before('bound', 'process.exit(9)').upgrade()).status).toBe(1);
    world.write('go', '');
    expect(await running).toMatchObject({ output: 'before\nafter\n', exitCode: 7 });
  });

  test('carries on in a shell without marks', async ({ world }) => {
    const shell = await startProgram(world, 'plain', need('dash'));
    const running = shell.run(COMMAND);
    await started(world);
    await world.ok(['muxd', 'upgrade']);
    world.write('go', '');
    expect(await running).toMatchObject({ output: 'before\nafter\n', exitCode: null, mechanism: 'pgid' });
  });

  test('may be the upgrade itself', async ({ world }) => {
    const shell = await startShell(world, 'bash');
    const { output, exitCode } = await shell.run(`${world.bin}/muxd upgrade`);
    expect([output, exitCode]).toEqual([expect.stringContaining(`as process ${(await world.status()).pid}`), 0]);
  });

  test('gets the status of a last session that ended meanwhile', async ({ world }) => {
    const shell = await startShell(world, 'bash');
    const running = shell.run(`${COMMAND}; exit 9`);
    await started(world);
    const finish = await new Installation(world).upgradeUntil('loaded');
    world.write('go', '');
    await gone(shell.row.pid);
    await finish();
    expect(await running).toMatchObject({ output: expect.stringContaining('before\nafter\n'), exitCode: 9 });
  });

  test('that still waits for the first prompt is typed once', async ({ world }) => {
    world.write('.bash_profile', 'until [ -e ~/go ]; do sleep 0.02; done\n');
    const shell = await startShell(world, 'bash');
    // Of two runs, the one that is not refused has reached the daemon.
    const rivals = [0, 1].map(() => world.run(['muxa', 'run', '-s', 'bash', COMMAND]));
    expect((await Promise.race(rivals)).stdout).toContain('another run');
    await world.ok(['muxd', 'upgrade']);
    world.write('go', '');
    const replies = (await Promise.all(rivals)).map(({ stdout }) => JSON.parse(stdout));
    expect(replies).toContainEqual(expect.objectContaining({ output: 'before\nafter\n', exitCode: 7 }));
    await shell.run('true');
    expect(starts(world)).toBe(1);
  });

  test('that is over keeps nobody out while it waits for its caller', async ({ world }) => {
    const shell = await startShell(world, 'bash');
    const caller = world.start(['muxa', 'run', '-s', 'bash', COMMAND]);
    await started(world);
    caller.kill('SIGSTOP');
    await world.ok(['muxd', 'upgrade']);
    world.write('go', '');
    await shell.wait('--idle');
    expect(await shell.output('echo next')).toBe('next\n');
    caller.kill('SIGCONT');
    expect(JSON.parse(await text(caller.stdout))).toMatchObject({ output: 'before\nafter\n', exitCode: 7 });
  });

  test('whose caller never returns frees its session', async ({ world }) => {
    const clock = await TestClock.start(world);
    const shell = await startProgram(world, 'plain', need('dash'));
    const running = world.run(['muxa', 'run', '-s', 'plain', COMMAND]);
    await started(world);
    const finish = await new Installation(world).upgradeUntil('loaded');
    await killNow(world.processes().find((pid) => commandLine(pid).includes(COMMAND)));
    await Promise.all([finish(), running]);
    await clock.jump(CALLER_RETURN_MS);
    world.write('go', '');
    await shell.wait('--idle');
    expect(await shell.output('echo free')).toBe('free\n');
  });

  test('that the new daemon no longer knows fails, and is not typed again', async ({ world }) => {
    const clock = await TestClock.start(world);
    await startShell(world, 'bash');
    const refused = code(world, 'run', '-s', 'bash', COMMAND);
    await started(world);
    const caller = world.processes().find((pid) => commandLine(pid).includes(COMMAND));
    process.kill(caller, 'SIGSTOP');
    await world.ok(['muxd', 'upgrade']);
    await clock.jump(CALLER_RETURN_MS);
    process.kill(caller, 'SIGCONT');
    expect(await refused).toBe('unreachable');
    world.write('go', '');
    await muxa(world, 'wait', '-s', 'bash', '--idle');
    expect(starts(world)).toBe(1);
  });
});
