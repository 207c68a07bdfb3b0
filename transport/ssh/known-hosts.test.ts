// Against what ssh-keygen itself writes.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { keyFingerprint } from './keys';
import { KnownHosts } from './known-hosts';

const folder = mkdtempSync(join(tmpdir(), 'mux-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

const keygen = (...args) => execFileSync('ssh-keygen', args, { cwd: folder, encoding: 'utf8', stdio: 'pipe' });

function publicKey(file) {
  const [type, base64] = readFileSync(join(folder, file), 'utf8').split(' ');
  return { line: `${type} ${base64}`, blob: Buffer.from(base64, 'base64') };
}

function newKey(name, type = 'ed25519') {
  keygen('-t', type, '-N', '', '-f', name, ...(type === 'rsa' ? ['-b', '1024'] : []));
  return publicKey(`${name}.pub`);
}

const [box, other, authority] = ['box', 'other', 'authority'].map((name) => newKey(name));
const host = (name) => ({ name, principal: name });

test.each([
  [`box ${box.line}`, true],
  [`  jump,BOX\t${box.line} a comment`, true],
  [`b?x* ${box.line}`, true],
  [`*,!box ${box.line}`, false],
  [`# box ${box.line}`, false],
  [`jump ${box.line}\nbox ${other.line}`, false],
  [`box ${other.line} ${box.line}`, false],
  [`@cert-authority box ${box.line}`, false],
  [`box ${box.line}\n@revoked * ${box.line}`, false],
])('whether line %# lists the key for box', (text, listed) => {
  expect(new KnownHosts(text).isKeyOf(host('box'), box.blob)).toBe(listed);
});

test('a hashed line gives a name only among the candidates', () => {
  writeFileSync(join(folder, 'hosts'), `[box]:2222 ${box.line}\n`);
  keygen('-H', '-f', 'hosts');
  const hosts = new KnownHosts(readFileSync(join(folder, 'hosts'), 'utf8'));
  expect(hosts.nameOf(box.blob, ['box', '[box]:2222'])).toBe('[box]:2222');
  expect(hosts.nameOf(box.blob, ['box'])).toBeUndefined();
  expect(hosts.nameOf(other.blob, ['[box]:2222'])).toBeUndefined();
});

test.each(['ed25519', 'ecdsa', 'rsa'])("a certificate for an %s key is its principal's alone", (type) => {
  newKey(type, type);
  keygen('-s', 'authority', '-h', '-I', 'id', '-n', 'box,alias', `${type}.pub`);
  const { blob } = publicKey(`${type}-cert.pub`);
  const trusting = (key) => new KnownHosts(`@cert-authority * ${key.line}`);
  expect(trusting(authority).isKeyOf(host('box'), blob)).toBe(true);
  expect(trusting(authority).isKeyOf(host('jump'), blob)).toBe(false);
  expect(trusting(other).isKeyOf(host('box'), blob)).toBe(false);
  expect(keygen('-l', '-f', `${type}-cert.pub`)).toContain(keyFingerprint(blob));
});
