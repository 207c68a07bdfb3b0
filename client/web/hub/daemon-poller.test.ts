import { expect, test } from 'vitest';
import { LOCAL, parseTarget } from '../../../protocol/target';
import { DaemonPoller } from './daemon-poller';

function looksInAnHour(target, code) {
  const poller = new DaemonPoller(target);
  let looks = 0;
  for (let now = 0; now < 3_600_000; now += 1000) {
    if (!poller.isDue(now)) continue;
    looks++;
    poller.missed(code, now);
  }
  return looks;
}

test('this machine is looked at every time, a far host seldom, and one that refuses the login once', () => {
  expect(looksInAnHour(LOCAL, 'no_daemon')).toBe(3600);
  expect(looksInAnHour(parseTarget('box'), 'no_daemon')).toBe(11);
  expect(looksInAnHour(parseTarget('box'), 'denied')).toBe(1);
});
