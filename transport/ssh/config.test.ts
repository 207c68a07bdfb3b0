import { expect, onTestFinished, vi } from 'vitest';
import { test } from '../../e2e/rig/fixture';
import { sshArguments } from './arguments';
import { directHostname, freshReport, parseSettings } from './config';
import { configuredValues } from './config-files';

test.each(['/bin/false', '/nonexistent'])('an ssh like %s gives no settings, and says so', async (program) => {
  vi.stubEnv('MUX_SSH', program);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await freshReport({ destination: 'ann@box' })).toMatchObject({
    settings: new Map(),
    problem: expect.stringContaining('failed'),
  });
  expect(await directHostname({ destination: 'ann@box' })).toBe('box');
});

const argumentsFor = (report) => sshArguments(parseSettings(report), { batch: false, fresh: false }).join(' ');

test("a time-out is added, but not over the user's own, nor where a jump host may ask something", () => {
  expect(argumentsFor('connecttimeout none')).toContain('ConnectTimeout');
  expect(argumentsFor('connecttimeout 90')).not.toContain('ConnectTimeout');
  expect(argumentsFor('proxyjump gate')).not.toContain('ConnectTimeout');
  expect(argumentsFor('proxycommand ssh -W %h:%p gate')).not.toContain('ConnectTimeout');
});

test('an older ssh is given no keyword that it does not know', () => {
  expect(argumentsFor('sessiontype none')).toContain('SessionType=default');
  expect(argumentsFor('user ann')).not.toContain('SessionType');
});

test('configured values are found in every block, past lines and files that cannot be read', async ({ world }) => {
  const lines = [
    '\ufeffHost one "two" # not three',
    '  hostname=one.example',
    '',
    '# Host commented',
    'Match !final host one',
    `  ProxyCommand sh -c 'echo "'`,
    '\tHostName "four.example"',
    'Host one',
  ];
  const files = [
    world.write('config', lines.join('\r\n')),
    world.path('missing'),
    world.home,
    world.write('included', Buffer.from('# Büro\nHost five\n', 'latin1')),
  ];
  expect(await configuredValues(files, ['Host'])).toEqual(['one', 'two', 'five']);
  expect(await configuredValues(files, ['HostName'])).toEqual(['one.example', 'four.example']);
});
