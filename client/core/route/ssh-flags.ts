// Applies ssh's own flags, such as `-p 2222`, to a target.
import { resolve } from 'node:path';
import { usageFailure } from '../../../protocol/failure';
import { hostOf, KEPT_SSH_FLAGS, parseSshPort, type SshFlag, type Target, withUser } from '../../../protocol/target';

export function checkSshFlag(word: string, value: string): SshFlag {
  const name = KEPT_SSH_FLAGS.find((each) => each === word);
  if (!name) throw usageFailure(`mux does not pass ${word} to ssh`, 'use -p, -l, -i, -J, -F or -o');
  if (!/^\P{Cc}+$/u.test(value)) throw usageFailure(`${name} needs a value on one line`, 'see `man ssh`');
  // ssh itself makes a line for the shell of its jump hosts.
  if (name === '-J' && !/^(?!-)[\w@.:,/[\]%+=-]+$/.test(value)) {
    throw usageFailure(`"${value}" is not a jump host`, 'write [user@]host[:port], or several with commas between');
  }
  return [name, value];
}

/** The wall is opened from any folder. ssh expands the other forms itself. */
function withFullPath([name, value]: SshFlag): SshFlag {
  const isFile = (name === '-i' || name === '-F') && !/^(none$|~|%|\$\{)/.test(value);
  return [name, isFile ? resolve(value) : value];
}

/** `words` are flags and their values, by turns. As with ssh, `-p` and `-l` win over what the target says. */
export function withSshFlags(target: Target, words: readonly string[]): Target {
  if (target.kind !== 'ssh') return target;
  const host = { ...target };
  for (let at = 0; at < words.length; at += 2) {
    const [name = '', value = ''] = words.slice(at);
    if (name === '-p') host.port = parseSshPort(value);
    else if (name === '-l') host.destination = withUser(value, hostOf(host.destination));
    else host.flags = [...(host.flags ?? []), withFullPath(checkSshFlag(name, value))];
  }
  return host;
}

/** Flags that no target would use are a mistake, such as a host that was left out. */
export function requireSshTarget(targets: Target[], [flag]: readonly string[]): void {
  if (flag && !targets.some(({ kind }) => kind === 'ssh')) {
    throw usageFailure(`${flag} is for a host that ssh reaches`, 'name one, or leave it out');
  }
}
