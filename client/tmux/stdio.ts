// The standard streams of `mux-tmux`, as plain descriptors. Setting up Node's own would take milliseconds.
import { readSync, writeSync } from 'node:fs';
import { codeOf } from '../../protocol/failure';
import { MESSAGE_MAX } from '../../protocol/limits';
import { tmuxFailure } from '../../protocol/tmux/failure';

/** What one request holds, less room for the arguments and the environment. */
export const TMUX_STDIN_MAX = MESSAGE_MAX - 4 * 1024 * 1024;

/** Another program may have made the descriptor non-blocking. */
function blocking(action: () => number): number {
  for (;;) {
    try {
      return action();
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

/** A reader such as `head` that has seen enough is no failure, and the commands go on. */
export function writeAll(fd: 1 | 2, output: string | Uint8Array = ''): void {
  const bytes = typeof output === 'string' ? Buffer.from(output) : output;
  try {
    for (let at = 0; at < bytes.length; ) at += blocking(() => writeSync(fd, bytes, at));
  } catch (error) {
    if (codeOf(error) !== 'EPIPE' && fd === 1) throw error;
  }
}

export function readStdin(): Uint8Array {
  const bytes = Buffer.allocUnsafe(TMUX_STDIN_MAX + 1);
  for (let length = 0; length < bytes.length; ) {
    const count = blocking(() => readSync(0, bytes, length, bytes.length - length, null));
    if (count === 0) return bytes.subarray(0, length);
    length += count;
  }
  throw tmuxFailure(`standard input is longer than ${TMUX_STDIN_MAX >> 20} MB; send less at a time`);
}
