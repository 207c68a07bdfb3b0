import { expect, test } from 'vitest';
import { Failure } from '../../protocol/failure';
import { linkProblemOf } from '../core/describe';
import { Notices } from './notices';

function withNotice() {
  const notices = new Notices();
  notices.begin(0);
  notices.add('hello', 0);
  return notices;
}

test('a notice shows after a moment, for five seconds, and then needs no timer', () => {
  const notices = withNotice();
  notices.add('hello', 100);
  expect([0, 150, 5149, 5150].map((now) => notices.showing(now))).toEqual([[], ['hello'], ['hello'], []]);
  expect([0, 150, 5150].map((now) => notices.nextChange(now))).toEqual([150, 5150, Infinity]);
});

test('a key dismisses it only once it could have been read', () => {
  const notices = withNotice();
  expect([notices.dismiss(1000), notices.unread(1000)]).toEqual([false, ['hello']]);
  expect([notices.unread(1200), notices.dismiss(1200), notices.showing(1200)]).toEqual([[], true, []]);
});

test('a notice from before the terminal is taken does not expire during a slow login', () => {
  const notices = new Notices();
  notices.add('early', 0);
  expect(notices.unread(60_000)).toEqual(['early']);
  notices.begin(60_000);
  expect(notices.showing(61_000)).toEqual(['early']);
});

test('a short gap in a link goes unmentioned, and so does a longer one for an upgrade', () => {
  const state = { kind: 'reconnecting', since: 0, reason: new Failure('lost', 'lost'), expected: false };
  expect(linkProblemOf(state, 400)).toBeUndefined();
  expect(linkProblemOf(state, 3000)).toEqual({ summary: 'reconnecting 3s' });
  expect(linkProblemOf({ ...state, expected: true }, 3000)).toBeUndefined();
  expect(linkProblemOf({ ...state, reason: new Failure('denied', 'no entry') }, 600_000)).toEqual({
    summary: 'reconnecting 10m',
    reason: 'no entry; press a key to try again',
  });
});
