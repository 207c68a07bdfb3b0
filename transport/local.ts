// Reaches this machine's daemon at its socket, starting one where that is wanted.
import { lstatSync } from 'node:fs';
import type { Socket } from 'node:net';
import { runtimeFolder, userId } from '../machine/folders';
import { programPath } from '../machine/installation';
import { seemsRunning, signal } from '../machine/processes';
import { isLive, readRecord } from '../machine/registry';
import { savedIds, savesFolder } from '../machine/session-records';
import { Failure, failureFromLine, messageOf } from '../protocol/failure';
import { pause } from '../protocol/wait';
import { dialUnix, hasListener, isNobodyThere } from './unix';

/** How long a daemon may take to start or to bind again. Ample for a loaded machine. */
const APPEAR_MS = 15_000;
const REBIND_MS = 5000;
const POLL_MS = 8;

/** The exit status of a daemon started on demand that found another ahead of it. */
export const EXIT_ALREADY_RUNNING = 3;

/** Tells a daemon to bind its sockets again. SIGUSR1 would start Node's debugger. */
export const REBIND_SIGNAL = 'SIGUSR2';

/** Undefined where nothing listens there. */
export async function tryDial(path: string): Promise<Socket | undefined> {
  try {
    // In a shared folder, anyone could have put a socket at this path to collect keystrokes.
    if (lstatSync(path).uid !== userId()) throw new Error('it belongs to another user');
    return await dialUnix(path);
  } catch (error) {
    if (isNobodyThere(error)) return undefined;
    throw new Failure('unreachable', `cannot reach the daemon at ${path} (${messageOf(error)})`, 'check that path');
  }
}

/** Dials until the socket answers, `worthWaiting` says no, or the time is up. */
async function awaitSocket(path: string, ms: number, worthWaiting: () => boolean): Promise<Socket | undefined> {
  for (const deadline = Date.now() + ms; worthWaiting(); ) {
    if (Date.now() > deadline) {
      throw new Failure('unreachable', `the daemon for ${path} runs but does not listen`, 'see `muxd log`');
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
  // Its record may have been deleted too. A listener that never appears is in another mount namespace.
  if (!record || !isLive(record)) return awaitSocket(path, REBIND_MS, () => hasListener(path)).catch(() => undefined);
  // Without a start time the pid may be another program's by now, so no signal is sent. The daemon rebinds by itself a
  // little later.
  if (record.start) signal(record.pid, REBIND_SIGNAL);
  return awaitSocket(path, REBIND_MS, () => seemsRunning(record));
}

/** Undefined where another daemon took the lock first, and is not listening yet. */
async function startDaemon(path: string): Promise<Socket | undefined> {
  const { spawn } = await import('node:child_process');
  const { MUX_KEY: _key, MUX_SESSION: _session, ...env } = process.env;
  const child = spawn(process.execPath, [programPath('muxd'), '--sock', path, '--on-demand'], {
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

/** Whether to start a daemon where none runs. `saved`: only if it has sessions on disk. */
export type Start = boolean | 'saved';

export async function dialDaemon(path: string, { start }: { start: Start }): Promise<Socket> {
  let socket = await findDaemon(path);
  const wanted = () => (start === 'saved' ? savedIds(savesFolder(path)).length > 0 : start);
  if (!socket && !wanted()) throw new Failure('no_daemon', `no daemon runs at ${path}`, '`mux` starts one');
  for (const deadline = Date.now() + APPEAR_MS; !socket; socket = await startDaemon(path)) {
    if (Date.now() > deadline) {
      throw new Failure('unreachable', `a daemon holds ${path} but does not listen`, 'see `muxd log`');
    }
  }
  return socket;
}
