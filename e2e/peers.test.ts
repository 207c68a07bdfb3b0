// A peer that is newer, broken or hostile loses at most its own link.
import { describe, expect } from 'vitest';
import { pack } from '../protocol/codec';
import { encodeFrame } from '../protocol/frame';
import { encodeInputHead } from '../protocol/input';
import { MESSAGES, RAW } from '../protocol/messages';
import { STATUS } from '../protocol/requests';
import { FakeDaemon, failureOf, PROMPT, RawClient } from './rig';
import { test } from './rig/fixture';

const UNKNOWN_TYPE = 0x7e;
const OVERSIZED = Buffer.of(RAW.input, 1, 0, 0, 0, 1, 0, 1, 0);

describe('a daemon', () => {
  test('skips unknown frames, fields and features, and names an unknown request', async ({ world }) => {
    const term = await world.attach();
    const client = await RawClient.connect(world, { version: '99.0.0', features: ['attach', 'teleport'], mood: 'new' });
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

  test.for([
    ['an oversized frame', OVERSIZED],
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
