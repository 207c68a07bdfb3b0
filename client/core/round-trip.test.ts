import { expect, test } from 'vitest';
import { linkPair } from '../../protocol/testing/pipes';
import { reportRoundTrips } from './round-trip';

test.for([
  ['a fast link whose first answer is late is never reported as slow', [90, 1, 1], [1, 1]],
  ['a second late answer is corrected at once', [90, 40, 1], [40, 1]],
  ['a slow link is reported as slow', [200, 200, 200], [200, 200]],
])('%s', ([, delays, expected]) => {
  let time = 0;
  const { a: client, aPipe, bPipe } = linkPair({ now: () => time });
  const reported = [];
  reportRoundTrips(client, (ms) => reported.push(ms));
  client.ping();
  for (const ms of delays) {
    time += ms;
    aPipe.deliver();
    bPipe.deliver();
  }
  expect([reported, aPipe.frames()]).toEqual([expected, []]);
});
