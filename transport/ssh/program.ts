// Which ssh to run.
import { existsSync } from 'node:fs';

/** MUX_SSH is a program, or a line for the shell such as `ssh -F ~/other`. */
export function sshCommand(args: string[]): [file: string, args: string[]] {
  const chosen = process.env.MUX_SSH || 'ssh';
  if (!/\s/.test(chosen) || existsSync(chosen)) return [chosen, args];
  return ['/bin/sh', ['-c', `exec ${chosen} "$@"`, 'ssh', ...args]];
}
