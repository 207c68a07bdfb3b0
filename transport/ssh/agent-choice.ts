// Which agent ssh would log in with, and which one `ssh -A` would forward, by the user's configuration.
import { homedir, hostname, userInfo } from 'node:os';
import { Failure } from '../../protocol/failure';
import { hostOf, type SshHost, targetWords } from '../../protocol/target';
import { askSsh, freshReport, hostArguments, type SshReport, type SshSettings } from './config';

/** Expands one of the TOKENS of ssh_config(5). Recent versions of `ssh -G` do that themselves; older ones do not. */
export function expandToken(letter: string, destination: string, settings: SshSettings): string | undefined {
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

/** The socket that IdentityAgent or ForwardAgent names. `value` is a path, or a `$VARIABLE` that holds one. */
function socketOf(value: string, destination: string, settings: SshSettings, env: NodeJS.ProcessEnv) {
  const variable = /^\$(\w+)$/.exec(value)?.[1];
  if (variable) return env[variable] || undefined;
  const path = value.replace(/^~(?=\/)|\$\{(\w+)\}|%(.)/g, (whole, name?: string, letter?: string) =>
    name ? (env[name] ?? '') : (expandToken(letter ?? 'd', destination, settings) ?? whole),
  );
  return path || undefined;
}

export function loginAgent(destination: string, settings: SshSettings, env = process.env): string | undefined {
  const value = settings.get('identityagent') ?? 'SSH_AUTH_SOCK';
  return value === 'none' ? undefined : socketOf(value.replace(/^SSH_AUTH_SOCK$/, '$$$&'), destination, settings, env);
}

/**
 * The socket that ForwardAgent names, or else the login's agent. As in ssh, `$SSH_AUTH_SOCK` in ForwardAgent means the
 * socket that IdentityAgent chose.
 */
export function forwardedAgent(destination: string, settings: SshSettings, env = process.env): string | undefined {
  const usual = loginAgent(destination, settings, env);
  const value = settings.get('forwardagent') ?? 'no';
  return /^(yes|no)$/.test(value) ? usual : socketOf(value, destination, settings, { ...env, SSH_AUTH_SOCK: usual });
}

/** Rejects where the configuration cannot be read, since any guess might hand over keys that the user has withheld. */
export async function agentToForward(host: SshHost): Promise<string | undefined> {
  const agentIn = ({ settings, problem }: SshReport) => {
    if (!problem) return forwardedAgent(host.destination, settings);
    const summary = `-A offers no keys: \`ssh -G ${targetWords(host)}\` ${problem}, so mux cannot tell which agent to forward`;
    throw new Failure('no_agent', summary, 'check your ssh configuration');
  };
  const report = await freshReport(host);
  const forCommand = agentIn(report);
  if (!report.matchesSession) return forCommand;
  // mux logs in with a command but gives the user a shell, so a `Match` block for either type of session applies, and
  // one for shells wins. `ssh -N` is neither type, so a difference from it shows that there is a block for shells.
  const ask = (...flags: string[]) =>
    askSsh([...flags, '-o', 'ForkAfterAuthentication=no', ...hostArguments(host)]).then(agentIn);
  const [forShell, forNeither] = await Promise.all([ask(), ask('-N')]);
  return forShell === forNeither ? forCommand : forShell;
}
