import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../protocol/testing/seeded';
import { sshString } from '../../../transport/ssh/keys';
import { hostKeyOf } from './session-bind';
import { parseSignRequest } from './sign-request';

const string = (content) => sshString(Buffer.from(content));
const request = (data) => sshString(Buffer.of(13), string('key'), string(data), Buffer.alloc(4));

function login(user, hostKey) {
  const method = hostKey ? 'publickey-hostbound-v00@openssh.com' : 'publickey';
  const head = [string('session id'), Buffer.of(50), string(user), string('ssh-connection'), string(method)];
  return Buffer.concat([
    ...head,
    Buffer.of(1),
    string('algorithm'),
    string('key'),
    ...(hostKey ? [string(hostKey)] : []),
  ]);
}

const signature = (namespace) =>
  Buffer.concat([Buffer.from('SSHSIG'), ...[namespace, '', 'sha512', 'hash'].map(string)]);

const wellFormed = fc.oneof(
  fc.string().map((namespace) => [signature(namespace), { kind: 'signature', namespace }]),
  fc
    .tuple(fc.string(), fc.constantFrom('host key', undefined))
    .map(([user, hostKey]) => [
      login(user, hostKey),
      { kind: 'login', user, hostKey: hostKey && Buffer.from(hostKey) },
    ]),
);

test('a well-formed request is read, and with any byte missing or added it is "other"', () => {
  const property = fc.property(wellFormed, fc.nat(), ([data, purpose], at) => {
    expect(parseSignRequest(request(data))).toEqual({ key: Buffer.from('key'), purpose });
    for (const spoilt of [data.subarray(0, at % data.length), Buffer.concat([data, Buffer.of(at)])]) {
      expect(parseSignRequest(request(spoilt)).purpose).toEqual({ kind: 'other' });
    }
  });
  fc.assert(property, seeded(300));
});

test('whatever is changed in a request, nothing throws, and all that is reported is in its bytes', () => {
  const changes = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 4 });
  const property = fc.property(wellFormed, changes, fc.nat(200), ([data], edits, length) => {
    const message = request(data);
    for (const [at, byte] of edits) message[at % message.length] = byte;
    for (const bytes of [message, message.subarray(0, length)]) {
      const { user = '', namespace = '', hostKey = '' } = parseSignRequest(bytes).purpose;
      for (const fact of [user, namespace]) expect(bytes.includes(fact) || fact.includes('\ufffd')).toBe(true);
      expect(bytes.includes(hostKey)).toBe(true);
      expect(hostKeyOf(bytes)).toBeUndefined();
    }
  });
  fc.assert(property, seeded(2000));
});

test('a long user name is cut', () => {
  expect(parseSignRequest(request(login('x'.repeat(100_000)))).purpose.user).toHaveLength(256);
});
