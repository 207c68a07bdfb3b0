import { expect, test } from 'vitest';
import { endingFailure } from './failures';

const WARNING = [
  '** WARNING: connection is not using a post-quantum key exchange algorithm.',
  '** The server may need to be upgraded. See https://openssh.com/pq.html',
];

test.each([
  [255, [], 'ssh ended'],
  [1, [], 'status 1'],
  [255, ['Connection reset by peer'], 'Connection reset by peer'],
])("OpenSSH 10's warning is never the cause, at status %i after %j", (status, before, cause) => {
  const { message } = endingFailure({ status, stderr: [...before, ...WARNING] }, { host: { destination: 'box' } });
  expect(message).toContain(`(${cause})`);
});
