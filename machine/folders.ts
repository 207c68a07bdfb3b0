// Where mux keeps things on this machine.
import { lstatSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { codeOf, Failure, failingWith, messageOf } from '../protocol/failure';

export function userId(): number {
  return process.getuid?.() ?? 0;
}

/** The runtime folder's default. Not XDG_RUNTIME_DIR, which is deleted at logout and differs between logins. */
export function defaultRuntimeFolder(): string {
  return `/tmp/mux-${userId()}`;
}

/** Holds sockets. This only names it; `ensurePrivateFolder` makes and checks it. */
export function runtimeFolder(env = process.env): string {
  return resolve(env.MUX_RUNTIME_DIR || defaultRuntimeFolder());
}

/** Expands a leading `~`, as a shell does. */
export function expandHome(path: string): string {
  return /^~(\/|$)/.test(path) ? homedir() + path.slice(1) : path;
}

function xdgFolder(value: string | undefined, fallback: string): string {
  return join(value && isAbsolute(value) ? value : join(homedir(), fallback), 'mux');
}

/** Holds the settings file. */
export function configFolder(): string {
  return xdgFolder(process.env.XDG_CONFIG_HOME, '.config');
}

/** Holds keys, logs and the wall file. */
export function stateFolder(): string {
  return xdgFolder(process.env.XDG_STATE_HOME, '.local/state');
}

/** Holds what can be fetched or sent again: copies of Node, and uploads. */
export function cacheFolder(): string {
  return xdgFolder(process.env.XDG_CACHE_HOME, '.cache');
}

const OWN_FOLDER = 'set MUX_RUNTIME_DIR to a folder of your own';

/** Refuses a folder in which someone else could replace a socket. A folder that does not exist is accepted. */
export function checkPrivateFolder(path: string): void {
  const stat = failingWith('unsafe_folder', `cannot use ${path}`, OWN_FOLDER, () =>
    lstatSync(path, { throwIfNoEntry: false }),
  );
  if (!stat) return;
  const unsafe = (fault: string, fix: string) =>
    new Failure('unsafe_folder', `${path} ${fault}`, `${fix}, or ${OWN_FOLDER}`);
  if (!stat.isDirectory()) throw unsafe('is not a real folder', 'remove it');
  if (stat.uid !== userId()) throw unsafe('belongs to another user', 'have it removed');
  if (stat.mode & 0o022) throw unsafe('can be written by others', 'run `chmod 700` on it');
}

export function ensurePrivateFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') {
      throw new Failure('unsafe_folder', `cannot make ${path} (${messageOf(error)})`, OWN_FOLDER);
    }
  }
  checkPrivateFolder(path);
}
