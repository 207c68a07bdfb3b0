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

test.each([
  "'exec' is not recognized as an internal or external command,",
  '    + CategoryInfo          : ObjectNotFound: (exec:String) [], CommandNotFoundException',
])('a Windows host is told to use WSL, after %j', (line) => {
  expect(endingFailure({ status: 1, stderr: [line] }, { host: { destination: 'box' } }).message).toContain('WSL');
});

test('an error of a program in a profile is not taken for PowerShell', () => {
  const exit = { status: 1, stderr: ['yaml.parser.ParserError: while parsing a block mapping'] };
  expect(endingFailure(exit, { host: { destination: 'box' } }).message).toContain('ended early (yaml.parser');
});
