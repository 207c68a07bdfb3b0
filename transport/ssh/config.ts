// What the user's ssh configuration says about a destination, as `ssh -G` reports it.

import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir, hostname, userInfo } from 'node:os';

/** `Match exec` and CanonicalizeHostname can wait on a dead network. */
const ASK_MAX_MS = 5000;

/** A report is about 4 KB. */
const REPORT_MAX = 1024 * 1024;

/** By lower-case keyword. Of a repeated keyword, the last value. */
export type SshSettings = ReadonlyMap<string, string>;

export interface SshConfig {
  hostname: string;
  /** Whether a ProxyJump or a ProxyCommand is in the way. */
  proxied: boolean;
  /** The socket of the agent that ssh would use. */
  agent: string | undefined;
}

export function parseSettings(report: string): SshSettings {
  return new Map(
    [...report.matchAll(/^(\w+) (.*)$/gm)].map(([, name = '', value = '']) => [name.toLowerCase(), value]),
  );
}

/** Empty where ssh cannot tell. A missing ssh or a faulty configuration is then reported by the dial. */
export function sshSettings(destination: string): Promise<SshSettings> {
  return new Promise((resolve) => {
    // Without -N, ForkAfterAuthentication makes ssh insist on a command, which RemoteCommand in turn forbids.
    const limits = { timeout: ASK_MAX_MS, maxBuffer: REPORT_MAX, killSignal: 'SIGKILL' } as const;
    const finish = (error: unknown, report: string) => resolve(parseSettings(error ? '' : report));
    execFile(...sshCommand(['-G', '-N', destination]), limits, finish).stdin?.end();
  });
}

/** Whether a keyword is set to something other than one of ssh's ways to say "off". */
export function isOn(settings: SshSettings, name: string): boolean {
  return !['none', 'no', 'false', '0'].includes(settings.get(name) ?? 'none');
}

export function isProxied(settings: SshSettings): boolean {
  return isOn(settings, 'proxyjump') || isOn(settings, 'proxycommand');
}

function hostOf(destination: string): string {
  return destination.slice(destination.lastIndexOf('@') + 1);
}

/** The TOKENS of ssh_config(5). Recent versions of ssh expand them in the report; older ones do not. */
function expandToken(letter: string, destination: string, settings: SshSettings): string | undefined {
  const tokens: Record<string, () => string | undefined> = {
    '%': () => '%',
    d: homedir,
    h: () => settings.get('hostname'),
    i: () => String(userInfo().uid),
    k: () => settings.get('hostkeyalias') ?? hostOf(destination),
    L: () => hostname().split('.')[0],
    l: hostname,
    n: () => hostOf(destination),
    p: () => settings.get('port'),
    r: () => settings.get('user'),
    u: () => userInfo().username,
  };
  return tokens[letter]?.();
}

function agentOf(destination: string, settings: SshSettings, env: NodeJS.ProcessEnv): string | undefined {
  const value = settings.get('identityagent') ?? 'SSH_AUTH_SOCK';
  if (value === 'none') return undefined;
  const variable = value === 'SSH_AUTH_SOCK' ? value : /^\$(\w+)$/.exec(value)?.[1];
  if (variable) return env[variable] || undefined;
  const path = value.replace(/^~(?=\/)|\$\{(\w+)\}|%(.)/g, (whole, name?: string, letter?: string) =>
    name ? (env[name] ?? '') : (expandToken(letter ?? 'd', destination, settings) ?? whole),
  );
  return path || undefined;
}

export function configFrom(destination: string, settings: SshSettings, env = process.env): SshConfig {
  return {
    hostname: settings.get('hostname') ?? hostOf(destination),
    proxied: isProxied(settings),
    agent: agentOf(destination, settings, env),
  };
}

export async function sshConfig(destination: string): Promise<SshConfig> {
  return configFrom(destination, await sshSettings(destination));
}

/** MUX_SSH is a program, or a line for the shell such as `ssh -F ~/other`. */
export function sshCommand(args: string[]): [file: string, args: string[]] {
  const chosen = process.env.MUX_SSH || 'ssh';
  if (!/\s/.test(chosen) || existsSync(chosen)) return [chosen, args];
  return ['/bin/sh', ['-c', `exec ${chosen} "$@"`, 'ssh', ...args]];
}
