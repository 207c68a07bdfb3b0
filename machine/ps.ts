// Asks `ps` about processes, with options that macOS, the BSDs and Linux all have.
import { Failure } from '../protocol/failure';

/** Marks a start time as from `ps`, since it cannot be compared with one from /proc. */
export const PS_START = 'ps:';

const FORMAT = ['pid', 'ppid', 'pgid', 'tpgid', 'stat', 'tty', 'lstart', 'args'].flatMap((field) => [
  '-o',
  `${field}=`,
]);
const ROW = /^ *(\d+) +(\d+) +(\d+) +(-?\d+) +(\S+) +(\S+) +(\w+ +\w+ +\d+ +[\d:]+ +\d+) +(.*)$/gm;
const OPTIONS = {
  encoding: 'utf8',
  timeout: 5000,
  maxBuffer: 64 * 1024 * 1024,
  // The start time is printed in the locale's words and the zone's time.
  env: { PATH: '/bin:/usr/bin', LC_ALL: 'C', TZ: 'UTC' },
} as const;

/** Loaded here, and not at the top, because a system with /proc never needs it. */
const childProcess = (): typeof import('node:child_process') => require('node:child_process');

function parse(table: string) {
  const rows = Array.from(
    table.matchAll(ROW),
    ([, pid, parent, group, foreground, stat = '', tty = '', start = '', args = '']) => ({
      ...{ pid: Number(pid), parent: Number(parent), group: Number(group), foreground: Number(foreground), tty, args },
      start: PS_START + start.replace(/ +/g, '_'),
      zombie: stat.startsWith('Z'),
      asleep: /^[SI]/.test(stat),
      leader: stat.includes('s'),
    }),
  );
  // Not every `ps` gives a process's session, but its terminal has only one leader.
  const leaders = new Map(rows.filter(({ leader, tty }) => leader && /\w/.test(tty)).map(({ tty, pid }) => [tty, pid]));
  return rows.map((row) => ({ ...row, session: leaders.get(row.tty) ?? (row.leader ? row.pid : 0) }));
}

export type PsRow = ReturnType<typeof parse>[number];

/** Undefined where there is no such process, or no `ps`. */
export function psOf(pid: number): PsRow | undefined {
  return parse(childProcess().spawnSync('ps', ['-ww', '-p', String(pid), ...FORMAT], OPTIONS).stdout ?? '')[0];
}

/** A process's working folder, which `ps` does not show. Undefined where `lsof` cannot say. */
export function lsofFolder(pid: number): Promise<string | undefined> {
  const env = { PATH: '/usr/sbin:/usr/bin:/usr/local/sbin', LC_ALL: 'C.UTF-8' };
  return new Promise((resolve) => {
    childProcess().execFile('lsof', ['-a', '-d', 'cwd', '-p', String(pid), '-Fn'], { ...OPTIONS, env }, (_, fields) =>
      resolve(/^n(\/.*)$/m.exec(fields)?.[1]),
    );
  });
}

/** Every process, or those on one terminal. Rejects where `ps` cannot say. */
export function psTable(tty?: string): Promise<PsRow[]> {
  const selection = tty ? ['-t', tty.replace('/dev/', '')] : ['-A'];
  return new Promise((resolve, reject) => {
    childProcess().execFile('ps', ['-ww', ...selection, ...FORMAT], OPTIONS, (error, table) => {
      if (error)
        reject(
          new Failure('failed', `cannot list the processes (${error.code ?? 'ps failed'})`, 'check that `ps` runs'),
        );
      else resolve(parse(table));
    });
  });
}
