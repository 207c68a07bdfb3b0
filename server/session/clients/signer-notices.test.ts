import { afterEach, expect, test, vi } from 'vitest';
import { SignerNotices, STEADY_MS } from './signer-notices';

afterEach(() => vi.useRealTimers());

function setUp() {
  vi.useFakeTimers();
  const person = (label) => {
    const heard = [];
    return { label, resume: {}, heard, notify: (text) => heard.push(/again/.test(text) ? 'starts' : 'stops') };
  };
  const [alice, bob] = ['alice', 'bob'].map(person);
  const notices = new SignerNotices();
  notices.update(alice, [alice]);
  return { alice, bob, notices, types: (who) => notices.update(who, [alice, bob]) };
}

test('two people who type in turn for an hour are each told twice, and then how it ended', () => {
  const { alice, bob, types } = setUp();
  for (let turn = 0; turn < 721; turn++) {
    types(turn % 2 ? alice : bob);
    vi.advanceTimersByTime(5000);
  }
  expect([alice.heard, bob.heard]).toEqual([
    ['stops', 'starts'],
    ['stops', 'starts'],
  ]);
  vi.advanceTimersByTime(STEADY_MS);
  expect([alice.heard, bob.heard]).toEqual([
    ['stops', 'starts', 'stops'],
    ['stops', 'starts'],
  ]);
});

test('a redial tells nobody anything', () => {
  const { alice, notices } = setUp();
  notices.update(undefined, []);
  const again = { ...alice };
  notices.update(again, [again]);
  vi.advanceTimersByTime(STEADY_MS);
  expect(alice.heard).toEqual([]);
});
