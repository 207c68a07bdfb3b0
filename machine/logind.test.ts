import { expect, test } from 'vitest';
import { logoutProblem } from './logind';

const IN_LOGIN = {
  config: '',
  cgroup: '0::/user.slice/user-1000.slice/session-4.scope\n',
  user: 'me',
  lingering: false,
  anchored: false,
};
const IN_UNIT = '0::/user.slice/user-1000.slice/user@1000.service/app.slice/mux.service\n';
const IN_SCOPE = IN_UNIT.replace('mux.service', 'mux-0123abcd-daemon-7.scope');
const KILLS = '[Login]\nKillUserProcesses = yes\n';

test.for([
  ['no logind', {}, undefined],
  ['the usual default', { config: '#KillUserProcesses=no\n' }, undefined],
  ['a default that kills', { config: '#KillUserProcesses=yes\n' }, 'muxd unit'],
  ['the setting, lingering or not', { config: KILLS, lingering: true }, 'muxd unit'],
  ['a drop-in that turns it off', { config: `${KILLS}KillUserProcesses=no` }, undefined],
  ['root, who is spared by default', { config: KILLS, user: 'root' }, undefined],
  ['a user who is spared', { config: `${KILLS}KillExcludeUsers=you me` }, undefined],
  ['a user who is singled out', { config: 'KillOnlyUsers=me' }, 'muxd unit'],
  ['the unit', { cgroup: IN_UNIT }, 'enable-linger'],
  ['the unit, lingering', { config: KILLS, cgroup: IN_UNIT, lingering: true }, undefined],
  ['a scope, and an anchor in the login', { cgroup: IN_SCOPE, anchored: true }, undefined],
  ['a scope, and an anchor that will be killed', { config: KILLS, cgroup: IN_SCOPE, anchored: true }, 'enable-linger'],
  ['a system service', { config: KILLS, cgroup: '0::/system.slice/mux.service' }, undefined],
])('a logout with %s', ([, facts, fix]) => {
  expect(logoutProblem({ ...IN_LOGIN, ...facts })?.advice).toEqual(fix && expect.stringContaining(fix));
});
