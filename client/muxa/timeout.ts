// Limits how long something may take.
import { Failure, usageFailure } from '../../protocol/failure';
import { timeLimit, untilAborted } from '../../protocol/wait';
import type { Patience } from './api';

/** Rejects at the time limit or an abort, even if `action` is stuck. Always aborts `action`'s signal in the end. */
export async function withTimeout<Value>(
  { timeout, signal }: Patience,
  [overdue, advice]: [summary: string, advice?: string],
  action: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  if (timeout !== undefined && !(timeout > 0))
    throw usageFailure('a timeout is a number of seconds above 0', 'give one');
  signal?.throwIfAborted();
  const controller = new AbortController();
  const cancel = timeLimit((timeout ?? Infinity) * 1000, signal, () =>
    controller.abort(
      signal?.aborted ? signal.reason : new Failure('timeout', `after ${timeout} s, ${overdue}`, advice),
    ),
  );
  try {
    const aborted = untilAborted(controller.signal).then(() => Promise.reject(controller.signal.reason));
    return await Promise.race([aborted, action(controller.signal)]);
  } finally {
    cancel();
    controller.abort(null);
  }
}
