// What `muxd upgrade` carries over.
import { readFileSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect } from 'vitest';
import { version } from '../../package.json';
import {
  AGENT,
  AgentClient,
  daemonsOf,
  descriptorCount,
  exchange,
  FakeAgent,
  freePort,
  Installation,
  identitiesAnswer,
  need,
  PROMPT,
  serveEcho,
  signerAt,
  TestClock,
  TRANSPORTS,
  until,
  wayBy,
} from '../rig';
import { test } from '../rig/fixture';

const upgrade = (machine) => machine.ok(['muxd', 'upgrade']);
const numbers = (count) => Array.from({ length: count }, (_, index) => `${index + 1}`);
const clients = (machine, count) => until(async () => (await machine.session()).clients === count, `${count} clients`);

test.for(TRANSPORTS)('a client over %s keeps its shell, each line and its agent', async (transport, { world }) => {
  // A busy new daemon looks like a slow link, and the client redraws the screen when it begins to predict.
  world.writeSettings('predict: never\n');
  const [way, agent] = await Promise.all([wayBy(world, transport), FakeAgent.start(world, 'alice')]);
  const term = await way.attach(['-A'], { env: agent.env });
  const [shell, before] = [await term.ok('echo $$'), await way.far.status()];
  term.type('n=0; until [ -e ~/stop ]; do n=$((n + 1)); echo "<$n>"; sleep 0.01; done; echo last-$n-');
  await term.expect('<1>');
  await upgrade(way.far);
  await clients(way.far, 1);
  await upgrade(way.far);
  way.far.write('stop', '');
  const [, last] = await term.expect(/last-(\d+)-/);

  expect(term.output.match(/(?<=<)\d+(?=>)/g)).toEqual(numbers(Number(last)));
  expect([await term.ok('echo $$'), await signerAt(before.sessions[0].agentSocket)]).toEqual([shell, 'alice']);
  const after = await way.far.status();
  expect(after.pid).not.toBe(before.pid);
  expect(after.listeners).toEqual(before.listeners);
  expect(after.sessions[0].attached[0].transport).toBe(before.sessions[0].attached[0].transport);
  expect(term.output).not.toMatch(/reconnect/i);
  if (transport === 'ssh moved to wss') expect(way.far.logins()).toBe(1);
});

test('ids, names, tags, counts and the next number carry over', async ({ world }) => {
  await world.ok(['muxa', 'new', '-s', 'größe', '--tag', 'role=build', '--tag', 'constructor=x']);
  await world.ok(['muxa', 'new']);
  await world.ok(['muxa', 'new']);
  await world.ok(['muxa', 'kill', '-s', '0']);
  await signerAt((await world.session('1')).agentSocket);
  const before = await world.status();
  const said = await upgrade(world);
  const after = await world.status();
  expect(said).toBe(`muxd ${version} took over 2 sessions, as process ${after.pid}\n`);
  expect(after).toEqual({ ...before, pid: after.pid });
  expect(await world.json(['muxa', 'new'])).toMatchObject({ name: '2' });
});

test('history, both screens and every mode are what a new client gets', async ({ world }) => {
  const modes = String.raw`\033[?1049h\033[?1h\033[?2004h\033[?1002h\033[3;20r\033]2;editing\007\033[5;7H\033[1;31mred`;
  const first = await world.attach(['-s', 'work']);
  first.type(`seq -f 'line %g of history' 9000; printf '${modes}'; read x; printf '\\033[?1049l'`);
  await first.expect('\x1b[1;31mred');
  await first.detach();
  const look = async () => {
    const term = world.term(['mux', '-s', 'work'], { screen: true });
    const { screen } = term;
    await screen.waitFor('red');
    await screen.waitUntil(() => screen.title === 'local#work - editing');
    const seen = [screen.scrollback(), screen.lines(), screen.cursor, { ...screen.xterm.modes }];
    return { term, seen: [...seen, await world.json(['muxa', 'capture', '-s', 'work', '--ansi'])] };
  };
  const before = await look();
  await before.term.detach();
  await upgrade(world);
  const after = await look();
  expect(after.seen).toEqual(before.seen);
  expect(after.seen[0]).toContain('line 1 of history');
  after.term.type('');
  await after.term.screen.waitFor('line 9000 of history');
});

test('a sequence and a character that are cut by the upgrade arrive whole', async ({ world }) => {
  const term = await world.attach(['-s', 'cut']);
  term.type(String.raw`stty -echo; printf 'one-\033[3'; read x; printf '1mtwo-\342\202'; read x; printf '\254\n'`);
  for (const word of ['\none-', '\x1b[31mtwo-']) {
    await term.expect(word);
    await upgrade(world);
    term.type('');
  }
  await term.expect('€');
});

