import { readdirSync, statSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../e2e/rig/fixture';
import { decodeText, readText, writePrivate } from './files';

const SAVED = '\ufeffé: 1\r\nb\rc\n';

test.each([
  ['UTF-8', Buffer.from(SAVED)],
  ['UTF-16LE', Buffer.from(SAVED, 'utf16le')],
  ['UTF-16BE', Buffer.from(SAVED, 'utf16le').swap16()],
])('%s with a mark and mixed line endings reads like a clean file', (_, bytes) => {
  expect(decodeText(bytes)).toBe('é: 1\nb\nc\n');
});

test('a missing file is no error, and an unreadable one is', ({ world }) => {
  expect(readText(world.path('missing'))).toBeUndefined();
  expect(() => readText(world.home)).toThrow('EISDIR');
});

test('a private file replaces an open one, and a failure leaves no draft', ({ world }) => {
  const path = world.write('state/keys', 'old', 0o644);
  writePrivate(path, 'new');
  expect([readText(path), statSync(path).mode & 0o777]).toEqual(['new', 0o600]);
  expect(() => writePrivate(`${world.home}/state`, 'a folder is in the way')).toThrow();
  expect(readdirSync(world.home).sort()).toEqual(['.profile', 'state']);
});
