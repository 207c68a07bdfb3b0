// What a person is told about their offer of keys, and how they make one or forward a port after attaching.
import { expect } from 'vitest';
import { accepts, exchange, FakeAgent, freePort, Host, PROMPT, serve, serveEcho, signerAt, until } from '../rig';
import { test } from '../rig/fixture';

const SHOWN = { screen: true, cols: 120, rows: 30 };
const signer = async (world) => signerAt((await world.session()).agentSocket);

test('an offerer is told who joins, and when it stops and starts being the signer', async ({ world }) => {
  const [alice, bob] = await Promise.all(['alice', 'bob'].map((name) => FakeAgent.start(world, name)));
  const first = await world.attach(['-A'], { ...SHOWN, env: alice.env });
  const second = await world.attach(['-A'], { ...SHOWN, env: { ...bob.env, USER: 'bob' } });
  await first.screen.waitFor(/bob@\S+ has joined/);
  await first.screen.waitFor(/the keys of bob@\S+ sign here now/);
  first.send(' ');
  await second.screen.waitFor('sign here now; type to use yours');
  await first.screen.waitFor('your keys sign here again');
  await first.detach();
  await second.screen.waitFor('your keys sign here again');
});

test('a refusal names the chord with the prefix of the settings, and that chord answers it', async ({ world }) => {
  world.writeSettings('prefix: C-a\n');
  const term = await world.attach([], { ...SHOWN, env: (await FakeAgent.start(world, 'alice')).env });
  expect(await signer(world)).toBeNull();
  await term.screen.waitFor('or press Ctrl-A A');
  term.send('\x01A');
  await until(async () => (await signer(world)) === 'alice');
});

test('a restored tile is offered keys only after a y to a question that names its host', async ({ world }) => {
  const [box, alice] = await Promise.all([Host.start(world), FakeAgent.start(world, 'alice')]);
  await (await world.attach(['-A', '-s', 'old', '--transport', 'ssh', 'box'], alice)).detach();
  const term = world.term(['mux', 'wall'], { ...SHOWN, env: alice.env });
  await term.screen.waitFor(PROMPT);
  for (const [at, answer] of ['n', '\r', '\x1b[200~y\x1b[201~n'].entries()) {
    term.chord('A');
    await term.screen.waitFor(/offer your keys to box#old\?.*\(y\/n\)/);
    term.send(`${answer}echo asked-$((${at}))\r`);
    await term.screen.waitFor(`asked-${at}`);
    expect(await signer(box)).toBeNull();
  }
  term.chord('Ay');
  await until(async () => (await signer(box)) === 'alice');
  term.chord('A');
  await until(async () => (await signer(box)) === null);
});

test.for(['L', 'R'])(
  'the prompt adds a -%s that outlasts a redial, the help lists it, and it can be removed',
  async (flag, { world }) => {
    const [box, echo, port] = await Promise.all([Host.start(world), serveEcho(world), freePort()]);
    const term = await world.attach(['--transport', 'ssh', 'box'], SHOWN);
    const spec = `-${flag} ${port}:localhost:${echo.port}`;
    for (const removal of [spec, `-K${flag} ${port}`]) {
      term.chord(`F${spec}\r`);
      await until(() => accepts(port));
      box.relay.cut();
      await until(async () => String(await exchange(port, 'hi').catch(() => '')) === 'hi');
      term.chord('?');
      await term.screen.waitFor(new RegExp(`port +${spec}`));
      term.chord(`F${removal}\r`);
      await until(async () => !(await accepts(port)));
    }
    await term.screen.waitFor(`removed ${spec}`);
  },
);

test('a forward that is wrong or cannot listen is said, and the session goes on', async ({ world }) => {
  const taken = await serve(world, () => {});
  const term = await world.attach([], SHOWN);
  const cases = {
    '80:db': 'is not a forward',
    '-KL 1': 'there is no -L 1 to remove',
    [`-L ${taken.port}:x:1`]: 'it is in use',
  };
  for (const [line, complaint] of Object.entries(cases)) {
    term.chord(`F${line}\r`);
    await term.screen.waitFor(complaint);
  }
  term.chord('?');
  await term.screen.waitFor('(not open)');
  term.send('q');
  term.type('echo on-$?');
  await term.screen.waitFor('on-0');
});
