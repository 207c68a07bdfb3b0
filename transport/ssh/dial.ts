// A pipe to a host's daemon, through ssh and `muxd proxy`.
import type { Pipe } from '../../protocol/pipe';
import { muxdCommand } from './far-shell';
import { type LoginOptions, logIn } from './login';

export interface SshOptions extends LoginOptions {
  /** The far daemon's socket. */
  sock?: string;
  /** Whether to start a daemon where none runs. */
  start: boolean;
}

/** Resolves once the far muxd has spoken. */
export async function dialSsh(options: SshOptions): Promise<Pipe> {
  const { muxd, sock, start } = options;
  const args = ['proxy', ...(sock ? ['--sock', sock] : []), ...(start ? [] : ['--no-start'])];
  return (await logIn(options, muxdCommand(muxd, args))).pipe;
}
