// Limits how long something may take.
import { Failure, usageFailure } from '../../protocol/failure';
import { untilAborted } from '../../protocol/responder';
import type { Patience } from './api';

/** The longest that a timer can wait: 24 days. */
const TIMER_MAX_MS = 2 ** 31 - 1;

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Rejects when the time is up or the caller aborts, even if `action` is stuck. Its signal aborts however it ends. */
export async function withTimeout<Value>(
  { timeout, signal }: Patience,
  [overdue, advice]: [summary: string, advice?: string],
  action: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  if (timeout !== undefined && !(timeout > 0))
    throw usageFailure('a timeout is a number of seconds above 0', 'give one');
  signal?.throwIfAborted();
  const controller = new AbortController();
  const abort = () => controller.abort(signal?.reason);
  const expire = () => controller.abort(new Failure('timeout', `after ${timeout} s, ${overdue}`, advice));
  const timer = timeout === undefined ? undefined : setTimeout(expire, Math.min(timeout * 1000, TIMER_MAX_MS));
  signal?.addEventListener('abort', abort);
  try {
    const aborted = untilAborted(controller.signal).then(() => Promise.reject(controller.signal.reason));
    return await Promise.race([aborted, action(controller.signal)]);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
    controller.abort(null);
  }
}
