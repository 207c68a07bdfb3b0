// Looks for this machine's daemon where its socket does not answer, and can start one if none runs.

import type { Socket } from 'node:net';
import { runtimeFolder } from '../machine/folders';
import { programPath } from '../machine/installation';
import { seemsRunning, signal } from '../machine/processes/processes';
import { isLive, readRecord } from '../machine/registry';
import { savesFolder } from '../machine/saved/folder';
import { savedIds } from '../machine/saved/records';
import { Failure, failureFromLine, SEE_LOG } from '../protocol/failure';
import { pause } from '../protocol/wait';
import { hasListener, tryDial } from './unix';

/** How long a daemon may take to start or to bind again. Ample for a loaded machine. */
const APPEAR_MS = 15_000;
const REBIND_MS = 5000;
const POLL_MS = 8;

/** Whether to start a daemon where none runs. `saved`: only if it has sessions on disk. */
export type Start = boolean | 'saved';

/** The exit status of a daemon that was started on demand and found another one running. */
export const EXIT_ALREADY_RUNNING = 3;

/** Tells a daemon to bind its sockets again. SIGUSR1 would start Node's debugger. */
export const REBIND_SIGNAL = 'SIGUSR2';

/** Dials until the socket answers, `worthWaiting` says no, or the time is up. */
async function awaitSocket(path: string, ms: number, worthWaiting: () => boolean): Promise<Socket | undefined> {
  for (const deadline = Date.now() + ms; worthWaiting(); ) {
    if (Date.now() > deadline) {
      throw new Failure('unreachable', `the daemon for ${path} runs but does not listen`, SEE_LOG);
    }
    await pause(POLL_MS);
    const socket = await tryDial(path);
    if (socket) return socket;
  }
  return undefined;
}

/** A daemon whose socket was deleted still has its record. It is asked to bind again, so that no second one starts. */
export async function findDaemon(path: string): Promise<Socket | undefined> {
  const socket = await tryDial(path);
  if (socket) return socket;
  const record = readRecord(path);
  // The record may have been deleted too. A listener that exists but never appears is in another mount namespace.
  if (!record || !isLive(record)) return awaitSocket(path, REBIND_MS, () => hasListener(path)).catch(() => undefined);
  // Without a start time the pid may be another program's, so it gets no signal. The daemon soon rebinds by itself.
  if (record.start) signal(record.pid, REBIND_SIGNAL);
  return awaitSocket(path, REBIND_MS, () => seemsRunning(record));
}

/**
 * On macOS, a process that stays in its login's bootstrap namespace cannot look up its user after a logout, and ssh then
 * fails in every session. Apple's nohup moves to the user's background namespace. Where it cannot, it runs nothing.
 */
const LEAVE_LOGIN = '/usr/bin/nohup /usr/bin/true 2>/dev/null && exec /usr/bin/nohup "$@"; exec "$@"';

/** Undefined where another daemon took the lock first, and is not listening yet. */
async function startDaemon(path: string): Promise<Socket | undefined> {
  const { spawn } = await import('node:child_process');
  const { MUX_KEY: _key, MUX_SESSION: _session, ...env } = process.env;
  const words = [process.execPath, programPath('muxd'), '--sock', path, '--on-demand'];
  const [file = '', ...args] = process.platform === 'darwin' ? ['/bin/sh', '-c', LEAVE_LOGIN, 'sh', ...words] : words;
  const child = spawn(file, args, {
    cwd: '/',
    env: { ...env, ...(env.MUX_RUNTIME_DIR && { MUX_RUNTIME_DIR: runtimeFolder() }) },
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let stderr = '';
  let ended: { status: number | null; at: number } | undefined;
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-2000);
  });
  child.on('error', (error) => {
    stderr = error.message;
  });
  child.on('close', (status) => {
    ended = { status, at: Date.now() };
  });
  try {
    const worthWaiting = () => !ended || (ended.status === EXIT_ALREADY_RUNNING && Date.now() - ended.at < 500);
    const socket = await awaitSocket(path, APPEAR_MS, worthWaiting);
    if (socket || ended?.status === EXIT_ALREADY_RUNNING) return socket;
    const reason = /(?:^|\n)(?:muxd: )?(.+)$/.exec(stderr.trim())?.[1] ?? 'it ended without a word; see `muxd log`';
    throw failureFromLine('no_daemon', `the daemon did not start: ${reason}`);
  } finally {
    child.stderr?.destroy();
    child.unref();
  }
}

export async function findOrStartDaemon(path: string, start: Start): Promise<Socket> {
  let socket = await findDaemon(path);
  const wanted = () => (start === 'saved' ? savedIds(savesFolder(path)).length > 0 : start);
  if (!socket && !wanted()) throw new Failure('no_daemon', `no daemon runs at ${path}`, [['mux'], ' starts one']);
  for (const deadline = Date.now() + APPEAR_MS; !socket; socket = await startDaemon(path)) {
    if (Date.now() > deadline) {
      throw new Failure('unreachable', `a daemon holds ${path} but does not listen`, SEE_LOG);
    }
  }
  return socket;
}
