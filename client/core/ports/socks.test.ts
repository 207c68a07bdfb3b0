import fc from 'fast-check';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { Endpoint } from '../../../protocol/endpoint';
import { seeded } from '../../../protocol/testing/seeded';
import { HANDSHAKE_MAX, SocksHandshake } from './socks';
import { isPermitted } from './socks-server';

const text = (name) => [...Buffer.from(name)];
const GREETING = [5, 2, 2, 0];
const GRANTED = { 4: [0, 90, 0, 0, 0, 0, 0, 0], 5: [5, 0, 5, 0, 0, 1, 0, 0, 0, 0, 0, 0] };

/** Feeds the bytes in pieces of these sizes, and then the remainder. `rest` has all that was not the handshake's. */
function run(bytes, sizes = []) {
  const handshake = new SocksHandshake();
  const reply = [];
  for (let at = 0, n = 0; ; n++) {
    const end = at + (sizes[n] ?? bytes.length);
    const step = handshake.feed(Uint8Array.from(bytes.slice(at, end)));
    reply.push(...step.reply);
    at = end;
    if (step.kind === 'connect')
      return { kind: step.kind, reply, to: step.to, rest: [...step.rest, ...bytes.slice(at)] };
    if (step.kind === 'refused' || at >= bytes.length) return { kind: step.kind, reply };
  }
}

const byte = fc.nat(255);
const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { maxLength: 40 });
const name = fc.stringMatching(/^[a-z0-9.-]{1,40}$/);
const address = fc.tuple(fc.integer({ min: 1, max: 255 }), byte, byte, byte);
const request = fc.integer({ min: 1, max: 65535 }).chain((port) => {
  const number = [port >> 8, port & 255];
  const five = (host, ...middle) => ({ to: { host, port }, bytes: [...GREETING, 5, 1, 0, ...middle, ...number] });
  return fc.oneof(
    address.map((four) => ({
      to: { host: four.join('.'), port },
      bytes: [4, 1, ...number, ...four, ...text('me'), 0],
    })),
    name.map((host) => ({ to: { host, port }, bytes: [4, 1, ...number, 0, 0, 0, 1, 0, ...text(host), 0] })),
    address.map((four) => five(four.join('.'), 1, ...four)),
    name.map((host) => five(host, 3, host.length, ...text(host))),
    fc.constant(five('fe80:0:0:0:0:0:0:1', 4, 0xfe, 0x80, ...Array(13).fill(0), 1)),
  );
});

test('a request is read however it is cut, and the data behind it is kept', () => {
  const property = fc.property(request, fc.array(byte), sizes, ({ to, bytes }, rest, cuts) => {
    expect(run([...bytes, ...rest], cuts)).toEqual({ kind: 'connect', reply: GRANTED[bytes[0]], to, rest });
  });
  fc.assert(property, seeded(2000));
});

test('a damaged request never throws, means the same however it is cut, and dials only a clean name', () => {
  const kinds = new Set();
  const property = fc.property(
    request,
    fc.array(fc.tuple(fc.nat(24), byte), { maxLength: 3 }),
    sizes,
    ({ bytes }, changes, cuts) => {
      const damaged = [...bytes];
      for (const [at, value] of changes) damaged[at % bytes.length] = value;
      const outcome = run(damaged);
      kinds.add(outcome.kind);
      expect(run(damaged, cuts)).toEqual(outcome);
      if (outcome.to) expect(v.parse(Endpoint, outcome.to).host).toMatch(/^[!-~]+$/);
    },
  );
  fc.assert(property, seeded(5000));
  expect(kinds.size).toBe(3);
});

test.each([
  ['HTTP', text('GET / HTTP/1.1'), []],
  ['only a password', [5, 1, 2], [5, 0xff]],
  ['BIND', [4, 2, 0, 80, 1, 1, 1, 1, 0], [0, 91]],
  ['UDP', [...GREETING, 5, 3, 0, 1, 1, 1, 1, 1, 0, 80], [5, 0, 5, 7]],
])('refuses %s', (_, bytes, begins) => {
  const { kind, reply } = run(bytes);
  expect([kind, reply.slice(0, begins.length)]).toEqual(['refused', begins]);
});

test('a handshake that never ends is refused at the limit', () => {
  const endless = (length) => run([4, ...Array(length - 1).fill(1)]).kind;
  expect([endless(HANDSHAKE_MAX - 1), endless(HANDSHAKE_MAX)]).toEqual(['more', 'refused']);
});

test('PermitRemoteOpen is read as ssh reads it', () => {
  const permits = (word) => isPermitted([word], { host: '::1', port: 80 });
  expect(['any', '[::1]:80', '*:80', '[::1]:*'].map(permits)).toEqual([true, true, true, true]);
  expect(['none', '[::1]:81', 'db:*'].map(permits)).toEqual([false, false, false]);
});
