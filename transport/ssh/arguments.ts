// The options that make the user's ssh a plain byte pipe, whatever its configuration says.
import { isOn, isProxied, type SshSettings } from './config';

/** Seconds for the connection and the server's greeting. That is enough for three lost SYNs on a slow link. */
const CONNECT_TIMEOUT_S = 10;

/** ssh exits after three unanswered keep-alives, which ends a stalled login, or an ssh left on a dead link by mux. */
const SERVER_ALIVE_S = 10;

/** Keywords that an older ssh would refuse, so each is set only if `ssh -G` lists it. */
const PLAIN_SESSION = { SessionType: 'default', StdinNull: 'no', ForkAfterAuthentication: 'no' };

export interface SshMode {
  /** Fail rather than ask. */
  batch: boolean;
  /** Neither use nor become a ControlMaster. */
  fresh: boolean;
  identityAgent?: string;
}

/** mux's ssh forwards neither agent nor X11. As a ControlMaster it would deny those to the user's other logins too. */
export function mayBecomeMaster(settings: SshSettings, { fresh }: SshMode): boolean {
  const forwards = isOn(settings, 'forwardagent') || isOn(settings, 'forwardx11');
  return !fresh && !forwards && isOn(settings, 'controlmaster') && isOn(settings, 'controlpath');
}

export function sshArguments(settings: SshSettings, mode: SshMode): string[] {
  // A LocalCommand would write into the link, and a configured forward whose port is in use could end the login.
  const options = ['PermitLocalCommand=no', 'ClearAllForwardings=yes'];
  // An old ssh refuses this option. `ssh -G` was run with it, so this ssh knows it if there are any settings.
  if (settings.size > 0) options.push('RemoteCommand=none');
  for (const [name, value] of Object.entries(PLAIN_SESSION)) {
    if (settings.has(name.toLowerCase())) options.push(`${name}=${value}`);
  }
  if (mode.batch) options.push('BatchMode=yes');
  if (mode.identityAgent) options.push(`IdentityAgent=${mode.identityAgent}`);
  if (mode.fresh) options.push('ControlPath=none');
  if (!mayBecomeMaster(settings, mode)) {
    options.push('ControlMaster=no');
    if (!isOn(settings, 'serveraliveinterval')) options.push(`ServerAliveInterval=${SERVER_ALIVE_S}`);
  }
  // Behind a jump host, the timeout would run while a person types the jump host's password.
  if (!isOn(settings, 'connecttimeout') && !isProxied(settings)) options.push(`ConnectTimeout=${CONNECT_TIMEOUT_S}`);
  // Without a terminal ssh marks its packets as bulk, which some networks send last.
  const [interactive] = settings.get('ipqos')?.split(' ') ?? [];
  if (interactive) options.push(`IPQoS=${interactive}`);
  return ['-T', '-a', '-x', ...options.flatMap((option) => ['-o', option])];
}
