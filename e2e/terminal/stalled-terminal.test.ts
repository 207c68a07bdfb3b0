// A terminal that stops reading holds up its own output, and nothing else.
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { exchange, FakeAgent, freePort, serveEcho, signerAt, until, wayBy } from '../rig';
import { test } from '../rig/fixture';

async function stall(world, term, lines) {
  term.pause();
  term.type(`seq -f n%g. ${lines}; touch ${world.path('printed')}; echo over-$?`);
  await until(() => existsSync(world.path('printed')));
}

test.for(['unix', 'ssh moved to wss'])('over %s, signing, ports and SIGTERM go on', async (transport, { world }) => {
  const [way, agent, near, far] = await Promise.all([
    wayBy(world, transport),
    FakeAgent.start(world, 'alice'),
    freePort(),
    serveEcho(world),
  ]);
  const term = await way.attach(['-A', '-L', `${near}:127.0.0.1:${far.port}`], agent);
  await stall(world, term, 500_000);
  expect(await signerAt((await way.far.session()).agentSocket)).toBe('alice');
  expect(String(await exchange(near, 'hello'))).toBe('hello');
  term.kill('SIGTERM');
  expect(await term.exited()).toBe(143);
  expect(term.settings()).toMatch(/ icanon/);
});

test('when it reads again it gets every line once, though the session has ended meanwhile', async ({ world }) => {
  const term = await world.attach();
  await stall(world, term, 100_000);
  await world.ok(['muxa', 'send', '-s', '0', '--enter', 'exit 3']);
  await until(() => !existsSync(world.socket));
  term.resume();
  expect(await term.exited()).toBe(3);
  expect(term.output.match(/n\d+\./g)).toEqual(Array.from({ length: 100_000 }, (_, at) => `n${at + 1}.`));
});

test('a key skips the output that waits in the client', async ({ world }) => {
  const [agent] = [await FakeAgent.start(world), world.writeSettings('history: 100\n')];
  const term = await world.attach(['-A'], agent);
  await stall(world, term, 90_000);
  // Its answer shows that the client has received the output that came before it.
  await signerAt((await world.session()).agentSocket);
  term.type(`touch ${world.path('typed')}`);
  await until(() => existsSync(world.path('typed')));
  term.resume();
  await term.expect('over-0');
  expect([term.output.includes('n90000.'), term.output.includes('n80000.')]).toEqual([true, false]);
});
