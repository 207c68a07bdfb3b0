// Listeners, their keys and their certificates.
import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import WebSocket from 'ws';
import { formatKey, parseKey } from '../../protocol/key';
import { encodeMessage } from '../../protocol/link/codec';
import { PROTOCOL_FIELDS } from '../../protocol/messages';
import { SCHEMES } from '../../protocol/target';
import { PENDING_PEERS_MAX } from '../../transport/pending-peers';
import {
  AgentClient,
  CHECKOUT,
  dial,
  FakeAgent,
  failureOf,
  freePort,
  readToEnd,
  serveEcho,
  TestClock,
  wayBy,
} from '../rig';
import { test } from '../rig/fixture';

const OTHER = 'A'.repeat(43);
const refused = (pattern) => ({ status: 255, said: expect.stringMatching(new RegExp(`^mux: .*${pattern}.*; .*$`)) });

function filesUnder(folder) {
  const paths = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  return paths.filter((path) => statSync(path).isFile());
}

describe.each(SCHEMES)('%s', (scheme) => {
  test('lets in its key, and no other, until that is revoked', async ({ world }) => {
    const far = world.machine('far');
    const { url, key, env } = await far.listen(scheme);
    const term = await world.attach([url], { env });
    const intrude = (MUX_KEY) => failureOf(world.term(['mux', '-s', 'intruder', url], { env: { MUX_KEY } }));
    const wrong = formatKey({ ...parseKey(key), secret: OTHER });
    for (const outcome of await Promise.all([wrong, 'nonsense', undefined].map(intrude))) {
      expect(outcome).toEqual(refused('key'));
    }
    expect(await term.ok('echo $HOME')).toBe(far.home);

    expect(await far.ok(['muxd', 'keys'])).toContain(url);
    const { keys } = await far.json(['muxd', 'keys', '--json']);
    expect(JSON.stringify(keys)).not.toContain(parseKey(key).secret);
    await far.ok(['muxd', 'revoke', keys[0].id]);
    expect(await term.exited()).toBe(255);
    expect(await intrude(key)).toEqual(refused('key'));
    expect(await far.session()).toMatchObject({ name: '0', clients: 0 });
  });
});

describe.each(['wss', 'quic'])('%s', (scheme) => {
  test('a paired key is private, outlasts a restart, and is never shown to another certificate', async ({ world }) => {
    const [far, impostor] = [world.machine('far'), world.machine('impostor')];
    const { url, key } = await far.listen(scheme);
    await world.ok(['mux', 'pair', url], { stdin: `\ufeff${key}\r\n` });
    const holders = filesUnder(world.home).filter((path) => readFileSync(path, 'utf8').includes(parseKey(key).secret));
    expect(holders.map((path) => statSync(path).mode & 0o777)).toEqual([0o600]);

    await far.ok(['muxd', 'stop']);
    await impostor.ok(['muxd', 'listen', url]);
    expect(await failureOf(world.term(['mux', url]))).toEqual(refused('certificate'));
    await impostor.ok(['muxd', 'stop']);
    await far.ok(['muxd', 'listen', url]);
    expect(await (await world.attach([url])).ok('echo $HOME')).toBe(far.home);
  });
});

test("the daemon's files are private, and hold no key that would let a reader in", async ({ world }) => {
  const { key } = await world.listen('wss');
  const files = filesUnder(join(world.home, '.local'));
  expect(files.length).toBeGreaterThan(0);
  for (const path of files) {
    expect([path, statSync(path).mode & 0o077]).toEqual([path, 0]);
    expect(readFileSync(path, 'utf8')).not.toContain(parseKey(key).secret);
  }
});

