// The one rule by which every program finds a daemon's socket.
import { dirname, join, resolve } from 'node:path';
import { usageFailure } from '../protocol/failure';
import { UNIX_PATH_MAX } from '../protocol/limits';
import { checkPrivateFolder, runtimeFolder } from './folders';

/** The size of `sun_path`, less its terminator. Node silently cuts a longer path. */
export const SOCKET_PATH_MAX = process.platform === 'linux' ? UNIX_PATH_MAX : 103;

export function fitsSocket(path: string): boolean {
  return Buffer.byteLength(path) <= SOCKET_PATH_MAX;
}

/** `--sock`, else a non-empty MUX_SOCK, else "default". A value with a slash is a path; any other is a name. */
export function socketPath(choice?: string, env = process.env): string {
  const value = choice || env.MUX_SOCK || 'default';
  const runtime = runtimeFolder(env);
  const path = value.includes('/') ? resolve(value) : join(runtime, `${value}.sock`);
  if (!fitsSocket(path)) {
    const summary = `the socket path ${path} is too long, past ${SOCKET_PATH_MAX} bytes`;
    throw usageFailure(summary, 'choose a shorter --sock or MUX_RUNTIME_DIR');
  }
  if (dirname(path) === runtime) checkPrivateFolder(runtime);
  return path;
}
