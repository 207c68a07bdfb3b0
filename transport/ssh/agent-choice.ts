// Which agent ssh would log in with, and which one `ssh -A` would forward, by the user's configuration.
import { homedir, hostname, userInfo } from 'node:os';
import { Failure } from '../../protocol/failure';
import { hostOf, type SshHost, targetWords } from '../../protocol/target';
import { askSsh, freshReport, hostArguments, type SshReport, type SshSettings } from './config';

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

/** The value of IdentityAgent or ForwardAgent: a path, or the name of a variable that holds one. */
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

/** ForwardAgent wins where it names a socket. ssh reads its variable after IdentityAgent has replaced SSH_AUTH_SOCK. */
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
  // mux logs in with a command, and gives the user a shell, so a block for either type of session applies. A session
  // of neither type shows what holds without such a block.
  const ask = (...flags: string[]) =>
    askSsh([...flags, '-o', 'ForkAfterAuthentication=no', ...hostArguments(host)]).then(agentIn);
  const [forShell, forNeither] = await Promise.all([ask(), ask('-N')]);
  return forShell === forNeither ? forCommand : forShell;
}
