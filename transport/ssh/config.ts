// What the user's ssh configuration says about a destination, as `ssh -G` reports it.

import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Forward } from '../../protocol/forwarding';
import { TERMINAL_VARIABLE } from '../../protocol/inheritance';
import { hostOf, type SshHost, targetWords } from '../../protocol/target';
import { within } from '../../protocol/wait';
import { parseForwards } from './forwards';

/** `ssh -G` gets as long as a login, since a `Match exec` may wait for a person or a network in both. */
const ASK_MAX_MS = 60_000;
/** A redial waits this long for `ssh -G`, and then uses the previous report. */
export const ASK_AGAIN_MS = 5000;
/** A report is about 4 KB, and the debug output has a line or two for each block of the configuration. */
const REPORT_MAX = 16 * 1024 * 1024;

/** Each keyword, in lower case, with its value. A keyword that is repeated has its last value, but `setenv` has a line for each. */
export type SshSettings = ReadonlyMap<string, string>;

export interface SshReport {
  /** Empty if `ssh -G` failed. The login then meets the same fault, and reports it. */
  settings: SshSettings;
  problem?: string;
  forwards: Forward[];
  /** The configuration files that ssh read. */
  files: string[];
  /** A `Match` block looks at the session's type or its command, as OpenSSH 10 allows. */
  matchesSession: boolean;
  /** A `Match exec` ran its command. */
  ranCommand: boolean;
}

export function parseSettings(report: string): SshSettings {
  const settings = new Map<string, string>();
  for (const [, keyword = '', value = ''] of report.matchAll(/^(\w+) (.*)$/gm)) {
    const name = keyword.toLowerCase();
    settings.set(name, name === 'setenv' && settings.has(name) ? `${settings.get(name)}\n${value}` : value);
  }
  return settings;
}

/** The terminal's variables among those of `SetEnv`. ssh itself would send TERM only with a request for a pty. */
export function terminalVariables(settings: SshSettings): Record<string, string> {
  const pairs = Array.from(
    (settings.get('setenv') ?? '').matchAll(/^(\w+)=(.*)$/gm),
    ([, name = '', value = '']) => [name, value] as const,
  );
  // ssh takes the first value of a variable.
  return Object.fromEntries(pairs.filter(([name]) => TERMINAL_VARIABLE.test(name)).reverse());
}

/** These arguments must follow mux's own options, since ssh takes the first value that it is given for each. */
export function hostArguments({ destination, port, flags = [] }: SshHost): string[] {
  return [...(port ? ['-p', String(port)] : []), ...flags.flat(), destination];
}

/** Runs `ssh -G` with the arguments of a login. */
export function askSsh(args: string[]): Promise<SshReport> {
  return new Promise((resolve) => {
    const signal = AbortSignal.timeout(ASK_MAX_MS);
    const limits = { signal, maxBuffer: REPORT_MAX, killSignal: 'SIGKILL' } as const;
    execFile(...sshCommand(['-G', '-vv', ...args]), limits, (error, report, debug) => {
      const complaint = debug.split(/\r?\n/).findLast((line) => line && !/^(debug\d|OpenSSH_)/.test(line));
      const problem = signal.aborted ? `took over ${ASK_MAX_MS / 1000} s` : `failed (${complaint ?? error?.code})`;
      const settings = parseSettings(error ? '' : report);
      resolve({
        settings,
        forwards: parseForwards(error ? '' : report),
        problem: settings.has('hostname') ? undefined : error ? problem : 'printed no settings',
        files: Array.from(debug.matchAll(/Reading configuration data ([^\r\n]+)/g), ([, file = '']) => file),
        matchesSession: /checking match for '.*\b(sessiontype|command)\b/i.test(debug),
        ranCommand: debug.includes('Executing command'),
      });
    }).stdin?.end();
  });
}

const pending = new Map<string, Promise<SshReport>>();
const latest = new Map<string, SshReport>();

/** The settings of a login that runs a command, as mux's does. Concurrent callers share one run of ssh. */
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

/** The host name to dial for a direct link. Undefined if the host is behind a ProxyJump or a ProxyCommand. */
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
