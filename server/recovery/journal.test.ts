import { fstatSync, ftruncateSync } from 'node:fs';
import { tmpdir } from 'node:os';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../protocol/testing/seeded';
import { Journal } from './journal';

test('after any changes and new files, the journal descriptor alone gives the last value of each key', () => {
  const key = fc.constantFrom('a', 'b', 'clé');
  const value = fc.oneof(fc.uint8Array({ minLength: 8, maxLength: 8 }), fc.uint8Array({ minLength: 1 }));
  const property = fc.property(fc.array(fc.tuple(key, fc.option(value), fc.boolean())), (changes) => {
    const [journal, expected] = [new Journal(), new Map()];
    journal.renew([tmpdir()]);
    for (const [name, bytes, renew] of changes) {
      if (bytes) expected.set(name, Buffer.from(bytes)) && journal.put(name, bytes);
      else expected.delete(name) && journal.delete(name);
      if (renew) journal.renew([tmpdir()]);
    }
    expect(Journal.read(journal.fd)).toEqual(expected);
    journal.close();
  });
  fc.assert(property, seeded(200));
});

test('the file is unlinked, a torn entry leaves the value before it, and offsets take no more room', () => {
  const journal = new Journal();
  journal.put('offset', Buffer.alloc(8));
  journal.put('state', Buffer.from('the earlier value'));
  journal.renew(['/nonexistent', tmpdir()]);
  const { size, nlink } = fstatSync(journal.fd);
  journal.put('offset', Buffer.alloc(8, 1));
  expect([nlink, fstatSync(journal.fd).size]).toEqual([0, size]);

  journal.put('state', Buffer.from('the later value'));
  ftruncateSync(journal.fd, fstatSync(journal.fd).size - 1);
  expect(String(Journal.read(journal.fd).get('state'))).toBe('the earlier value');
  journal.close();
});

test('the journal asks for a new file once most of its file is outdated', () => {
  const journal = new Journal();
  journal.renew([tmpdir()]);
  let writes = 0;
  while (!journal.needsNewFile && writes < 100) journal.put('state', Buffer.alloc(1 << 20, writes++));
  journal.renew([tmpdir()]);
  expect([writes < 10, journal.needsNewFile]).toEqual([true, false]);
  journal.close();
});
