import { expect, test } from 'vitest';
import { Failure, SEE_LOG } from '../../protocol/failure';
import { failureOf, problemOf } from '../../protocol/link/problem';
import { parseTarget } from '../../protocol/target';
import { adviceFromHere } from './advice';

test.for([
  ['local', {}, SEE_LOG, 'see `muxd log`'],
  ['me@box', {}, SEE_LOG, 'see `muxd log --host me@box`'],
  [
    'box',
    { sock: 'my work', muxd: '/opt/muxd' },
    [['muxd', 'stop']],
    "`muxd stop --sock 'my work' --muxd /opt/muxd --host box`",
  ],
  ['box', {}, [['mux', 'ls'], ' lists, ', ['mux'], ' starts'], '`mux ls box` lists, `mux box` starts'],
  ['box', {}, ['use ', ['muxa', 'wait', '--idle']], 'use `muxa wait --idle --host box`'],
  ['box', {}, 'text that only mentions `muxd log`', 'text that only mentions `muxd log`'],
  ['wss://box:7000', {}, SEE_LOG, 'see `muxd log` on its machine'],
])('for %s %j, %j', ([target, more, advice, expected]) => {
  const destination = { target: parseTarget(target), ...more };
  expect(adviceFromHere(failureOf(problemOf(new Failure('failed', 'it failed', advice))), destination).message).toBe(
    `it failed; ${expected}`,
  );
});
