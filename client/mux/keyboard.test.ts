import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { toText } from '../../protocol/bytes';
import { Keyboard } from './keyboard';

beforeEach(() => vi.useFakeTimers());
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

/** What is passed on as input, of reads that each have a pause behind them. */
function typed(reads, pauseMs) {
  const on = vi.spyOn(process.stdin, 'on').mockReturnThis();
  const events = [];
  new Keyboard({ input: (more) => events.push(...more), report() {} }).start(() => {});
  const [, read] = on.mock.lastCall;
  for (const text of reads) {
    read(Buffer.from(text));
    vi.advanceTimersByTime(pauseMs);
  }
  return events.map(({ bytes }) => toText(bytes)).join('');
}

test('replies are not typed, wherever a slow link cuts them after their first byte', () => {
  const replies = '\x1b]11;rgb:00/00/00\x1b\\\x1b[6;20;10t\x1bP>|foot\x1b\\\x1b[?62;4c';
  for (let cut = 2; cut < replies.length; cut++) {
    expect(typed([replies.slice(0, cut), `${replies.slice(cut)}a`], 200), `cut at ${cut}`).toBe('a');
  }
});

test('Escape is not held up, and Alt-[ only while replies are due', () => {
  expect(typed(['\x1b'], 30)).toBe('\x1b');
  expect(typed(['\x1b[?62c\x1b'], 30)).toBe('\x1b');
  expect(typed(['\x1b[?62c', '\x1b'], 0)).toBe('\x1b');
  expect(typed(['\x1b[?62c', '\x1b['], 30)).toBe('\x1b[');
  expect(typed(['\x1b['], 600)).toBe('\x1b[');
});
