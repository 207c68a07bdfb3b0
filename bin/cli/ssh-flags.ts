// The ssh flags that every command with an ssh target accepts, and advice for the ssh flags that mux does not have.
import { requireSshTarget, withSshFlags } from '../../client/core/route/ssh-flags';
import { usageFailure } from '../../protocol/failure';
import { parseTarget, type SshHost, type Target } from '../../protocol/target';
import type { Invocation } from './command';

export const SSH_FLAGS = {
  'ssh-port': { short: 'p', value: 'PORT', help: 'as for ssh: its port' },
  'ssh-user': { short: 'l', value: 'USER', help: 'as for ssh: the user to log in as' },
  'ssh-identity': { short: 'i', value: 'FILE', multiple: true, help: 'as for ssh: a private key', completes: 'file' },
  'ssh-jump': { short: 'J', value: 'JUMP', help: 'as for ssh: a jump host', completes: 'target' },
  'ssh-config': { short: 'F', value: 'FILE', help: 'as for ssh: its configuration file', completes: 'file' },
  'ssh-option': { short: 'o', value: 'OPTION', multiple: true, help: 'as for ssh: a line of its configuration' },
} as const;

type SshFlagValues = Invocation<typeof SSH_FLAGS>['flags'];

/** The flags that were given, as arguments for ssh. */
export function sshWords(flags: SshFlagValues): string[] {
  return Object.entries(SSH_FLAGS).flatMap(([name, { short }]) =>
    [flags[name as keyof SshFlagValues] ?? []].flat().flatMap((value) => [`-${short}`, value]),
  );
}

/** Adds the flags to each target that is reached by ssh. */
export function targetsWith(flags: SshFlagValues, targets: Target[]): Target[] {
  const words = sshWords(flags);
  requireSshTarget(targets, words);
  return targets.map((target) => withSshFlags(target, words));
}

export function targetOf(word: string | undefined, flags: SshFlagValues): Target {
  return targetsWith(flags, [parseTarget(word)])[0] as Target;
}

export function sshHostOf(word: string, flags: SshFlagValues): Target & SshHost {
  const target = targetOf(word, flags);
  if (target.kind === 'ssh') return target;
  throw usageFailure(`"${word}" is not a host that ssh reaches`, 'write [user@]host');
}

const AS_OPTION: Record<string, string> = {
  4: 'AddressFamily=inet',
  6: 'AddressFamily=inet6',
  B: 'BindInterface=NAME',
  b: 'BindAddress=ADDRESS',
  C: 'Compression=yes',
  c: 'Ciphers=LIST',
  I: 'PKCS11Provider=FILE',
  K: 'GSSAPIAuthentication=yes -o GSSAPIDelegateCredentials=yes',
  k: 'GSSAPIDelegateCredentials=no',
  M: 'ControlMaster=yes',
  m: 'MACs=LIST',
  P: 'Tag=NAME',
  S: 'ControlPath=PATH',
};

const OTHERWISE: [letters: string, advice: string][] = [
  ['tT', 'leave it out, since a session always has a terminal'],
  ['xn', 'leave it out, since mux runs ssh so already'],
  ['q', 'leave it out, since mux shows what ssh says only when a login is slow or fails'],
  ['v', 'run `ssh -v HOST` or `mux doctor HOST` to see what goes wrong'],
  ['e', 'set `prefix` in the settings file, which stands for the escape character'],
  ['f', 'run `mux -N ... &`'],
  ['g', 'begin the value of -L with `*:`'],
  ['Ey', 'put it in MUX_SSH, as in MUX_SSH="ssh -E FILE"'],
  ['GOQWwXY', 'run ssh itself for that, beside mux'],
];

/** Undefined where ssh has no such flag either. */
export function adviceOnSshFlag(flag: string): string | undefined {
  const letter = /^-(\w)$/.exec(flag)?.[1];
  if (!letter) return undefined;
  const option = AS_OPTION[letter];
  return option ? `pass it to ssh as -o ${option}` : OTHERWISE.find(([letters]) => letters.includes(letter))?.[1];
}
