import { expect, test } from 'vitest';
import { Failure } from '../../../protocol/failure';
import { redialDelay } from './backoff';

const delay = (code, attempt) => redialDelay(new Failure(code, ''), attempt);

test('a lost link is dialled at once, and then less and less often, down to a steady pace', () => {
  const delays = [0, 1, 2, 3, 20, 5000].map((attempt) => delay('lost', attempt));
  expect(delays[0]).toBe(0);
  expect(delays.slice(1, 5)).toEqual([...new Set(delays.slice(1, 5))].sort((a, b) => a - b));
  expect(delays[5]).toBe(delays[4]);
});

test('a blocked direct link is tried again, and far less often than a lost one', () => {
  expect(delay('no_direct', 0)).toBeGreaterThan(10 * delay('lost', 5000));
  expect(delay('no_direct', 0)).toBeLessThan(Infinity);
});

test('a refused login waits for the user, and a wrong key or a dead daemon is final', () => {
  expect(delay('denied', 0)).toBe(Infinity);
  expect(['bad_key', 'certificate', 'no_daemon', 'stopped'].map((code) => delay(code, 0))).toEqual(
    Array(4).fill(undefined),
  );
});
