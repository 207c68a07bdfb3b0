import { expect, test } from 'vitest';
import { endToKeep, TYPED_BEFORE_MS } from './ending';

const UNSEEN = {
  status: 1,
  killed: false,
  daemonStopping: false,
  watched: false,
  sinceTypedMs: Infinity,
  login: false,
};

test.for([
  ['a failure that nobody saw', {}, 'exited'],
  ['a success that nobody saw', { status: 0 }, 'exited'],
  ['a failure that was watched', { watched: true }, 'exited'],
  ['a success that was watched', { status: 0, watched: true }, undefined],
  ['a watched shell that exits 0 by itself at its prompt', { status: 0, watched: true, atPrompt: true }, 'exited'],
  ['a kill, even during a stop', { killed: true, daemonStopping: true }, undefined],
  ['`exit 1`, typed', { watched: true, sinceTypedMs: TYPED_BEFORE_MS - 1 }, undefined],
  ['a failure long after the typing', { watched: true, sinceTypedMs: TYPED_BEFORE_MS }, 'exited'],
  ['a failure just after its typist left', { sinceTypedMs: 0 }, 'exited'],
  ['`exit`, sent by a script', { status: 0, sinceTypedMs: 0 }, undefined],
  ['`exit` after a crash of the daemon', { status: null, watched: true, sinceTypedMs: 0 }, undefined],
  ['an out-of-memory kill while someone types', { status: 137, watched: true, sinceTypedMs: 0, login: true }, 'exited'],
  [
    'a shell that is hung up on while someone types',
    { status: 129, watched: true, sinceTypedMs: 0, login: true },
    'lost',
  ],
  ['a stop, whatever the status', { status: 0, watched: true, daemonStopping: true }, 'lost'],
])('%s', ([, seen, reason]) => {
  expect(endToKeep({ ...UNSEEN, ...seen })?.reason).toBe(reason);
});
