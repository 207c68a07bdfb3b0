// Who signs for a session, and what happens when nobody does.
import { existsSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect } from 'vitest';
import { AGENT_OPEN_MAX, AGENT_QUEUE_MAX, AGENT_SILENCE_MS } from '../../protocol/limits';
import {
  AGENT,
  Agent,
  AgentClient,
  askAgent,
  dial,
  FakeAgent,
  isAlive,
  readToEnd,
  signerAt,
  TestClock,
  until,
} from '../rig';
import { test } from '../rig/fixture';

/** Alice and then Bob attach with -A, so Bob signs. */
async function twoOfferers(world) {
  const agents = { alice: await FakeAgent.start(world, 'alice'), bob: await FakeAgent.start(world, 'bob') };
  const alice = await world.attach(['-A'], { env: { ...agents.alice.env, USER: 'alice' } });
  const bob = await world.attach(['-A'], { env: { ...agents.bob.env, USER: 'bob' } });
  const { agentSocket: socket } = await world.session();
  expect(await signerAt(socket)).toBe('bob');
  return { alice, bob, agents, socket };
}

describe('the socket', () => {
  test('is private, never inherited, and goes with its session', async ({ world }) => {
    const inherited = await FakeAgent.start(world, 'inherited');
    const one = await world.attach(['-s', 'one'], { env: inherited.env });
    const two = await world.attach(['-A', '-s', 'two'], { env: inherited.env });
    const sockets = [await one.variable('SSH_AUTH_SOCK'), await two.variable('SSH_AUTH_SOCK')];
    const { pid, sessions } = await world.status();
    expect(sessions.map(({ agentSocket }) => agentSocket).sort()).toEqual([...sockets].sort());
    expect(await Promise.all(sockets.map(signerAt))).toEqual([null, 'inherited']);

    const folder = dirname(sockets[0]);
    expect(folder).toMatch(new RegExp(`/mux-agent-${pid}-\\w+$`));
    expect(statSync(folder).mode & 0o777).toBe(0o700);
    one.type('exit');
    await until(() => !existsSync(sockets[0]));
    expect(existsSync(sockets[1])).toBe(true);
    two.type('exit');
    await until(() => !isAlive(pid));
    expect(existsSync(folder)).toBe(false);
  });

  test("is unset where its folder cannot be made, and never the daemon's own agent", async ({ world }) => {
    const own = await FakeAgent.start(world, 'own');
    const env = { ...own.env, MUX_SOCK: world.path('elsewhere.sock'), MUX_RUNTIME_DIR: world.write('a-file', '') };
    const term = await world.attach(['-A'], { env });
    expect(await term.variable('SSH_AUTH_SOCK')).toBeUndefined();
    expect((await world.session('0', { env })).agentSocket).toBe('');
    await until(() => term.output.includes('this session has no ssh agent socket'));

    rmSync(env.MUX_RUNTIME_DIR);
    const later = await world.attach(['-s', 'later'], { env });
    expect(await signerAt(await later.variable('SSH_AUTH_SOCK'))).toBeNull();
    expect(own.connections).toEqual([]);
  });
});

describe('what is not activity', () => {
  test("focus and motion reports, and a terminal's replies", async ({ world }) => {
    const { alice, bob, socket } = await twoOfferers(world);
    bob.type(`printf '\\033[?1004h\\033[?1003h\\033[?1006h'; stty raw; echo raw-$?; cat -v`);
    await alice.expect('raw-0');
    for (const report of ['[I', '[O', '[<35;10;5M']) {
      // A reply reaches no program, so the report behind it shows when it has been dealt with.
      alice.send(`\x1b[?62;22c\x1b]11;rgb:0000/0000/0000\x1b\\\x1b${report}`);
      await alice.expect(`^[${report}`);
      expect(await signerAt(socket)).toBe('bob');
    }
    alice.send('k');
    await alice.expect('k');
    expect(await signerAt(socket)).toBe('alice');
  });

  test('a client without -A, and muxa', async ({ world }) => {
    const { alice, socket } = await twoOfferers(world);
    await alice.ok('true');
    const carol = await FakeAgent.start(world, 'carol');
    await (await world.attach([], { env: carol.env })).ok('true');
    await world.ok(['muxa', 'send', '-s', '0', '--enter', 'echo sent-$?'], { env: carol.env });
    await alice.expect('sent-0');
    expect(await signerAt(socket)).toBe('alice');
  });
});

