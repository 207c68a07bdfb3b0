// Agent forwarding, over every transport.
import { randomBytes } from 'node:crypto';
import { describe, expect } from 'vitest';
import { AGENT_BUSY_MAX, AGENT_DATA_MAX } from '../../protocol/limits';
import {
  AGENT,
  Agent,
  AgentClient,
  askAgent,
  descriptorCount,
  dial,
  FakeAgent,
  makeKey,
  RELAYED,
  readToEnd,
  signerAt,
  sshString,
  TestClock,
  TRANSPORTS,
  until,
  wayBy,
} from '../rig';
import { test } from '../rig/fixture';

const signRequest = (bytes) => Buffer.concat([Buffer.of(AGENT.sign), Buffer.from(bytes)]);

describe.each(TRANSPORTS)('over %s', (transport) => {
  /** Attaches with -A and a fake agent of that name. */
  async function offer(world, way, name, args = []) {
    const agent = await FakeAgent.start(world, name);
    const term = await way.attach(['-A', ...args], { env: agent.env });
    return { agent, term, socket: await term.variable('SSH_AUTH_SOCK') };
  }

  test('one socket leads to the agent of whoever is attached with -A, and else to none', async ({ world }) => {
    const [way, alice] = await Promise.all([wayBy(world, transport), Agent.start(world, 'alice')]);
    const sign = `echo text | ssh-keygen -Y sign -n test -f ${alice.key.publicFile} -U`;
    const first = await way.attach(['-A'], { env: alice.env });
    expect(await first.ok(sign)).toContain('BEGIN SSH SIGNATURE');
    const socket = await first.variable('SSH_AUTH_SOCK');
    await first.detach();
    expect(await signerAt(socket)).toBeNull();

    const withoutConsent = await way.attach([], { env: alice.env });
    expect((await withoutConsent.sh(sign)).status).toBe(255);
    const bob = await offer(world, way, 'bob');
    expect([bob.socket, await signerAt(socket)]).toEqual([socket, 'bob']);
  });

  test('the latest attach, keystroke or resize signs, and an open connection stays put', async ({ world }) => {
    const way = await wayBy(world, transport);
    const { term: alice, socket } = await offer(world, way, 'alice');
    expect(await signerAt(socket)).toBe('alice');
    const bob = await way.attach(['-A'], { env: (await FakeAgent.start(world, 'bob')).env });
    const held = await AgentClient.open(socket);
    expect(await held.signer()).toBe('bob');

    await alice.ok('true');
    expect([await signerAt(socket), await held.signer()]).toEqual(['alice', 'bob']);
    bob.resize(90, 30);
    await until(async () => (await signerAt(socket)) === 'bob');
    await bob.detach();
    expect([await signerAt(socket), await held.signer()]).toEqual(['alice', null]);
  });

  test('messages of any size arrive whole, also several at once before a half-close', async ({ world }) => {
    const { socket } = await offer(world, await wayBy(world, transport), 'alice');
    const sizes = [1, AGENT_DATA_MAX - 5, AGENT_DATA_MAX - 4, AGENT_DATA_MAX - 3, 256 * 1024];
    const stream = Buffer.concat(sizes.map((size) => sshString(signRequest(randomBytes(size - 1)))));
    const echoed = await readToEnd((await dial(socket)).end(stream));
    expect([echoed.length, echoed.equals(stream)]).toEqual([stream.length, true]);
  });

  test('a burst waits its turn, while another session signs with its own agent', async ({ world }) => {
    const way = await wayBy(world, transport);
    const busy = await offer(world, way, 'alice', ['-s', 'busy']);
    const other = await offer(world, way, 'bob', ['-s', 'other']);
    const held = [];
    busy.agent.answer = (request) =>
      request[0] === AGENT.sign
        ? new Promise((resolve) => held.push(() => resolve(request)))
        : Buffer.of(AGENT.failure);
    const requests = Array.from({ length: 40 }, (_, index) => signRequest(`${index}`));
    const answers = Promise.all(requests.map((request) => askAgent(busy.socket, request)));
    await until(() => held.length >= AGENT_BUSY_MAX);

    expect(await signerAt(other.socket)).toBe('bob');
    expect([held.length, (await way.far.status()).agent.open]).toEqual([AGENT_BUSY_MAX, AGENT_BUSY_MAX]);
    busy.agent.answer = (request) => busy.agent.usualAnswer(request);
    for (const release of held) release();
    expect(await answers).toEqual(requests);
  });

  test('abandoned dials leave no descriptor at either end', async ({ world }) => {
    const way = await wayBy(world, transport);
    const { term, agent, socket } = await offer(world, way, 'alice');
    const { pid } = await way.far.status();
    expect(await signerAt(socket)).toBe('alice');
    const descriptors = () => descriptorCount(pid) + descriptorCount(term.pid);
    const before = descriptors();
    for (let count = 0; count < 60; count++) {
      const abandoned = await dial(socket);
      abandoned.write(sshString(signRequest('')).subarray(0, count % 6));
      if (count % 4 === 0) await readToEnd(abandoned.end());
      abandoned.destroySoon();
    }
    expect(await signerAt(socket)).toBe('alice');
    await until(() => descriptors() <= before && agent.open === 0);
  });

  test(`a key for this machine's own logins is ${transport === 'unix' ? 'shown' : 'hidden'}`, async ({ world }) => {
    const [way, alice] = await Promise.all([wayBy(world, transport), Agent.start(world, 'alice')]);
    const [restricted, forge] = await Promise.all([makeKey(world, 'restricted'), makeKey(world, 'forge')]);
    await alice.add(['-H', world.write('hosts', `forge ${forge.publicKey}\n`), '-h', 'forge', restricted.privateFile]);
    const listed = await (await way.attach(['-A'], { env: alice.env })).ok('ssh-add -l');
    expect([listed.includes('alice'), listed.includes('restricted')]).toEqual([true, transport === 'unix']);
  });

  if (RELAYED.includes(transport)) {
    test('a redial offers the agent again, and keeps its rank', async ({ world }) => {
      const way = await wayBy(world, transport);
      const { term, socket } = await offer(world, way, 'laptop');
      const desk = await way.far.attach(['-A'], { env: (await FakeAgent.start(world, 'desk')).env });
      const offerers = async () => (await way.far.session()).attached.filter(({ offers }) => offers).length;
      const redial = async () => {
        if (way.sshRelay) way.sshRelay.down = true;
        way.relay.down = true;
        way.relay.cut();
        await until(async () => (await offerers()) === 1);
        way.relay.down = false;
        await until(async () => (await offerers()) === 2);
      };
      await desk.ok('true');
      await redial();
      expect(await signerAt(socket)).toBe('desk');
      await term.ok('true');
      await redial();
      expect(await signerAt(socket)).toBe('laptop');
    });
  }
});

describe.concurrent.each(TRANSPORTS)('over %s', (transport) => {
  test("a sleeping client's request goes to the next offerer, and it signs again once it types", async ({ world }) => {
    const clock = await TestClock.start(world);
    const way = await wayBy(world, transport);
    await way.attach(['-A'], { env: (await FakeAgent.start(world, 'awake')).env });
    const sleeper = await way.attach(['-A'], { env: (await FakeAgent.start(world, 'sleeper')).env });
    const socket = await sleeper.variable('SSH_AUTH_SOCK');
    sleeper.kill('SIGSTOP');
    expect(await clock.during(signerAt(socket))).toBe('awake');
    sleeper.kill('SIGCONT');
    expect(await sleeper.ok('ssh-add -l')).toContain('sleeper');
  });
});
