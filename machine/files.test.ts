import { readdirSync, statSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../e2e/rig/fixture';
import { usageFailure } from '../protocol/failure';
import { readText, readUserFile, writePrivate } from './files';

const SAVED = '\ufeffa: 1\r\n\r\nb\ré\ufffd\n';

test('a byte order mark and mixed line endings read like a clean file', ({ world }) => {
  const path = world.write('file', SAVED);
  expect([readText(path), readUserFile(path, usageFailure)]).toEqual(Array(2).fill('a: 1\n\nb\né\ufffd\n'));
});

test.for([
  ['Latin-1', Buffer.from('a: 1\r\n\r\né\n', 'latin1'), 3],
  ['UTF-16', Buffer.from(SAVED, 'utf16le'), 1],
])("a user's file in %s is refused, with the line and the fix", ([, bytes, line], { world }) => {
  const path = world.write('file', bytes);
  expect(() => readUserFile(path, usageFailure)).toThrow(
    `${path}:${line}: this line is not UTF-8; save the file as UTF-8`,
  );
});

test('a log that ends in the middle of a character still opens', ({ world }) => {
  expect(readText(world.write('log', Buffer.from('one\né').subarray(0, -1)))).toBe('one\n\ufffd');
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