test('`mux ls` shows who would sign', async ({ world }) => {
  const { alice } = await twoOfferers(world);
  const signer = async () => /^ +(.*) signs$/m.exec(await world.ok(['mux', 'ls']))?.[1];
  expect(await signer()).toMatch(/^bob@/);
  await alice.ok('true');
  expect(await signer()).toMatch(/^alice@/);
});

describe('a refusal', () => {
  test('kills no caller, is counted, and is explained to the attached user', async ({ world }) => {
    const { key } = await Agent.start(world, 'alice');
    const term = await world.attach();
    const statuses = (command) => term.ok(`for n in $(seq 40); do ${command} >/dev/null 2>&1; echo $?; done | sort -u`);
    expect(await statuses('ssh-add -l')).toBe('1');
    expect(await statuses(`ssh-keygen -Y sign -n test -U -f ${key.publicFile} </dev/null`)).toBe('255');
    expect((await world.status()).agent.refused).toMatchObject({ noOfferer: 80, tableFull: 0 });
    expect(term.output).toContain('a program asked for your ssh keys; attach with -A');
  });

  test('is a half-close, after which writes still succeed', async ({ world }) => {
    await world.attach();
    const socket = await dial((await world.session()).agentSocket);
    expect(await readToEnd(socket)).toHaveLength(0);
    for (const part of ['\0\0\0\x01', '\x0b']) {
      await world.status();
      expect(await new Promise((resolve) => socket.write(part, resolve))).toBeFalsy();
    }
  });

  test('of dials past the queue is counted, logged once, and over when there is room', async ({ world }) => {
    await world.attach(['-A'], { env: (await FakeAgent.start(world, 'alice')).env });
    const { agentSocket } = await world.session();
    const held = [];
    while (held.length < AGENT_OPEN_MAX + AGENT_QUEUE_MAX) held.push(await AgentClient.open(agentSocket));
    for (let count = 0; count < 3; count++) expect(await signerAt(agentSocket)).toBeNull();
    expect((await world.status()).agent.refused).toMatchObject({ noOfferer: 0, tableFull: 3 });
    expect((await world.ok(['muxd', 'log'])).match(/agent table .* is full/g)).toHaveLength(1);
    const last = held.pop();
    for (const connection of held) connection.close();
    expect(await last.signer()).toBe('alice');
  });
});

describe.concurrent('a slow signer', () => {
  test('is waited for while its link is alive, though another could answer', async ({ world }) => {
    const clock = await TestClock.start(world);
    const { agents, socket } = await twoOfferers(world);
    agents.bob.answer = (request) => clock.advance(AGENT_SILENCE_MS * 3).then(() => agents.bob.usualAnswer(request));
    expect(await signerAt(socket)).toBe('bob');
    expect(agents.alice.connections).toEqual([]);
  });

  test('that is asleep, with no other, hangs nothing', async ({ world }) => {
    const clock = await TestClock.start(world);
    const term = await world.attach(['-A'], { env: (await FakeAgent.start(world, 'alice')).env });
    const socket = await term.variable('SSH_AUTH_SOCK');
    term.kill('SIGSTOP');
    expect(await clock.during(signerAt(socket))).toBeNull();
    term.kill('SIGCONT');
    await until(async () => (await signerAt(socket)) === 'alice');
  });

  test('that is asleep passes on the whole of a large request', async ({ world }) => {
    const clock = await TestClock.start(world);
    const { bob, agents, socket } = await twoOfferers(world);
    bob.kill('SIGSTOP');
    const request = Buffer.alloc(100_000, AGENT.sign);
    expect((await clock.during(askAgent(socket, request))).equals(request)).toBe(true);
    expect(agents.alice.connections.flat()).toHaveLength(1);
  });
});
