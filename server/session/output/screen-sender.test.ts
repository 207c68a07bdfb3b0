// Synchronized output: a screen is never sent, nor a snapshot shown, with half of a frame.
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { toText } from '../../../protocol/bytes';
import { applyScreenUpdate } from '../../../protocol/screen';
import { FRAME_HOLD_MS } from '../../../terminal/limits';
import { UNPAINTED } from '../../../terminal/paint/frame';
import { TerminalWriter } from '../../../terminal/paint/writer';
import { createModel, snapshotOf } from '../../../terminal/testing/models';
import { ScreenSender } from './screen-sender';

const [BEGIN, END] = ['\x1b[?2026h', '\x1b[?2026l'];
const SIZE = { cols: 20, rows: 5 };
const draw = (text) => `\x1b[H\x1b[K${text}`;

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => void vi.useRealTimers());

/** `print` and `wait` return the top row of the screen that a client then has. */
function painted(model = createModel(SIZE)) {
  const client = { model, screen: undefined };
  const send = () => {
    const update = sender.next(model, { serial: 1, ...SIZE }, { now: performance.now(), last: false });
    if (update) client.screen = applyScreenUpdate(client.screen, update);
  };
  const sender = new ScreenSender(send);
  const wait = (ms) => {
    sender.invalidate();
    send();
    vi.advanceTimersByTime(ms);
    return client.screen?.lines[0].trimEnd();
  };
  const print = (text) => {
    model.print(text);
    model.catchUp();
    return wait(50);
  };
  return Object.assign(client, { print, wait });
}

test('a frame is shown when it ends, and the cursor stays as it was meanwhile', () => {
  const client = painted();
  expect(client.print(`old${BEGIN}\x1b[?25l${draw('half')}\x1b[6n`)).toBe('old');
  expect(client.screen.cursor).toMatchObject({ x: 3, visible: true });
  expect(client.print(draw('new') + END)).toBe('new');
});

test("a frame may be marked as in kitty's terminfo entry", () => {
  const { print } = painted();
  print('old\x1bP=1s\x1b\\');
  expect([print(draw('half')), print(draw('new')), print('\x1bP=2s\x1b\\')]).toEqual(['old', 'old', 'new']);
});

test('a program that begins each frame as it ends the last is shown every finished one', () => {
  const { print } = painted();
  for (const text of ['1', '2', '3']) expect(print(draw(text) + END + BEGIN + draw('half'))).toBe(text);
});

test('a frame that does not end is shown after a time limit, and a reset ends one', () => {
  const { print, wait } = painted();
  print(`old${BEGIN}${draw('half')}`);
  expect([wait(FRAME_HOLD_MS - 51), wait(1), print('!')]).toEqual(['old', 'half', 'half!']);
  expect(print(`${END}${BEGIN}\x1bcreset`)).toBe('reset');
});

test('an emulator that lags behind many frames shows none of them in part', () => {
  const { model, wait } = painted();
  const frame = (n) => `${BEGIN}${draw('half')}${'\x1b[3H\n'.repeat(5)}${draw(n)}${END}`;
  model.print(Array.from({ length: 20 }, (_, n) => frame(n)).join(''));
  const seen = new Set();
  while (!model.backlog.empty) {
    model.backlog.work(0);
    seen.add(wait(10));
  }
  expect([seen.has('half'), seen.size > 5, wait(50)]).toEqual([false, true, '19']);
});

test('after a resize in a frame, the screen waits for its end', () => {
  const { model, print, wait } = painted();
  print(`old${BEGIN}${draw('half')}`);
  model.resize({ cols: 30, rows: 5 });
  expect([wait(50), print(draw('new') + END)]).toEqual(['old', 'new']);
});

test("a snapshot in a frame leaves the terminal waiting for the frame's end, within the time limit", () => {
  const model = createModel(SIZE);
  model.print(`${BEGIN}half`);
  const written = (write) => {
    let all = '';
    const writer = new TerminalWriter((output) => (all += typeof output === 'string' ? output : toText(output)));
    writer.snapshot(snapshotOf(model), SIZE);
    write?.(writer);
    return all;
  };
  expect(written()).not.toContain(END);
  const painting = written((writer) => writer.paint({ ...UNPAINTED, size: SIZE, title: 'painted' }));
  expect(painting.indexOf(END)).toBe(painting.length - END.length);
  vi.advanceTimersByTime(FRAME_HOLD_MS);
  expect(written().endsWith(END)).toBe(true);
});
