// What a client tells the daemon about a session that it wants started.
import { accessSync, constants } from 'node:fs';
import type { Launch } from '../../protocol/session';
import type { Target } from '../../protocol/target';

/** What describes the terminal and the language, and so belongs to the client even when the session is far away. */
const TERMINAL_VARIABLE = /^(TERM|COLORTERM|TERM_PROGRAM(_VERSION)?|LANG|LANGUAGE|LC_[A-Z]+)$/;

/** Undefined for one that is gone or cannot be entered, as after `su`. The session then starts at home. */
function currentFolder(): string | undefined {
  try {
    const folder = process.cwd();
    accessSync(folder, constants.X_OK);
    return folder;
  } catch {
    return undefined;
  }
}

/** A local session gets this process's environment and folder. A far one gets neither, and starts at home. */
export function launchFor(target: Target, command?: string[]): Launch {
  const variables = Object.entries(process.env).filter((pair): pair is [string, string] => pair[1] !== undefined);
  if (target.kind === 'local') return { command, env: Object.fromEntries(variables), cwd: currentFolder() };
  return { command, terminalEnv: Object.fromEntries(variables.filter(([name]) => TERMINAL_VARIABLE.test(name))) };
}
