// The anchor: a /bin/sh that stays in the scope of the login that the daemon leaves.
//
// Unless the user lingers, logind stops the user's manager, and every scope in it, once the last login is over. With the
// usual KillUserProcesses=no, a login is not over while any process is left in its scope. So without the anchor, a daemon
// that moved would end at a logout that it would otherwise have outlived.

import { spawn } from 'node:child_process';
import { closeSync, openSync, readdirSync } from 'node:fs';
import type { Socket } from 'node:net';
import { ANCHOR_NAME } from '../../machine/logind';
import { ignoringErrors } from '../../protocol/failure';

/**
 * Sleeps until the daemon that started it has gone. Later daemons, and jobs that outlive their session, may still need it
 * then, so it stays while any process is in a scope whose name begins with `$1`.
 */
const SCRIPT = 'read -r _; while cat /proc/[0-9]*/cgroup | grep -qF "/$1"; [ $? != 1 ]; do sleep 10; done';

/** Returns whether the daemon may now leave `cgroup`. Only a login's gets an anchor. */
export function anchorLogin(cgroup: string, scopePrefix: string): boolean {
  if (!/\/session-\w+\.scope$/m.test(cgroup)) return true;
  const pid = ignoringErrors(() => {
    const nothing = openSync('/dev/null', 'r+');
    try {
      // A child inherits every pty master. Each descriptor is replaced, so that the anchor keeps no pty open.
      const stdio = Array(Math.max(...readdirSync('/proc/self/fd').map(Number))).fill(nothing);
      const options = { cwd: '/', detached: true, stdio: ['pipe', ...stdio] };
      const child = spawn('/bin/sh', ['-c', SCRIPT, ANCHOR_NAME, scopePrefix], options).on('error', () => {});
      child.unref();
      (child.stdin as Socket).unref().on('error', () => {});
      return child.pid;
    } finally {
      closeSync(nothing);
    }
  });
  return pid !== undefined;
}