test('a client that was away resumes at its offset', async ({ world }) => {
  const way = await wayBy(world, 'ws');
  const term = await way.attach([], { screen: true });
  term.type('until [ -e go ]; do sleep 0.02; done; seq 300; touch printed');
  await term.expect('touch printed');
  way.relay.down = true;
  way.relay.cut();
  way.far.write('go', '');
  await way.far.ok(['muxa', 'wait', '-s', '0', '--for', '^300$']);
  await upgrade(way.far);
  way.relay.down = false;
  await term.screen.waitFor(/^300$/m);
  const shown = [...term.screen.scrollback(), ...term.screen.lines()];
  expect(shown.filter((line) => /^\d+$/.test(line))).toEqual(numbers(300));
});

test.for(['ws', 'wss', 'quic'])('a %s key lets a new client in, with its limits', async (scheme, { world }) => {
  await world.ok(['muxa', 'new', '-s', 'shown']);
  await world.ok(['muxa', 'new', '-s', 'hidden']);
  const { url, env } = await world.listen(scheme, ['--read-only', '-s', 'shown']);
  await upgrade(world);
  expect((await world.ok(['mux', 'ls', url], { env })).match(/shown|hidden/g)).toEqual(['shown']);
});

test('-L and -R come back', async ({ world }) => {
  const [way, { port }] = await Promise.all([wayBy(world, 'ws'), serveEcho(world)]);
  const ports = [await freePort(), await freePort()];
  await way.attach(['-L', `${ports[0]}:localhost:${port}`, '-R', `${ports[1]}:localhost:${port}`]);
  const echoes = (each) => until(() => exchange(each, 'hi').then(String, () => ''), `an echo at ${each}`);
  await Promise.all(ports.map(echoes));
  await upgrade(way.far);
  expect(await Promise.all(ports.map(echoes))).toEqual(['hi', 'hi']);
});

test('prompt marks still give real exit codes', async ({ world }) => {
  await world.ok(['muxa', 'new', '-s', 'marked'], { env: { SHELL: need('bash') } });
  await world.ok(['muxa', 'run', '-s', 'marked', 'x=kept']);
  await upgrade(world);
  const { stdout } = await world.run(['muxa', 'run', '-s', 'marked', 'echo $x; (exit 5)']);
  expect(JSON.parse(stdout)).toMatchObject({
    output: expect.stringContaining('kept'),
    exitCode: 5,
    mechanism: 'marks',
  });
});

test('the old installation may have been removed', async ({ world }) => {
  const old = new Installation(world, '0.0.9');
  await world.ok([
    `${old.dist}/muxa.js`,
    'new',
    '-s',
    'kept',
    '--',
    'sh',
    '-c',
    String.raw`printf '\033[?1049h\033[3;3Hhello'; cat`,
  ]);
  rmSync(dirname(old.dist), { recursive: true });
  await upgrade(world);
  expect((await world.status()).version).toBe(version);
  expect((await world.json(['muxa', 'capture', '-s', 'kept'])).text).toContain('hello');
});

