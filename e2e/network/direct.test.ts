// The move from ssh to a direct link, and the cases in which it does not happen.
import { basename } from 'node:path';
import { describe, expect } from 'vitest';
import { parseKey } from '../../protocol/key';
import { Link } from '../../protocol/link/link';
import { PROTOCOL_FIELDS } from '../../protocol/messages';
import { DIRECT } from '../../protocol/requests';
import { dialAddress } from '../../transport/network';
import {
  AgentClient,
  accepts,
  commandLine,
  FakeAgent,
  failureOf,
  freePort,
  Host,
  RawClient,
  RawPeer,
  serveEcho,
  until,
} from '../rig';
import { test } from '../rig/fixture';

const transportOf = async (host) => (await host.session()).attached[0]?.transport;
const moved = (host) => until(() => host.relay.open === 0, 'the link to leave ssh');
const sshClients = (world) => world.processes().filter((pid) => basename(commandLine(pid)[0] ?? '') === 'ssh');

/** The port of the one listener that the daemon has. */
async function directPort(host) {
  const { listeners } = await host.status();
  expect(listeners).toHaveLength(1);
  return Number(/:(\d+)$/.exec(listeners[0])[1]);
}

test('the move loses no byte, repaints nothing, keeps an agent connection, and ends ssh', async ({ world }) => {
  const [host, agent] = await Promise.all([Host.start(world, { rttMs: 30 }), FakeAgent.start(world, 'alice')]);
  const direct = await host.relayDirectLinks();
  direct.hold();
  // The output is compared byte for byte, and this link is slow enough for guesses to be drawn in it.
  world.writeSettings('predict: never\n');
  const term = world.term(['mux', '-A', 'box', '--', 'sh', '-c', 'stty raw -echo; echo "<$SSH_AUTH_SOCK>"; exec cat'], {
    env: agent.env,
  });
  const [, socket] = await term.expect(/<(\/.*)>\r?\n/);
  const held = await AgentClient.open(socket);
  term.send('begin');
  const [signer] = await Promise.all([held.signer(), term.expect('begin')]);
  direct.release();

  let typed = '';
  await until(() => {
    const word = `${typed.length},`;
    typed += word;
    term.send(word);
    return host.relay.open === 0;
  });
  term.send('end');
  expect(await term.readThrough('end')).toBe(`${typed}end`);
  expect([signer, await held.signer()]).toEqual(['alice', 'alice']);
  await until(() => sshClients(world).length === 0);
  expect(await world.ok(['mux', 'ls', 'box'])).toMatch(/wss.*\d ?ms/);
});

test('the listener binds only the address of ssh, and closes with its last client', async ({ world }) => {
  const host = await Host.start(world);
  const terms = [await world.attach(['box']), await world.attach(['box'])];
  await moved(host);
  const port = await directPort(host);
  expect([await accepts(port), await accepts({ host: '127.0.0.2', port })]).toEqual([true, false]);
  expect(world.processes().flatMap(commandLine).join(' ')).not.toContain('mux1.');
  await terms[0].detach();
  expect(await accepts(port)).toBe(true);
  await terms[1].detach();
  await until(async () => !(await accepts(port)));
});

test.for(['wss', 'quic'])(
  '--transport %s is there before the first prompt, and needs ssh no more',
  async (scheme, { world }) => {
    const host = await Host.start(world);
    const term = await world.attach(['--transport', scheme, 'box']);
    expect(await transportOf(host)).toBe(scheme);
    host.relay.down = true;
    host.relay.cut();
    expect(await term.ok('echo $HOME')).toBe(host.home);
  },
);

test('the listener keeps to its port range', async ({ world }) => {
  const host = await Host.start(world);
  const { port: taken } = await serveEcho(world, await freePort());
  host.writeSettings(`direct: ${taken}-${taken + 3}\n`);
  await world.attach(['--transport', 'wss', 'box']);
  expect([1, 2, 3]).toContain((await directPort(host)) - taken);
});

describe.concurrent('it stays on ssh without a word', () => {
  /** A second login takes longer than a move would, and then the first is looked at. */
  async function expectToStay(world, host) {
    const term = await world.attach(['box']);
    await world.ok(['ssh', 'box', 'sleep 1']);
    expect(await term.ok('echo fine')).toBe('fine');
    expect(term.output).not.toMatch(/mux:|direct|wss/);
    expect(await transportOf(host)).toBe('ssh');
    await until(async () => (await host.status()).listeners.length === 0);
  }

  test('where the listener is turned off, unless the user insists', async ({ world }) => {
    const host = await Host.start(world);
    host.writeSettings('direct: off\n');
    await expectToStay(world, host);
    expect(await failureOf(world.term(['mux', '--transport', 'wss', 'box']))).toEqual({
      status: 255,
      said: expect.stringMatching(
        /^mux: no direct wss link to box.*; set `transport: ssh`, or give mux --transport ssh$/,
      ),
    });
  });

  test('where the port cannot be reached', async ({ world }) => {
    const host = await Host.start(world);
    (await host.relayDirectLinks()).down = true;
    await expectToStay(world, host);
  });

  test('behind a jump host', async ({ world }) => {
    const host = await Host.start(world);
    await Host.start(world, { name: 'gate' });
    host.configure('ProxyJump gate');
    await expectToStay(world, host);
  });
});

test('a redial takes the direct link with no new login, and ssh once that is blocked', async ({ world }) => {
  const host = await Host.start(world);
  const direct = await host.relayDirectLinks();
  const term = await world.attach(['box']);
  await moved(host);
  direct.cut();
  expect(await term.ok('echo back')).toBe('back');
  expect([await transportOf(host), host.logins()]).toEqual(['wss', 1]);

  direct.down = true;
  direct.cut();
  expect(await term.ok('echo again')).toBe('again');
  expect([await transportOf(host), host.logins()]).toEqual(['ssh', 2]);
});

test('a client that insists on a direct link does not keep logging in while that is blocked', async ({ world }) => {
  const host = await Host.start(world);
  const direct = await host.relayDirectLinks();
  const term = await world.attach(['--transport', 'wss', 'box'], { screen: true, cols: 200 });
  await moved(host);
  direct.down = true;
  direct.cut();
  await term.screen.waitFor(/reconnecting [3-9]s[\s\S]*no direct wss link/);
  expect(host.logins()).toBe(2);
  direct.down = false;
  expect(await term.ok('echo back')).toBe('back');
  expect(await transportOf(host)).toBe('wss');
});

test("a watcher's key cannot take over another client's link", async ({ world }) => {
  await world.attach();
  const overSsh = async (hello) => {
    const client = await RawClient.dial(world);
    client.link.send('proxy', 0, { env: { SSH_CONNECTION: '127.0.0.1 1 127.0.0.1 22' } });
    client.link.send('hello', 0, { version: '0.0.0', ...PROTOCOL_FIELDS, ...hello });
    return client;
  };
  const [typist, watcher] = [await overSsh({ client: 'typist' }), await overSsh({ client: 'watcher', readOnly: true })];
  const { address: host, port, key } = await watcher.caller.call(DIRECT, { scheme: 'wss' });
  const { secret, fingerprint } = parseKey(key);
  const direct = new RawPeer(new Link(await dialAddress({ scheme: 'wss', host, port }, { fingerprint })));
  direct.link.send('hello', 0, { version: '0.0.0', ...PROTOCOL_FIELDS, secret, client: 'typist' });
  expect((await direct.next('hello')).body.readOnly).toBe(true);
  await typist.roundTrip();
  await watcher.closed();
});
