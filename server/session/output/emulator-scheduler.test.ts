import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createModel } from '../../../terminal/testing/models';
import { EmulatorScheduler } from './emulator-scheduler';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('a session that stops wanting a screen is not emulated until it wants one again', () => {
  const scheduler = new EmulatorScheduler((action) => action());
  const model = createModel({ cols: 20, rows: 5 });
  const session = { model, access: { wanted: false }, painted: true, wantsScreen: true, emulatorAdvanced() {} };
  const backlogAfterTurn = (wantsScreen) => {
    session.wantsScreen = true;
    scheduler.markUsed(session);
    session.wantsScreen = wantsScreen;
    vi.advanceTimersByTime(1);
    return model.backlog.length;
  };
  model.print('text');
  expect([backlogAfterTurn(false), backlogAfterTurn(true)]).toEqual([4, 0]);
});

test('a slice is shorter while someone types in another session', () => {
  let now = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => (now += 0.01));
  const firstSlice = (besideTyping) => {
    const model = createModel({ cols: 20, rows: 5 });
    model.print('\x1b[Hredrawn'.repeat(5000));
    const before = model.backlog.length;
    const scheduler = new EmulatorScheduler((action) => action());
    const emulatorAdvanced = () => (session.frozen = true);
    const session = { model, access: { wanted: true }, besideTyping, emulatorAdvanced };
    scheduler.markUsed(session);
    vi.advanceTimersByTime(1);
    return before - model.backlog.length;
  };
  const [short, usual] = [firstSlice(true), firstSlice(false)];
  expect(short).toBeGreaterThan(0);
  expect(short).toBeLessThan(usual / 2);
});
