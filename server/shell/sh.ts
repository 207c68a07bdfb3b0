// Starts a login `sh`. It has no prompt hook, but it reads the file that ENV names after its profile.
import { basename, join } from 'node:path';
import { writePrivate } from '../../machine/files';
import { shellQuote } from '../../protocol/text';
import { agentCommand } from './agent-link';
import { pathCommand } from './stand-in-path';
import type { ShellProgram } from './startup';

/** ksh is left out, because with ENV set it would skip the user's own start-up file. */
export function envForSh({ file, env, standIn }: ShellProgram, agentFolder: string): ShellProgram['env'] {
  if (!env.SSH_AUTH_SOCK || 'ENV' in env || !['sh', 'dash', 'ash'].includes(basename(file))) return env;
  const path = join(agentFolder, standIn ? 'shrc-tmux' : 'shrc');
  const agent = agentCommand(`${shellQuote(agentFolder)}/"$MUX_SESSION".sock`);
  writePrivate(path, `unset ENV\n${agent}\n${standIn ? pathCommand(standIn) : ''}\n`, { durable: false });
  return { ...env, ENV: path.replace(/[$`"\\]/g, '\\$&') };
}