describe('meanwhile', () => {
  test('what is typed arrives exactly once', async ({ world }) => {
    const term = await world.attach();
    term.type('cat >typed; echo closed-$?');
    let sent = 0;
    const typist = setInterval(() => term.type(`${++sent}`), 3);
    world.defer(() => clearInterval(typist));
    for (let count = 0; count < 3; count++) await upgrade(world);
    clearInterval(typist);
    term.send('\x04');
    await term.expect('closed-0');
    expect(readFileSync(world.path('typed'), 'utf8').trim().split('\n')).toEqual(numbers(sent));
  });

  test('a paste that the program has yet to read is kept', async ({ world }) => {
    const paste = numbers(60_000).join(' ');
    const term = await world.attach();
    term.type(`stty raw -echo; echo deaf-$?; until [ -e ~/go ]; do sleep 0.05; done; head -c ${paste.length} >pasted`);
    await term.expect('deaf-0');
    term.send(paste);
    await upgrade(world);
    world.write('go', '');
    await term.expect('e2e%>');
    expect(readFileSync(world.path('pasted'), 'utf8') === paste).toBe(true);
  });

  test('a flood goes on, and can be stopped', async ({ world }) => {
    const term = await world.attach();
    term.type('yes flood');
    await term.expect('flood\r\nflood');
    await upgrade(world);
    await clients(world, 1);
    term.read();
    await term.expect('flood\r\nflood');
    term.send('\x03');
    await term.expect('e2e%>');
    expect(await term.ok('echo calm')).toBe('calm');
  });

  test.for(['ready', 'loaded', 'bound'])('an agent request at "%s" is answered', async (step, { world }) => {
    const agent = await FakeAgent.start(world, 'alice');
    await world.attach(['-A'], { env: agent.env });
    const { agentSocket } = await world.session();
    const finish = await new Installation(world).upgradeUntil(step);
    const connection = await AgentClient.open(agentSocket);
    const signer = connection.signer().finally(() => connection.close());
    expect([(await finish()).status, await signer]).toEqual([0, 'alice']);
    expect((await world.status()).agent.refused.noOfferer).toBe(0);
  });

  test('a signature that waits for a touch is not cut short', async ({ world }) => {
    const clock = await TestClock.start(world);
    const agent = await FakeAgent.start(world, 'alice');
    await world.attach(['-A'], { env: agent.env });
    const connection = await AgentClient.open((await world.session()).agentSocket);
    // Longer than an upgrade waits for a connection that asks nothing.
    agent.answer = async () => {
      await until(() => daemonsOf(world).length > 1, 'the new daemon to start');
      await clock.advance(8000);
      return identitiesAnswer('touched');
    };
    const answer = connection.ask(Buffer.of(AGENT.list)).finally(() => connection.close());
    await upgrade(world);
    expect(await answer).toEqual(identitiesAnswer('touched'));
  });

  test.for(['ready', 'loaded', 'bound'])('a client that comes at "%s" gets a session', async (step, { world }) => {
    await world.attach(['-s', 'first']);
    const finish = await new Installation(world).upgradeUntil(step);
    const late = world.attach(['-s', 'late']);
    await world.ok(['mux', '--version']);
    await finish();
    expect(await (await late).ok('echo here')).toBe('here');
    expect((await world.status()).sessions.map(({ name }) => name)).toEqual(['first', 'late']);
    expect(daemonsOf(world)).toHaveLength(2);
  });

  test('a client that comes over ssh gets a session too', async ({ world }) => {
    const way = await wayBy(world, 'ssh');
    await way.far.ok(['muxa', 'new']);
    const { pid } = await way.far.status();
    const finish = await new Installation(way.far).upgradeUntil('loaded');
    const before = descriptorCount(pid);
    const late = way.attach();
    await until(() => descriptorCount(pid) > before, 'the old daemon to hold the link');
    await finish();
    expect(await (await late).ok('echo here')).toBe('here');
  });
});

describe('whichever client is back first', () => {
  /** Upgrades while the client that leads is stopped, so that the other returns before it. */
  async function upgradeWithout(world, leader) {
    leader.kill('SIGSTOP');
    await upgrade(world);
    await clients(world, 1);
  }

  test('the latest offerer signs', async ({ world }) => {
    const [alice, bob] = await Promise.all([FakeAgent.start(world, 'alice'), FakeAgent.start(world, 'bob')]);
    const first = await world.attach(['-A'], { env: alice.env });
    const second = await world.attach(['-A'], { env: bob.env });
    const { agentSocket } = await world.session();
    await upgradeWithout(world, second);
    const signer = signerAt(agentSocket);
    await world.status();
    second.kill('SIGCONT');
    expect(await signer).toBe('bob');
    await first.ok('true');
    expect(await signerAt(agentSocket)).toBe('alice');
  });

  test('the session keeps its size, until the other is used', async ({ world }) => {
    const small = await world.attach([], { cols: 60, rows: 20 });
    const large = await world.attach([], { cols: 120, rows: 40 });
    await upgradeWithout(world, large);
    expect(await world.session()).toMatchObject({ cols: 120, rows: 40 });
    large.kill('SIGCONT');
    await clients(world, 2);
    expect(await large.ok('stty size')).toBe('40 120');
    small.send(' ');
    await until(async () => (await world.session()).cols === 60);
  });

  test('one that never returns is not waited for for ever', async ({ world }) => {
    const clock = await TestClock.start(world);
    const [alice, bob] = await Promise.all([FakeAgent.start(world, 'alice'), FakeAgent.start(world, 'bob')]);
    await world.attach(['-A'], { env: alice.env, cols: 60 });
    await upgradeWithout(world, await world.attach(['-A'], { env: bob.env }));
    expect(await clock.during(signerAt((await world.session()).agentSocket))).toBe('alice');
    expect((await world.session()).cols).toBe(60);
  });
});

test('a daemon is never replaced by an earlier version', async ({ world }) => {
  const later = new Installation(world, '99.0.0');
  const { id } = await world.json(['muxa', 'new']);
  expect((await later.upgrade()).status).toBe(0);
  expect(await world.run(['muxd', 'upgrade'])).toMatchObject({ status: 1, stderr: expect.stringContaining('newer') });
  expect(await world.status()).toMatchObject({ version: '99.0.0', sessions: [{ id }] });
});

test('a client that outlives its installation still loads its own code', async ({ world }) => {
  await world.ok(['muxa', 'new']);
  const { dist } = new Installation(world);
  const term = world.term([`${dist}/mux.js`], { screen: true });
  await term.screen.waitFor(PROMPT.trim());
  rmSync(dist, { recursive: true });
  term.chord('s');
  await term.screen.waitFor(/new session/i);
});