test('a port in use, and plain ws off loopback, are refused in one line', async ({ world }) => {
  const term = await world.attach();
  const { port } = await serveEcho(world);
  for (const [url, cause] of [
    [`wss://127.0.0.1:${port}`, `${port}.* in use`],
    [`ws://0.0.0.0:${await freePort()}`, 'loopback'],
  ]) {
    const { status, stdout, stderr } = await world.run(['muxd', 'listen', url]);
    expect([status > 0, stdout, stderr]).toEqual([
      true,
      '',
      expect.stringMatching(new RegExp(`^muxd: .*${cause}.*\n$`)),
    ]);
  }
  expect([(await world.status()).listeners, await term.ok('echo alive')]).toEqual([[], 'alive']);
});

test('QUIC follows a client from address to address, on one link', async ({ world }) => {
  const way = await wayBy(world, 'quic');
  const term = await way.attach(['-A'], { env: (await FakeAgent.start(world, 'alice')).env });
  const held = await AgentClient.open(await term.variable('SSH_AUTH_SOCK'));
  for (let count = 0; count < 12; count++) {
    expect(await held.signer()).toBe('alice');
    await way.udpRelay.roam();
    await term.ok('true');
  }
});

test('without the optional package, QUIC gets a clear line at either end, and wss still works', async ({ world }) => {
  const build = world.path('lean/dist');
  cpSync(join(CHECKOUT, 'dist'), build, { recursive: true });
  mkdirSync(world.path('lean/node_modules'));
  symlinkSync(join(CHECKOUT, 'node_modules/node-pty'), world.path('lean/node_modules/node-pty'));
  const lean = world.machine('lean-machine', { build });
  await expect(lean.listen('quic')).rejects.toThrow(/muxd: QUIC needs the optional package .*; use wss/);
  const quic = await world.listen('quic');
  expect(await failureOf(lean.term(['mux', quic.url], quic))).toEqual(refused('optional package'));
  const wss = await lean.listen('wss');
  expect(await (await lean.attach([wss.url], wss)).ok('echo $HOME')).toBe(lean.home);
});

describe.concurrent('a peer without a key', () => {
  async function stranger(url) {
    const socket = new WebSocket(url).on('error', () => {});
    const heard = [];
    socket.on('message', (bytes) => heard.push(bytes));
    await once(socket, 'open');
    return { socket, heard, closed: once(socket, 'close') };
  }

  test('gets no session and no answer, with a hello or without', async ({ world }) => {
    const clock = await TestClock.start(world);
    const { url, key } = await world.listen('ws');
    const view = { kind: 'none', cols: 80, rows: 24, serial: 1 };
    const send = async (name, hello) => {
      const peer = await stranger(url);
      const frames = [
        ...(hello ? encodeMessage('hello', 0, { version: '0.0.0', ...PROTOCOL_FIELDS, ...hello }) : []),
        ...encodeMessage('attach', 1, { token: name, name, create: 'missing', view, launch: {} }),
        ...encodeMessage('request', 1, { method: 'status' }),
      ];
      peer.socket.send(Buffer.concat(frames));
      return peer;
    };
    await send('owner', { secret: parseKey(key).secret });
    const peers = await Promise.all([
      send('a'),
      send('b', {}),
      send('c', { secret: '' }),
      send('d', { secret: OTHER, move: true }),
    ]);
    await clock.during(Promise.all(peers.map(({ closed }) => closed)));
    expect(String(Buffer.concat(peers.flatMap(({ heard }) => heard)))).not.toContain(world.socket);
    expect((await world.session()).name).toBe('owner');
  });

  test('is dropped when it says nothing, and a crowd of them keeps no key holder out', async ({ world }) => {
    const clock = await TestClock.start(world);
    const { url, port, env } = await world.listen('wss');
    const crowd = [];
    while (crowd.length < PENDING_PEERS_MAX + 20) crowd.push(readToEnd(await dial(port)));
    const term = await world.attach([url], { env });
    await clock.during(Promise.all(crowd));
    expect(await term.ok('echo alive')).toBe('alive');
    expect(term.output).not.toMatch(/reconnect/i);
  });
});
