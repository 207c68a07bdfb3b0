import { expect, test } from 'vitest';
import { isExpectedBy, judgeEnding, TYPED_BEFORE_MS } from './ending-rules';

const UNTOUCHED = { status: 1, daemonStopping: false, sinceTypedMs: Infinity, login: false };

test.for([
  ['a failure', {}, 'exited never'],
  ['a success', { status: 0 }, 'exited ifSeen'],
  ['a shell that exits 0 by itself at its prompt', { status: 0, atPrompt: true }, 'exited never'],
  ['a kill, even during a stop', { killed: {}, daemonStopping: true }, 'lost always'],
  ['`exit 1`, typed', { sinceTypedMs: TYPED_BEFORE_MS - 1 }, 'exited ifSeen'],
  ['a failure long after the typing', { sinceTypedMs: TYPED_BEFORE_MS }, 'exited never'],
  ['`exit`, typed', { status: 0, sinceTypedMs: 0 }, 'exited always'],
  ['an unknown status just after typing', { status: null, sinceTypedMs: 0 }, 'exited never'],
  ['an ssh whose connection drops while someone types', { status: 255, sinceTypedMs: 0 }, 'exited never'],
  ['an out-of-memory kill while someone types', { status: 137, sinceTypedMs: 0, login: true }, 'exited never'],
  ['a shell that is hung up on while someone types', { status: 129, sinceTypedMs: 0, login: true }, 'lost never'],
  ['a stop, whatever the status', { status: 0, daemonStopping: true }, 'lost never'],
])('%s', ([, seen, expected]) => {
  const { end, erase } = judgeEnding({ ...UNTOUCHED, ...seen });
  expect(`${end.reason} ${erase}`).toBe(expected);
});

test.for([
  ['its own `exit`', 'typed', 0, true],
  ["another client's `exit`", 'typed', Infinity, false],
  ['a crash of the program', 'other', 0, false],
  ['its own kill', { client: 'me' }, 0, true],
  ['a kill that was typed in the session', { client: 'mux kill', fromInside: true }, 0, true],
  ["a script's kill while nobody types", { client: 'muxa' }, Infinity, true],
  ["a script's kill while it types", { client: 'muxa' }, 0, false],
])('whether a client expects %s', ([, cause, sinceTypedMs, expected]) => {
  expect(isExpectedBy(cause, { client: 'me', sinceTypedMs })).toBe(expected);
});
