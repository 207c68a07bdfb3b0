import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { toText } from '../../../protocol/bytes';
import { CURSOR_QUERIES_MAX, STALE_MS, TerminalProbe } from '../screen/terminal-probe';
import { Keyboard } from './keyboard';

beforeEach(() => vi.useFakeTimers());
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

/** A keyboard and its probe, on a fake terminal. */
function started(context = {}) {
  const on = vi.spyOn(process.stdin, 'on').mockReturnThis();
  vi.stubEnv('TERM', 'xterm');
  const [events, queries, reports] = [[], [], []];
  const probe = new TerminalProbe({
    write: (text) => queries.push(text),
    size: () => ({ cols: 80, rows: 24 }),
    deviceCell: async () => undefined,
    canAsk: () => true,
    changedColours: () => [],
    isReplying: () => false,
    report: (report) => reports.push(report),
    ...context,
  });
  new Keyboard(probe, (more) => events.push(...more)).start();
  const [, read] = on.mock.lastCall;
  const send = (text, pauseMs = 100) => {
    read(Buffer.from(text));
    vi.advanceTimersByTime(pauseMs);
  };
  return { probe, queries, reports, send, input: () => events.map(({ bytes }) => toText(bytes)).join('') };
}

/** The input that is passed on when each read is followed by a pause. */
function typed(reads, pauseMs) {
  const { send, input } = started();
  for (const text of reads) send(text, pauseMs);
  return input();
}

const theme = (level) => `\x1b]11;rgb:${level}/${level}/${level}\x07\x1b[6;16;8t\x1b[?62c`;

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

test('a reply to the scheme query causes no further query, and a report of a new scheme has the colours queried again', () => {
  const { send, queries, reports, input } = started();
  send(`\x1b[?997;1n${theme('00')}`, STALE_MS);
  send('\x1b[Ia');
  expect(queries).toHaveLength(1);
  send('\x1b[?997;2n');
  expect(reports).toHaveLength(1);
  send(theme('ff'));
  expect(reports).toMatchObject([{ scheme: 'dark' }, { scheme: 'light', background: 'rgb:ff/ff/ff' }]);
  expect([queries.length, input()]).toEqual([2, '\x1b[Ia']);
});

test('a terminal without scheme reports is queried again on focus, and at a later keystroke; only changes are passed on', () => {
  const { send, queries, reports } = started();
  send(theme('00'));
  send('a', STALE_MS);
  expect(queries).toHaveLength(1);
  for (const [sign, level] of [
    ['b', '00'],
    ['\x1b[I', 'ff'],
  ]) {
    send(sign);
    send(theme(level));
  }
  expect([queries.length, reports.length]).toEqual([3, 2]);
});

test("a query waits for a gap in the output, and leaves out a program's colours", () => {
  let between = false;
  const changed = [];
  const { send, probe, queries, reports } = started({ canAsk: () => between, changedColours: () => changed });
  send(theme('00'));
  changed.push('11');
  probe.refresh();
  vi.advanceTimersByTime(1000);
  expect(queries).toHaveLength(1);
  between = true;
  vi.advanceTimersByTime(100);
  expect(queries.map((text) => text.includes(']11;?'))).toEqual([true, false]);
  send('\x1b[6;20;10t\x1b[?62c');
  expect(reports[1]).toMatchObject({ background: 'rgb:00/00/00', cell: { width: 10, height: 20 } });
});

test('a report of the cursor is not typed while one is due, and is F3 otherwise', async () => {
  const { send, probe, input } = started();
  send(theme('00'));
  const row = probe.cursorRow();
  send('a\x1b[1;5Rb\x1b[1;2R');
  expect([await row, input()]).toEqual([0, 'ab\x1b[1;2R']);
});

test('a terminal that leaves too many queries of its cursor unanswered is not asked again', () => {
  const { send, probe } = started();
  expect(probe.reportsCursor).toBe(false);
  send(theme('00'));
  for (let asked = 0; asked < CURSOR_QUERIES_MAX; asked++) {
    expect(probe.reportsCursor).toBe(true);
    void probe.cursorRow();
  }
  expect(probe.reportsCursor).toBe(false);
});
