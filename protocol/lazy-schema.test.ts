import * as v from 'valibot';
import { expect, test, vi } from 'vitest';
import { lazyObject } from './lazy-schema';

test('a lazy schema is built once, at its first value, and then checks as any other', () => {
  const entries = vi.fn(() => ({ size: v.optional(v.number(), 1) }));
  const schema = lazyObject(entries);
  expect(entries).not.toHaveBeenCalled();
  expect([v.parse(schema, {}), v.is(schema, { size: 'large' })]).toEqual([{ size: 1 }, false]);
  expect(entries).toHaveBeenCalledOnce();
});
