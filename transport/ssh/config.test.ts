import { homedir } from 'node:os';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sshArguments } from './arguments';
import { configFrom, parseSettings, sshConfig } from './config';

const env = { SSH_AUTH_SOCK: '/usual', OTHER: '/other' };

test.each([
  ['', '/usual'],
  ['identityagent none', undefined],
  ['identityagent SSH_AUTH_SOCK', '/usual'],
  ['identityagent $OTHER', '/other'],
  ['identityagent $UNSET', undefined],
  ['identityagent ${OTHER}/agent', '/other/agent'],
  ['identityagent ~/Group Containers/agent', `${homedir()}/Group Containers/agent`],
  ['identityagent %d/%r@%h:%p-%n-100%%', `${homedir()}/ann@box.example:22-box-100%`],
])('the agent for %j', (line, agent) => {
  const settings = parseSettings(`user ann\nhostname box.example\nport 22\n${line}\n`);
  expect(configFrom('ann@box', settings, env)).toEqual({ hostname: 'box.example', proxied: false, agent });
});

test.each(['/bin/false', '/nonexistent'])('an ssh like %s gives the defaults', async (program) => {
  vi.stubEnv('MUX_SSH', program).stubEnv('SSH_AUTH_SOCK', '/usual');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await sshConfig('ann@box')).toEqual({ hostname: 'box', proxied: false, agent: '/usual' });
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
