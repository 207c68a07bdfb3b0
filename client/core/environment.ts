// What a client tells the daemon about its own environment: where it runs, and what a new session should inherit.
import { accessSync, constants, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { startingAttributes } from '../../machine/processes/attributes';
import { openFileOf, procFacts } from '../../machine/processes/proc';
import { ptySet } from '../../machine/processes/processes';
import { ignoringErrors } from '../../protocol/failure';
import { TERMINAL_VARIABLE } from '../../protocol/inheritance';
import { NESTING_MAX } from '../../protocol/limits';
import type { Place } from '../../protocol/messages';
import type { Launch } from '../../protocol/session';
import type { Target } from '../../protocol/target';

const PTS_MAJOR = 136;

function terminalDevice(): string | undefined {
  const path = openFileOf(process.pid, 1);
  if (path !== '/dev/tty') return path || undefined;
  const device = procFacts(process.pid)?.terminal ?? 0;
  const minor = (device & 0xff) | ((device >> 12) & 0xfff00);
  return ((device >> 8) & 0xfff) === PTS_MAJOR ? `/dev/pts/${minor}` : undefined;
}

/** The session that this process runs in, and those around it, so the daemon can refuse a loop. Never rejects. */
export async function whereAmI(): Promise<Place> {
  const session = process.env.MUX_SESSION?.slice(0, 64);
  const inside = session ? await (await import('./enclosing')).enclosing(session) : [];
  return { inside: inside.slice(0, NESTING_MAX), tty: ignoringErrors(terminalDevice), ptys: ptySet() };
}

/** As the shell spells it, where PWD still leads there or the folder is gone. */
export function currentFolder(): string {
  const { PWD } = process.env;
  const real = ignoringErrors(() => process.cwd());
  if (!real) return PWD ?? 'the current folder';
  const isSame = PWD && PWD !== real && PWD === resolve(PWD) && ignoringErrors(() => realpathSync(PWD)) === real;
  return isSame ? PWD : real;
}

/** One that is gone or cannot be entered, as after `su`, gives way to home. */
function startingFolder(): Pick<Launch, 'cwd' | 'lostCwd'> {
  const cwd = ignoringErrors(() => accessSync(process.cwd(), constants.X_OK) ?? currentFolder());
  return cwd ? { cwd } : { lostCwd: currentFolder() };
}

let terminalModes: Launch['terminalModes'];

/** Sessions that this process creates from now on get these settings of its terminal. */
export function passOnTerminalModes(modes: Launch['terminalModes']): void {
  terminalModes = modes;
}

/** A path on this machine. `~` is home, and a relative one starts at `base`. */
export function localPath(path: string, base = '.'): string {
  return /^~(\/|$)/.test(path) ? resolve(homedir(), `.${path.slice(1)}`) : resolve(base, path);
}

/** A local session inherits from this process. A far one inherits from the login, and `cwd` starts at its home. */
export function launchFor(target: Target, command?: string[], cwd?: string): Launch {
  const variables = Object.entries(process.env).filter((pair): pair is [string, string] => pair[1] !== undefined);
  if (target.kind === 'local') {
    const folder = cwd === undefined ? startingFolder() : { cwd: localPath(cwd) };
    return { command, ...folder, env: Object.fromEntries(variables), attributes: startingAttributes(), terminalModes };
  }
  const terminalEnv = Object.fromEntries(variables.filter(([name]) => TERMINAL_VARIABLE.test(name)));
  return { command, cwd, terminalEnv, terminalModes };
}
