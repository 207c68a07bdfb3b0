import { expect, test } from 'vitest';
import { Failure } from '../../protocol/failure';
import { parseTarget } from '../../protocol/target';
import { adviceFromHere } from './advice';

test.for([
  ['local', {}, 'see `muxd log`', 'see `muxd log`'],
  ['me@box', {}, 'see `muxd log`', 'see `muxd log --host me@box`'],
  [
    'box',
    { sock: 'my work', muxd: '/opt/muxd' },
    '`muxd stop`',
    "`muxd stop --sock 'my work' --muxd /opt/muxd --host box`",
  ],
  ['box', {}, '`mux ls` lists, `mux` starts', '`mux ls box` lists, `mux box` starts'],
  ['box', {}, 'use `muxa wait --idle`', 'use `muxa wait --idle --host box`'],
  ['box', {}, 'run `mux install box`', 'run `mux install box`'],
  ['wss://box:7000', {}, 'see `muxd log`', 'see `muxd log` on its machine'],
])('for %s %j, "%s"', ([target, more, advice, expected]) => {
  const destination = { target: parseTarget(target), ...more };
  expect(adviceFromHere(new Failure('failed', 'it failed', advice), destination).message).toBe(
    `it failed; ${expected}`,
  );
});
