// The numbers in tmux's ids, such as `%3`. No daemon at one socket gives a number out twice, after a reboot either.
//
// A file has, for each kind, a number that is higher than any given out. It is raised by a block at a time, and is on
// the disk before a number of that block is used. A new daemon begins there, and so skips the rest of the last block.
import { readJson, writePrivate } from '../../../machine/files';
import { daemonFile } from '../../../machine/registry';
import { messageOf } from '../../../protocol/failure';
import { tmuxFailure } from '../../../protocol/tmux/failure';
import { Numbers, type TmuxState } from '../state';

/** One write to the disk serves this many panes. */
export const NUMBER_BLOCK = 100;

const KINDS = ['session', 'window', 'pane'] as const;
const pathFor = (socket: string) => daemonFile(socket, 'numbers');

/** `inUse` counts too, in case the file has been lost. */
export function firstNumbers(socket: string, inUse: Numbers): Numbers {
  const numbers = { ...inUse };
  const stored = readJson(pathFor(socket), Numbers);
  for (const kind of KINDS) numbers[kind] = Math.max(numbers[kind], stored?.[kind] ?? 0);
  return numbers;
}

export function takeNumber(socket: string, state: TmuxState, kind: keyof Numbers): number {
  if (state.next[kind] >= state.reserved[kind]) {
    const wanted = { ...state.next };
    for (const each of KINDS) wanted[each] += NUMBER_BLOCK;
    try {
      // A machine that shares the home folder may have raised the file further.
      writePrivate(pathFor(socket), `${JSON.stringify({ format: 1, ...firstNumbers(socket, wanted) })}\n`);
    } catch (error) {
      throw tmuxFailure(`cannot record a new id in ${pathFor(socket)} (${messageOf(error)}); make room there`);
    }
    state.reserved = wanted;
  }
  return state.next[kind]++;
}
