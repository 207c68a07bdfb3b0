import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { seeded } from '../../../protocol/testing/seeded';
import { CHUNK_BYTES, FAST_BYTES, FloodBuffer, PAUSE_MS, READ_MAX, WINDOW_MS } from './flood-buffer';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function recording() {
  const chunks = [];
  const buffer = new FloodBuffer((bytes) => chunks.push(Buffer.from(bytes)));
  const add = (length, fill = 0) => buffer.add(Buffer.alloc(length, fill), performance.now());
  return { buffer, chunks, add, lengths: () => chunks.splice(0).map(({ length }) => length) };
}

function flooding() {
  const made = recording();
  made.add(FAST_BYTES);
  made.lengths();
  return made;
}

test('output is passed on at once, until a window has had enough for a fast flood', () => {
  const { buffer, add, lengths } = recording();
  add(FAST_BYTES - 1);
  vi.advanceTimersByTime(WINDOW_MS + 1);
  add(FAST_BYTES - 1);
  expect(buffer.flooding).toBe(false);
  add(1);
  add(2);
  expect([buffer.flooding, lengths()]).toEqual([true, [FAST_BYTES - 1, FAST_BYTES - 1, 1]]);
});

test('a fast flood is passed on in whole chunks', () => {
  const { add, lengths } = flooding();
  add(CHUNK_BYTES / 2);
  add(CHUNK_BYTES / 2 - 1);
  expect(lengths()).toEqual([]);
  add(1);
  expect(lengths()).toEqual([CHUNK_BYTES]);
});

test('a pause passes on the last bytes, and a second one ends the flood', () => {
  const { buffer, add, lengths } = flooding();
  add(5);
  vi.advanceTimersByTime(PAUSE_MS);
  expect([lengths(), buffer.flooding]).toEqual([[5], true]);
  vi.advanceTimersByTime(PAUSE_MS);
  add(1);
  expect([lengths(), buffer.flooding]).toEqual([[1], false]);
});

test('a trickle that never pauses ends the flood after one window', () => {
  const { buffer, add, lengths } = flooding();
  for (let ms = 0; ms <= WINDOW_MS; ms++) {
    add(1);
    vi.advanceTimersByTime(1);
  }
  add(1);
  expect([lengths(), buffer.flooding]).toEqual([[WINDOW_MS + 1, 1], false]);
});

test('every byte is passed on once and in order, though two floods share the buffers', () => {
  const step = fc.tuple(fc.nat(1), fc.integer({ min: 1, max: READ_MAX }), fc.constantFrom(0, 0, 0, 0, 1, PAUSE_MS));
  const property = fc.property(fc.array(step, { minLength: 60, maxLength: 90 }), (steps) => {
    const floods = [recording(), recording()];
    const printed = [[], []];
    for (const [index, [which, length, ms]] of steps.entries()) {
      floods[which].add(length, index);
      printed[which].push(Buffer.alloc(length, index));
      vi.advanceTimersByTime(ms);
    }
    for (const { buffer } of floods) buffer.endFlood();
    return floods.every(({ chunks }, which) => Buffer.concat(chunks).equals(Buffer.concat(printed[which])));
  });
  fc.assert(property, seeded(20));
});
