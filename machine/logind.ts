// Whether systemd's logind will end this process when its user logs out.
import { existsSync, readdirSync } from 'node:fs';
import { userInfo } from 'node:os';
import { basename, join } from 'node:path';
import { ignoringErrors } from '../protocol/failure';
import { readText } from './files';
import { procFile } from './proc';

/** In rising order of precedence. */
const FOLDERS = ['/usr/lib/systemd', '/usr/local/lib/systemd', '/run/systemd', '/etc/systemd'];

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

/** The values of a setting, in order. The line that a distribution leaves as a comment gives its built-in default. */
function valuesOf(config: string, name: string, prefix = ''): string[] {
  const lines = config.matchAll(new RegExp(`^[ \\t]*${prefix}${name}[ \\t]*=(.*)$`, 'gm'));
  return Array.from(lines, ([, value = '']) => value.trim());
}

/** An empty value clears the list. */
function usersOf(config: string, name: string): string[] | undefined {
  const values = valuesOf(config, name);
  return values.length > 0 ? values.slice(values.lastIndexOf('') + 1).flatMap((each) => each.split(/\s+/)) : undefined;
}

function killsProcessesOf({ config, user }: LogindFacts): boolean {
  if ((usersOf(config, 'KillExcludeUsers') ?? ['root']).includes(user)) return false;
  const only = usersOf(config, 'KillOnlyUsers') ?? [];
  if (only.length > 0) return only.includes(user);
  const setting = valuesOf(config, 'KillUserProcesses').at(-1) ?? valuesOf(config, 'KillUserProcesses', '#')[0];
  return /^(yes|y|true|t|on|1)$/i.test(setting ?? '');
}

/** Undefined where the process outlives a logout. */
export function logoutProblem(facts: LogindFacts): { summary: string; advice: string } | undefined {
  if (/\/system\.slice\//.test(facts.cgroup)) return undefined;
  if (/\/user@\d+\.service\//.test(facts.cgroup)) {
    const summary = 'systemd will stop the daemon, and every shell, when your last login ends';
    return facts.lingering ? undefined : { summary, advice: 'run `loginctl enable-linger` on that machine' };
  }
  if (!killsProcessesOf(facts)) return undefined;
  return {
    summary:
      'logind will kill the daemon, and every shell, when the login that started it ends (KillUserProcesses=yes)',
    advice: 'on that machine, install the user unit that `muxd unit` prints, and run `loginctl enable-linger`',
  };
}
