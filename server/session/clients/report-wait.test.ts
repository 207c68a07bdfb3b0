import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { toBytes, toText } from '../../../protocol/bytes';
import { ReportWait } from './report-wait';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const QUERY = 'a\x1b]11;?\x07';

test.each([
  ['the report', (wait) => wait.end()],
  ['a silent terminal has had its time', () => vi.runAllTimers()],
])('a query, and nothing else, is held until %s', (_, finish) => {
  const released = [];
  const wait = new ReportWait((chunk) => released.push(toText(chunk)));
  expect(wait.hold(toBytes(QUERY))).toBe(false);
  wait.begin();
  expect(wait.hold(toBytes('\x1b[1mtext\x1b]0;title?\x07\x1b[6n'))).toBe(false);
  const reused = toBytes(QUERY);
  expect([wait.hold(reused), wait.holding, released]).toEqual([true, true, []]);
  reused.fill(0);
  finish(wait);
  expect([released, wait.holding, wait.hold(toBytes(QUERY))]).toEqual([[QUERY], false, false]);
});
