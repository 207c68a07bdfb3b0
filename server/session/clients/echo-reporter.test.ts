import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ECHO_MS } from '../../../protocol/echo';
import { AWAITED_MAX, EchoReporter, PROMPT_RECHECKS_MAX } from './echo-reporter';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function setUp() {
  const session = { now: 'editor', atNewPrompt: false, reader: () => session.now };
  const sent = [];
  return { session, sent, reporter: new EchoReporter(session, (report) => sent.push(report)) };
}

test('each key is reported when it has had time to echo', () => {
  const { sent, reporter } = setUp();
  reporter.typed(1);
  vi.advanceTimersByTime(ECHO_MS - 1);
  reporter.typed(2);
  expect(sent).toEqual([]);
  vi.advanceTimersByTime(1);
  expect(sent).toEqual([{ input: 1, reader: 'editor' }]);
  vi.advanceTimersByTime(ECHO_MS);
  expect(sent).toHaveLength(2);
});

test.for([
  ['none', 'plain', 'none'],
  ['plain', 'none', 'none'],
  ['editor', 'plain', 'plain'],
  ['none', 'prompt', 'prompt'],
])('a key that met %s, which was then %s, is reported with %s', ([before, after, reader]) => {
  const { session, sent, reporter } = setUp();
  session.now = before;
  reporter.typed(1);
  session.now = after;
  vi.runAllTimers();
  expect(sent).toEqual([{ input: 1, reader }]);
});

test.for([
  ['by the last check is reported', PROMPT_RECHECKS_MAX, 'prompt'],
  ['only after the last check is not', PROMPT_RECHECKS_MAX + 1, 'none'],
])('a new prompt whose shell waits for a key %s', ([, busyChecks, reader]) => {
  const { session, sent, reporter } = setUp();
  Object.assign(session, { now: 'none', atNewPrompt: true });
  reporter.checkPrompt(7);
  vi.advanceTimersByTime(busyChecks * ECHO_MS);
  session.now = 'prompt';
  vi.runAllTimers();
  expect(sent.at(-1)).toEqual({ input: 7, reader });
});

test('keys past the limit share the last report', () => {
  const { sent, reporter } = setUp();
  for (let input = 1; input <= AWAITED_MAX + 5; input++) reporter.typed(input);
  vi.runAllTimers();
  expect(sent.map(({ input }) => input).slice(-2)).toEqual([AWAITED_MAX - 1, AWAITED_MAX + 5]);
});
