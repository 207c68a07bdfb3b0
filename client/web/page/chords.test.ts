import { expect, test, vi } from 'vitest';
import { Chords } from './chords';

test('a chord acts and is not typed, an unknown one is dropped, and the prefix twice types it', () => {
  const pick = vi.fn();
  const chords = new Chords({ pick });
  chords.prefix = 0x01;
  expect([...'a\x012\x01z\x01\x012\x1c'].filter((key) => !chords.take(key)).join('')).toBe('a\x012\x1c');
  expect(pick.mock.calls).toEqual([[1]]);
  expect(chords.prefixLabel).toBe('Ctrl-A');
});
