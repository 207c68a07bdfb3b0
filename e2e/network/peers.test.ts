// A peer that is newer, broken or hostile loses at most its own link.
import { describe, expect } from 'vitest';
import { encodeInputHead } from '../../protocol/input';
import { LARGE_OUTPUT_MAX } from '../../protocol/limits';
import { encodeFrame, encodeHeader } from '../../protocol/link/frame';
import { pack } from '../../protocol/link/msgpack';
import { MESSAGES, RAW } from '../../protocol/messages';
import { ENCLOSING, HISTORY, LISTEN, STATUS } from '../../protocol/requests';
import { FakeDaemon, failureOf, freePort, PROMPT, RawClient, until } from '../rig';
import { test } from '../rig/fixture';

const UNKNOWN_TYPE = 0x7e;
const OVERSIZED = Buffer.of(RAW.input, 1, 0, 0, 0, 1, 0, 1, 0);
const view = (serial) => ({ kind: 'none', cols: 80, rows: 24, serial });

describe('a daemon', () => {
  test('skips unknown frames and fields, and names an unknown request', async ({ world }) => {
    const term = await world.attach();
    const client = await RawClient.connect(world, { version: '99.0.0', mood: 'new' });
    client.sendFrame(UNKNOWN_TYPE, 1, Buffer.from('from the future'));
    await client.attach(1, { holograms: { on: true } });
    client.type(1, 'echo typed-$?\r');
    await term.expect('typed-0');
    await expect(client.caller.call({ ...STATUS, name: 'teleport' }, {})).rejects.toThrow('teleport');
    expect((await client.caller.call(STATUS, {})).sessions).toHaveLength(1);
  });

  test('drops a link for each kind of bad frame, and no other client notices', async ({ world }) => {
    const term = await world.attach();
    const shell = await term.ok('echo $$');
    const gap = encodeInputHead({ offset: 5, typed: true });
    for (const bytes of [
      OVERSIZED,
      encodeFrame(MESSAGES.attach.type, 2, Buffer.of(0x81)),
      encodeFrame(MESSAGES.view.type, 1, pack({ kind: 'stream', cols: 0, rows: 1e9, serial: 2 })),
      encodeFrame(RAW.input, 1, Buffer.of(1)),
      encodeFrame(RAW.input, 1, gap, Buffer.from('exit\r')),
      Buffer.from('GET / HTTP/1.1\r\n\r\n'),
    ]) {
      const client = await RawClient.connect(world);
      await client.attach(1);
      client.socket.write(bytes);
      expect(await client.closed()).toMatchObject({ code: 'malformed', message: expect.stringContaining('; ') });
    }
    expect(await term.ok('echo $$')).toBe(shell);
    expect((await world.session()).clients).toBe(1);
  });

  test('carries many attachments on one link, each with its own input', async ({ world }) => {
    const terms = [await world.attach(['-s', 'one']), await world.attach(['-s', 'two'])];
    const client = await RawClient.connect(world);
    await client.attach(1, { name: 'one' });
    await client.attach(2, { name: 'two' });
    client.type(1, 'X=first\r');
    client.type(2, 'X=second\r');
    client.link.sendRaw('detach', 1);
    client.type(1, 'X=detached\r');
    client.type(3, 'X=stranger\r');
    await client.roundTrip();
    expect(await Promise.all(terms.map((term) => term.ok('echo $X')))).toEqual(['first', 'second']);
  });

  test('types a repeated piece of input once, also across links', async ({ world }) => {
    const term = await world.attach();
    const hello = { client: 'same' };
    const send = (client, offset, text) =>
      client.link.sendRaw('input', 1, encodeInputHead({ offset, typed: true }), Buffer.from(text));
    const first = await RawClient.connect(world, hello);
    await first.attach(1, { token: 'kept' });
    send(first, 0, 'X=abc');
    await first.roundTrip();

    const second = await RawClient.connect(world, hello);
    await first.closed();
    expect((await second.attach(1, { token: 'kept' })).input).toBe(5);
    send(second, 2, 'abcdef\r');
    await second.roundTrip();
    expect(await term.ok('echo $X')).toBe('abcdef');
  });

  test('makes one session for an attach whose link is lost while the program starts', async ({ world }) => {
    await world.listen('ws');
    const attach = { token: 'kept', create: 'always', launch: { command: ['cat'] }, view: view(1) };
    const first = await RawClient.connect(world, { client: 'same' });
    first.link.send('attach', 1, attach);
    first.socket.end();
    await until(async () => (await world.status()).sessions.length === 1);
    const second = await RawClient.connect(world, { client: 'same' });
    expect((await second.attach(1, attach)).session.name).toBe('0');
  });

  test('lets no hello or attach that was held up replace a later one', async ({ world }) => {
    await world.attach();
    const newer = await RawClient.connect(world, { client: 'same', dial: 2 });
    await newer.attach(1, { token: 'kept', view: view(2) });
    await expect(RawClient.connect(world, { client: 'same', dial: 1 })).rejects.toThrow('dialled again');
    const stray = await RawClient.connect(world);
    stray.link.send('attach', 1, { token: 'kept', view: view(1) });
    expect((await stray.next('refused')).body.code).toBe('replaced');
    newer.type(1, 'x');
    await newer.next('input_ack');
    await RawClient.connect(world, { client: 'same', dial: 3 });
    await newer.closed();
  });

  test('lets no watcher change which session was used last, or cost a typist its resume state', async ({ world }) => {
    await world.attach();
    const typist = await RawClient.connect(world);
    await typist.attach(1, { token: 'kept' });
    typist.type(1, 'abc');
    await typist.roundTrip();
    typist.socket.destroy();
    await until(async () => (await world.session()).clients === 1);
    const { usedAt } = await world.session();

    const watcher = await RawClient.connect(world, { readOnly: true });
    for (let id = 1; id <= 300; id++) await watcher.attach(id);
    watcher.socket.destroy();
    await until(async () => (await world.session()).clients === 1);
    expect.soft((await world.session()).usedAt).toBe(usedAt);
    expect((await (await RawClient.connect(world)).attach(1, { token: 'kept' })).input).toBe(3);
  });

  test("answers others between a watcher's many requests for history", async ({ world }) => {
    await world.attach();
    const { link, caller } = await RawClient.connect(world, { readOnly: true });
    const answered = [];
    const calls = [];
    link.batch(() => {
      for (const method of [...Array(20).fill(HISTORY), ENCLOSING]) {
        calls.push(caller.call(method, { session: '0' }).then(() => answered.push(method.name)));
      }
    });
    await Promise.all(calls);
    expect([answered.length, answered.at(-1)]).toEqual([21, 'history']);
  });

  test('issues a key to each of two requests that listen at one URL at once', async ({ world }) => {
    await world.attach();
    const { caller } = await RawClient.connect(world);
    const url = `wss://127.0.0.1:${await freePort()}`;
    const replies = await Promise.all([caller.call(LISTEN, { url }), caller.call(LISTEN, { url })]);
    expect(new Set(replies.map(({ key }) => key)).size).toBe(2);
    expect((await world.status()).listeners).toEqual([url]);
  });
});

