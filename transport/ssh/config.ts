// What the user's ssh configuration says about a destination, as `ssh -G` reports it.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { hostOf, type SshHost, targetWords } from '../../protocol/target';
import { timeLimit, within } from '../../protocol/wait';

/** `Match exec` may wait for a person or a network. The login has to wait for the same, and is given as long. */
const ASK_MAX_MS = 60_000;
/** A redial waits this long for a new report, and then uses the one before. */
export const ASK_AGAIN_MS = 5000;
/** A report is about 4 KB, and the debug output has a line or two for each block of the configuration. */
const REPORT_MAX = 16 * 1024 * 1024;

/** By lower-case keyword. Of a repeated keyword, the last value. */
export type SshSettings = ReadonlyMap<string, string>;

export interface SshReport {
  /** Empty where there is a problem. A missing ssh or a faulty configuration is then reported by the dial. */
  settings: SshSettings;
  problem?: string;
  /** The configuration files that ssh read. */
  files: string[];
  /** A `Match` block looks at the session's type or its command, as OpenSSH 10 allows. */
  matchesSession: boolean;
}

export function parseSettings(report: string): SshSettings {
  return new Map(
    [...report.matchAll(/^(\w+) (.*)$/gm)].map(([, name = '', value = '']) => [name.toLowerCase(), value]),
  );
}

/** They go after mux's own options, since ssh takes the first value that it is given. */
export function hostArguments({ destination, port, flags = [] }: SshHost): string[] {
  return [...(port ? ['-p', String(port)] : []), ...flags.flat(), destination];
}

/** `args` are as for a login. */
export function askSsh(args: string[]): Promise<SshReport> {
  return new Promise((resolve) => {
    const overdue = new AbortController();
    const cancel = timeLimit(ASK_MAX_MS, undefined, () => overdue.abort());
    const limits = { signal: overdue.signal, maxBuffer: REPORT_MAX, killSignal: 'SIGKILL' } as const;
    execFile(...sshCommand(['-G', '-vv', ...args]), limits, (error, report, debug) => {
      cancel();
      const complaint = debug.split(/\r?\n/).findLast((line) => line && !/^(debug\d|OpenSSH_)/.test(line));
      const problem = overdue.signal.aborted
        ? `took over ${ASK_MAX_MS / 1000} s`
        : `failed (${complaint ?? error?.code})`;
      const settings = parseSettings(error ? '' : report);
      resolve({
        settings,
        problem: settings.has('hostname') ? undefined : error ? problem : 'printed no settings',
        files: Array.from(debug.matchAll(/Reading configuration data ([^\r\n]+)/g), ([, file = '']) => file),
        matchesSession: /checking match for '.*\b(sessiontype|command)\b/i.test(debug),
      });
    }).stdin?.end();
  });
}

const pending = new Map<string, Promise<SshReport>>();
const latest = new Map<string, SshReport>();

/** For a login that runs a command, as mux's does. Callers that ask at the same time share one run of ssh. */
export function freshReport(host: SshHost): Promise<SshReport> {
  const key = targetWords(host);
  const ask = async () => {
    // ssh refuses a command beside a configured RemoteCommand.
    const report = await askSsh(['-o', 'RemoteCommand=none', ...hostArguments(host), 'muxd']);
    pending.delete(key);
    if (!report.problem) latest.set(key, report);
    return report;
  };
  const report = pending.get(key) ?? ask();
  pending.set(key, report);
  return report;
}

/** The report that the last login used, or else a fresh one. */
export async function knownReport(host: SshHost): Promise<SshReport> {
  return latest.get(targetWords(host)) ?? freshReport(host);
}

export async function loginSettings(host: SshHost): Promise<SshSettings> {
  const report = await within(latest.has(targetWords(host)) ? ASK_AGAIN_MS : Infinity, freshReport(host));
  return (report ?? (await knownReport(host))).settings;
}

/** Whether a keyword is set to something other than one of ssh's ways to say "off". */
export function isOn(settings: SshSettings, name: string): boolean {
  return !['none', 'no', 'false', '0'].includes(settings.get(name) ?? 'none');
}

export function isProxied(settings: SshSettings): boolean {
  return isOn(settings, 'proxyjump') || isOn(settings, 'proxycommand');
}

/** Where a direct link would be dialled. Undefined where a ProxyJump or a ProxyCommand is in the way. */
export async function directHostname(host: SshHost): Promise<string | undefined> {
  const { settings } = await knownReport(host);
  return isProxied(settings) ? undefined : (settings.get('hostname') ?? hostOf(host.destination));
}

/** MUX_SSH is a program, or a line for the shell such as `ssh -F ~/other`. */
export function sshCommand(args: string[]): [file: string, args: string[]] {
  const chosen = process.env.MUX_SSH || 'ssh';
  if (!/\s/.test(chosen) || existsSync(chosen)) return [chosen, args];
  return ['/bin/sh', ['-c', `exec ${chosen} "$@"`, 'ssh', ...args]];
}
