import { basename, dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../protocol/testing/seeded';
import { COPIES_MAX, NAME_BYTES_MAX, plainName, safeName, underFreeName } from './names';

const pieces = fc.constantFrom(
  '.',
  '..',
  '/',
  '\\',
  '\0',
  '\n',
  '\x1b',
  '\u202e',
  '\ud800',
  ' ',
  "'",
  '.tar.gz',
  'é'.repeat(99),
);
const names = fc
  .array(fc.oneof(pieces, fc.string({ unit: 'binary' })), { maxLength: 6 })
  .map((parts) => parts.join(''));

const takenUpTo = (count) => {
  let tried = 0;
  return async (name) => (tried++ < count ? Promise.reject(Object.assign(new Error(), { code: 'EEXIST' })) : name);
};

test('any name from a sender becomes one printable component that fits, numbered or not', async () => {
  const property = fc.asyncProperty(names, fc.nat(2), async (name, taken) => {
    for (const rename of [safeName, plainName]) {
      const safe = await underFreeName(rename(name), takenUpTo(taken));
      expect([dirname(join('/a/b', safe)), basename(join('/a/b', safe))]).toEqual(['/a/b', safe]);
      expect(safe).not.toMatch(/[\p{Cc}\p{Cs}\u202e]/u);
      expect(Buffer.byteLength(safe)).toBeLessThanOrEqual(NAME_BYTES_MAX);
    }
    expect(plainName(name)).not.toMatch(/[\s'"\\$`*?;&|<>(){}[\]!#~]/);
  });
  await fc.assert(property, seeded(1000));
});

test('an ordinary name stays as it is, and a long one keeps its extension', () => {
  for (const name of ['my report.pdf', '.env', 'naïve 日本.txt', 'x'.repeat(NAME_BYTES_MAX)])
    expect(safeName(name)).toBe(name);
  expect(safeName(`${'x'.repeat(NAME_BYTES_MAX - 3)}.png`)).toBe(`${'x'.repeat(NAME_BYTES_MAX - 4)}.png`);
  expect(plainName("it's $(a) shot.png")).toBe('it_s_a_shot.png');
});

test('a name that is taken gets a number before its extension, up to a limit', async () => {
  expect(await underFreeName('a.tar.gz', takenUpTo(1))).toBe('a-1.tar.gz');
  expect(await underFreeName('.env', takenUpTo(COPIES_MAX))).toBe(`.env-${COPIES_MAX}`);
  await expect(underFreeName('a', takenUpTo(COPIES_MAX + 1))).rejects.toThrow('remove some');
});
