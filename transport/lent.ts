// Lets the daemon read and write a proxy's own stdin and stdout, so that no keystroke has to pass through the proxy. It
// works on Linux, where sshd gives a command two pipes and /proc can open another process's. Elsewhere the proxy
// relays.
import { closeSync, constants, fstatSync, openSync, statSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Pipe } from '../protocol/link/pipe';
import type { LentPipes } from '../protocol/messages';
import { streamPipe } from './stream-pipe';

/** Undefined unless this process's stdin and stdout are both pipes. */
export function lendStdio(): LentPipes | undefined {
  const [input, output] = [fstatSync(0), fstatSync(1)];
  return input.isFIFO() && output.isFIFO() ? { pid: process.pid, input: input.ino, output: output.ino } : undefined;
}

/** The inode is checked because the proxy's pid may mean another process in this pid namespace. */
function openPipe(pid: number, fd: number, inode: number, mode: number): number {
  const path = `/proc/${pid}/fd/${fd}`;
  const stat = statSync(path);
  if (!stat.isFIFO() || stat.ino !== inode) throw new Error('another file is there');
  return openSync(path, mode | constants.O_NONBLOCK);
}

/** Returns undefined if the pipes cannot be opened. `onClosed` is called once all writes have been flushed. */
export function borrowStdio({ pid, input, output }: LentPipes, onClosed: () => void): Pipe | undefined {
  let reading: number | undefined;
  try {
    reading = openPipe(pid, 0, input, constants.O_RDONLY);
    const writer = new Socket({ fd: openPipe(pid, 1, output, constants.O_WRONLY), readable: false });
    return streamPipe(new Socket({ fd: reading, writable: false }), writer.on('close', onClosed));
  } catch {
    if (reading !== undefined) closeSync(reading);
    return undefined;
  }
}
