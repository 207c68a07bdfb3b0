// Asks `ps` about processes, with options that macOS, the BSDs and Linux all have.
import { promisify } from 'node:util';
import { Failure } from '../../protocol/failure';

/** Marks a start time as from `ps`, since it cannot be compared with one from /proc. */
export const PS_START = 'ps:';

const FORMAT = ['pid', 'ppid', 'pgid', 'tpgid', 'stat', 'tty', 'lstart', 'args'].flatMap((field) => [
  '-o',
  `${field}=`,
]);
const ROW = /^ *(\d+) +(\d+) +(\d+) +(-?\d+) +(\S+) +(\S+) +(\w+ +\w+ +\d+ +[\d:]+ +\d+) +(.*)$/gm;

/** In any other locale, `ps` and `lsof` mangle text that is not ASCII. Older versions of macOS have no C.UTF-8. */
const LC_CTYPE = process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8';

const OPTIONS = {
  encoding: 'utf8',
  timeout: 5000,
  maxBuffer: 64 * 1024 * 1024,
  // `ps` prints the start time in the local language and time zone, so it gets neither LANG nor the user's TZ.
  env: { PATH: '/bin:/usr/bin', LC_CTYPE, TZ: 'UTC' },
} as const;

const LSOF_ENV = { PATH: '/usr/sbin:/usr/bin:/usr/local/sbin', LC_CTYPE };

const LSOF_ESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', '\\': '\\' };

/** `lsof` writes as `\xNN` each byte of a character that its locale does not know, such as a recent emoji. */
export function unescapeLsof(name: string): string {
  return name.replace(
    /(?:\\x[0-9a-f]{2})+|\\([bfnrt\\])/g,
    (bytes, letter: string) => LSOF_ESCAPES[letter] ?? Buffer.from(bytes.replaceAll('\\x', ''), 'hex').toString(),
  );
}

/** Loaded on first use, because a system with /proc never needs it. */
const childProcess = (): typeof import('node:child_process') => require('node:child_process');

function parse(table: string) {
  const rows = Array.from(
    table.matchAll(ROW),
    ([, pid, parent, group, foreground, stat = '', tty = '', start = '', args = '']) => ({
      ...{ pid: Number(pid), parent: Number(parent), group: Number(group), foreground: Number(foreground), args },
      start: PS_START + start.replace(/ +/g, '_'),
      zombie: stat.startsWith('Z'),
      asleep: /^[SI]/.test(stat),
      leader: stat.includes('s'),
      /** Empty for a process that has none. */
      terminal: /\w/.test(tty) ? tty : '',
    }),
  );
  // Not every `ps` prints a process's session, so take the session leader that has the same terminal.
  const leaders = new Map(
    rows.filter(({ leader, terminal }) => leader && terminal).map(({ terminal, pid }) => [terminal, pid]),
  );
  return rows.map((row) => ({ ...row, session: leaders.get(row.terminal) ?? (row.leader ? row.pid : 0) }));
}

export type PsRow = ReturnType<typeof parse>[number];

/** Undefined where there is no such process, or no `ps`. */
export function psOf(pid: number): PsRow | undefined {
  return parse(childProcess().spawnSync('ps', ['-ww', '-p', String(pid), ...FORMAT], OPTIONS).stdout ?? '')[0];
}

/** A process's working folder, which `ps` does not show. Undefined where `lsof` cannot say. */
export function lsofFolder(pid: number): Promise<string | undefined> {
  return new Promise((resolve) => {
    childProcess().execFile(
      'lsof',
      ['-a', '-d', 'cwd', '-p', String(pid), '-Fn'],
      { ...OPTIONS, env: LSOF_ENV },
      (_, fields) => resolve(unescapeLsof(/^n(\/.*)$/m.exec(fields)?.[1] ?? '') || undefined),
    );
  });
}

/** This user's listening TCP sockets. Empty where `lsof` cannot say. */
export function lsofListeners(): Promise<{ id: string; port: number; pid: number }[]> {
  const args = ['-nP', '-a', '-u', String(process.getuid?.() ?? 0), '-iTCP', '-sTCP:LISTEN', '-Fpn'];
  return new Promise((resolve) => {
    childProcess().execFile('lsof', args, { ...OPTIONS, env: LSOF_ENV }, (_, fields) =>
      resolve(parseListeners(fields)),
    );
  });
}

/** `lsof -F` prints a line `pPID` for each process, and below it a line `nADDRESS:PORT` for each socket. */
export function parseListeners(fields: string): { id: string; port: number; pid: number }[] {
  return fields.split(/^p/m).flatMap((block) => {
    const pid = Number.parseInt(block, 10);
    return Array.from(block.matchAll(/^n.*:(\d+)$/gm), ([, port]) => ({
      id: `${pid}:${port}`,
      port: Number(port),
      pid,
    }));
  });
}

/** Every process. Rejects where `ps` cannot say. */
export async function psTable(): Promise<PsRow[]> {
  const { stdout } = await promisify(childProcess().execFile)('ps', ['-ww', '-A', ...FORMAT], OPTIONS).catch(
    (error) => {
      throw new Failure('failed', `cannot list the processes (${error.code ?? 'ps failed'})`, 'check that `ps` runs');
    },
  );
  return parse(stdout);
}
