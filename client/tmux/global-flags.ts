// The flags of `mux-tmux` that come before the command: tmux's own, and mux's long ones.
import { resolve } from 'node:path';
import { usageFailure } from '../../protocol/failure';
import { tmuxFailure } from '../../protocol/tmux/failure';

const USAGE = `usage: tmux [-2lNuvV] [-c shell-command] [-f file] [-L socket-name]
            [-S socket-path] [-T features] [command [flags]]`;

/** These describe the terminal, which mux asks itself, or ask for logs, which `muxd log` always has. */
const WITHOUT_EFFECT = '2dlquUvT';
const WITH_VALUE = 'cfLST';

export interface GlobalFlags {
  /** As for `--sock`. */
  sock?: string;
  configFiles: string[];
  /** `-V` */
  version?: boolean;
  /** `-N` */
  neverStart?: boolean;
  /** `-c` */
  shellCommand?: string;
  /** The command. It may begin with a long flag, such as `--with`. */
  args: string[];
}

export function parseGlobalFlags(argv: readonly string[]): GlobalFlags {
  const flags: GlobalFlags = { configFiles: [], args: [...argv] };
  const { args } = flags;
  let path: string | undefined;
  while (/^-([^-]|-$|-sock(=|$))/.test(args[0] ?? '')) {
    const word = (args.shift() as string).replace(/^--sock=?/, '-L');
    if (word === '--') break;
    for (let at = 1; at < word.length; at++) {
      const letter = word.charAt(at);
      const value = WITH_VALUE.includes(letter) ? word.slice(at + 1) || args.shift() : '';
      if (value === undefined) throw tmuxFailure(`tmux: option requires an argument -- ${letter}\n${USAGE}`);
      if ('LS'.includes(letter) && !value) throw usageFailure(`-${letter} is empty`, 'name a socket, or leave it out');
      if (letter === 'L') flags.sock = value;
      else if (letter === 'S') path = resolve(value);
      else if (letter === 'f') flags.configFiles.push(resolve(value));
      else if (letter === 'c') flags.shellCommand = value;
      else if (letter === 'V') flags.version = true;
      else if (letter === 'N') flags.neverStart = true;
      else if (letter === 'C')
        throw tmuxFailure('control mode (-C) is not supported by mux; run one command at a time');
      else if (letter === 'D') throw tmuxFailure('-D is not supported by mux; `muxd` runs a daemon in the foreground');
      else if (!WITHOUT_EFFECT.includes(letter)) throw tmuxFailure(`tmux: unknown option -- ${letter}\n${USAGE}`);
      if (WITH_VALUE.includes(letter)) break;
    }
  }
  if (flags.shellCommand !== undefined && args.length > 0) throw tmuxFailure(USAGE);
  return { ...flags, sock: path ?? flags.sock };
}
