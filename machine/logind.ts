// What systemd's logind will do when this user logs out: end this process, or empty /dev/shm.

import { existsSync, readdirSync } from 'node:fs';
import { userInfo } from 'node:os';
import { basename, join } from 'node:path';
import { ignoringErrors } from '../protocol/failure';
import { readText } from './files';
import { userId } from './folders';
import { procFile, procPids } from './processes/proc';

/** In rising order of precedence. */
const FOLDERS = ['/usr/lib/systemd', '/usr/local/lib/systemd', '/run/systemd', '/etc/systemd'];

const FIRST_REGULAR_UID = 1000;

/** The process that keeps a login open for the daemon's sake. See server/systemd/anchor.ts. */
export const ANCHOR_NAME = 'mux-anchor';

/** How the names of a daemon's scopes begin, if `cgroup` is one of them. */
export function scopePrefixIn(cgroup: string): string | undefined {
  return /\/(mux-[0-9a-f]{8}-)/.exec(cgroup)?.[1];
}

/** Whether this daemon has left a login, and an anchor keeps that login open. */
export function isAnchored(): boolean {
  const prefix = scopePrefixIn(procFile(process.pid, 'cgroup'));
  return !!prefix && procPids().some((pid) => procFile(pid, 'cmdline').endsWith(`\0${ANCHOR_NAME}\0${prefix}\0`));
}

export interface LogindFacts {
  /** logind.conf and its drop-ins, in the order in which they apply. */
  config: string;
  /** The text of /proc/self/cgroup. */
  cgroup: string;
  user: string;
  lingering: boolean;
}

export function logindFacts(): LogindFacts {
  const read = (path: string) => ignoringErrors(() => readText(path));
  const main = FOLDERS.map((folder) => read(join(folder, 'logind.conf'))).findLast((text) => text !== undefined);
  const paths = FOLDERS.map((folder) => join(folder, 'logind.conf.d')).flatMap((folder) =>
    (ignoringErrors(() => readdirSync(folder)) ?? []).map((name) => join(folder, name)),
  );
  const byName = new Map(paths.filter((path) => path.endsWith('.conf')).map((path) => [basename(path), path]));
  const dropIns = [...byName.keys()].sort().map((name) => read(byName.get(name) ?? ''));
  const user = ignoringErrors(() => userInfo().username) ?? '';
  const lingering = existsSync(join('/var/lib/systemd/linger', user));
  return { config: [main, ...dropIns].join('\n'), cgroup: procFile(process.pid, 'cgroup'), user, lingering };
}

/** The values of a setting, in order. The prefix `#` finds the commented line that shows a distribution's default. */
function valuesOf(config: string, name: string, prefix = ''): string[] {
  const lines = config.matchAll(new RegExp(`^[ \\t]*${prefix}${name}[ \\t]*=(.*)$`, 'gm'));
  return Array.from(lines, ([, value = '']) => value.trim());
}

/** The users that a setting lists. As in systemd, an empty value clears those before it. */
function usersOf(config: string, name: string): string[] | undefined {
  const values = valuesOf(config, name);
  return values.length > 0 ? values.slice(values.lastIndexOf('') + 1).flatMap((each) => each.split(/\s+/)) : undefined;
}

function isSwitchedOn(config: string, name: string): boolean | undefined {
  const setting = valuesOf(config, name).at(-1) ?? valuesOf(config, name, '#')[0];
  return setting === undefined ? undefined : /^(yes|y|true|t|on|1)$/i.test(setting);
}

function killsProcessesOf({ config, user }: LogindFacts): boolean {
  if ((usersOf(config, 'KillExcludeUsers') ?? ['root']).includes(user)) return false;
  const only = usersOf(config, 'KillOnlyUsers') ?? [];
  if (only.length > 0) return only.includes(user);
  return isSwitchedOn(config, 'KillUserProcesses') ?? false;
}

/** Whether a logout removes the user's files from /dev/shm. logind spares root and the other system users. */
export function emptiesSharedMemory(): boolean {
  if (userId() < FIRST_REGULAR_UID || !existsSync('/run/systemd/seats')) return false;
  return isSwitchedOn(logindFacts().config, 'RemoveIPC') ?? true;
}

/** Says how a logout would end the daemon. Undefined if the daemon would outlive it. */
export function logoutProblem(
  facts: LogindFacts & { anchored: boolean },
): { summary: string; advice: string } | undefined {
  if (/\/system\.slice\//.test(facts.cgroup)) return undefined;
  if (/\/user@\d+\.service\//.test(facts.cgroup)) {
    const summary = 'systemd will stop the daemon, and every shell, when your last login ends';
    const lasts = facts.lingering || (facts.anchored && !killsProcessesOf(facts));
    return lasts ? undefined : { summary, advice: 'run `loginctl enable-linger` on that machine' };
  }
  if (!killsProcessesOf(facts)) return undefined;
  return {
    summary:
      'logind will kill the daemon, and every shell, when the login that started it ends (KillUserProcesses=yes)',
    // The daemon could not leave the login, so the unit would take it over where it is.
    advice: 'on that machine, run `loginctl enable-linger` and `muxd stop`, and start the unit that `muxd unit` prints',
  };
}
