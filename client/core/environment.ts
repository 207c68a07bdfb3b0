// What a client tells the daemon about its own environment: where it runs, and what a new session should inherit.
import { accessSync, constants } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { openFileOf, procFacts } from '../../machine/proc';
import { ptySet } from '../../machine/processes';
import { ignoringErrors } from '../../protocol/failure';
import { NESTING_MAX } from '../../protocol/limits';
import type { Place } from '../../protocol/messages';
import { ENCLOSING } from '../../protocol/requests';
import type { Launch } from '../../protocol/session';
import { LOCAL, type Target } from '../../protocol/target';
import { within } from '../../protocol/wait';
import { withClient } from './connect';

/** The enclosing daemon is on this machine. If it takes longer it is stopped, and shows nothing anywhere. */
const ASK_MS = 1000;

const PTS_MAJOR = 136;

function terminalDevice(): string | undefined {
  const path = openFileOf(process.pid, 1);
  if (path !== '/dev/tty') return path || undefined;
  const device = procFacts(process.pid)?.terminal ?? 0;
  const minor = (device & 0xff) | ((device >> 12) & 0xfff00);
  return ((device >> 8) & 0xfff) === PTS_MAJOR ? `/dev/pts/${minor}` : undefined;
}

async function enclosing(session: string): Promise<string[]> {
  const ask = withClient({ target: LOCAL }, (client) => client.call(ENCLOSING, { session }));
  return (await within(ASK_MS, ask).catch(() => undefined))?.sessions ?? [];
}

/**
 * The session that this process runs in, and those around that one, so that the daemon can refuse a loop. Never
 * rejects.
 */
export async function whereAmI(): Promise<Place> {
  const session = process.env.MUX_SESSION?.slice(0, 64);
  const inside = session ? [session, ...(await enclosing(session))].slice(0, NESTING_MAX) : [];
  return { inside, tty: ignoringErrors(terminalDevice), ptys: ptySet() };
}

/** What describes the terminal and the language, and so belongs to the client even when the session is far away. */
const TERMINAL_VARIABLE = /^(TERM|COLORTERM|TERM_PROGRAM(_VERSION)?|LANG|LANGUAGE|LC_[A-Z]+)$/;

/** Undefined for one that is gone or cannot be entered, as after `su`. The session then starts at home. */
export function currentFolder(): string | undefined {
  return ignoringErrors(() => accessSync(process.cwd(), constants.X_OK) ?? process.cwd());
}

/** A path on this machine. `~` is home, and a relative one starts at `base`. */
export function localPath(path: string, base = '.'): string {
  return /^~(\/|$)/.test(path) ? resolve(homedir(), `.${path.slice(1)}`) : resolve(base, path);
}

/** A local session gets this process's environment and folder. A far one gets neither, and `cwd` starts at its home. */
export function launchFor(target: Target, command?: string[], cwd?: string): Launch {
  const variables = Object.entries(process.env).filter((pair): pair is [string, string] => pair[1] !== undefined);
  if (target.kind === 'local') {
    return { command, env: Object.fromEntries(variables), cwd: cwd === undefined ? currentFolder() : localPath(cwd) };
  }
  return { command, cwd, terminalEnv: Object.fromEntries(variables.filter(([name]) => TERMINAL_VARIABLE.test(name))) };
}
