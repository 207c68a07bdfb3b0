// `wait-for`: channels on which one script signals another, and locks.
import { tmuxFailure } from '../../../protocol/tmux/failure';
import type { Call, Command } from '../call';

/** Channels that are signalled with nobody waiting, or locked. The oldest signal is forgotten to make room. */
export const CHANNELS_MAX = 10_000;

interface Waiter {
  channel: string;
  wantsLock: boolean;
  wake(): void;
}

/** In the order in which they came. A waiter belongs to its link, and its client asks again after an upgrade. */
const waiters = new Set<Waiter>();

async function block({ caller, frame }: Call, channel: string, wantsLock: boolean): Promise<void> {
  caller.signal.throwIfAborted();
  caller.flush(frame.rest);
  await new Promise<void>((resolve, reject) => {
    const waiter = { channel, wantsLock, wake: resolve };
    waiters.add(waiter);
    caller.signal.addEventListener('abort', () => waiters.delete(waiter) && reject(caller.signal.reason));
  });
  caller.flush();
}

function wake(waiter: Waiter): void {
  waiters.delete(waiter);
  waiter.wake();
}

async function waitFor(call: Call): Promise<void> {
  const { flags, server } = call;
  const { state } = server;
  const [channel = ''] = flags.operands;
  const waiting = (wantsLock: boolean) =>
    [...waiters].filter((each) => each.channel === channel && each.wantsLock === wantsLock);
  const without = (channels: string[]) => channels.filter((each) => each !== channel);
  if (flags.has('S')) {
    const woken = waiting(false);
    for (const waiter of woken) wake(waiter);
    if (woken.length === 0) state.woken = [...without(state.woken).slice(1 - CHANNELS_MAX), channel];
  } else if (flags.has('L')) {
    if (state.locked.includes(channel)) return block(call, channel, true);
    if (state.locked.length >= CHANNELS_MAX) throw tmuxFailure(`${CHANNELS_MAX} channels are locked; unlock some`);
    state.locked.push(channel);
  } else if (flags.has('U')) {
    if (!state.locked.includes(channel)) throw tmuxFailure(`channel ${channel} not locked`);
    const [next] = waiting(true);
    if (next) wake(next);
    else state.locked = without(state.locked);
  } else if (state.woken.includes(channel)) state.woken = without(state.woken);
  else await block(call, channel, false);
}

export const WAIT_FOR: Command = {
  name: 'wait-for',
  flags: 'LSU',
  operands: [1, 1],
  usage: '[-L|-S|-U] channel',
  waits: true,
  run: waitFor,
};