describe('a client', () => {
  async function attached(world) {
    const daemon = await FakeDaemon.start(world);
    const term = world.term(['mux', '--sock', daemon.socket]);
    const { peer, id } = await daemon.attached({ version: '99.0.0', mood: 'new' });
    await term.expect(PROMPT);
    return { term, peer, id };
  }

  test('skips unknown frames and fields', async ({ world }) => {
    const { term, peer, id } = await attached(world);
    peer.sendFrame(UNKNOWN_TYPE, id, Buffer.from('from the future'));
    peer.link.send('exit', id, { status: 7, flourish: true });
    expect(await term.exited()).toBe(7);
  });

  test.for([0, 256])('does not take a refusal with the status %i for success', async (status, { world }) => {
    const { term, peer, id } = await attached(world);
    peer.link.send('refused', id, { code: 'failed', message: 'no; go away', status });
    expect(await term.exited()).toBe(255);
  });

  test.for([
    ['an oversized frame', encodeHeader(RAW.output, 1, LARGE_OUTPUT_MAX + 1)],
    ['a message of the wrong shape', encodeFrame(MESSAGES.exit.type, 1, pack({ status: 'fine' }))],
  ])('ends on %s with one line, and restores the terminal', async ([, bytes], { world }) => {
    const { term, peer } = await attached(world);
    peer.socket.write(bytes);
    expect(await failureOf(term)).toEqual({
      status: 255,
      said: expect.stringMatching(/mux: the other end sent .*; .*$/),
    });
    expect(term.settings()).toMatch(/ icanon .* echo /s);
  });
});
