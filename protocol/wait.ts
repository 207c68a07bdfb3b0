// Waiting: for a time, for an abort, or until a condition holds.

/** The longest that a timer can wait: 24 days. */
const TIMER_MAX_MS = 2 ** 31 - 1;

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

export function untilAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));
}

/** Calls `giveUp` after `ms`, which may be Infinity, or when the signal aborts. Returns the function that cancels that. */
export function timeLimit(ms: number, signal: AbortSignal | undefined, giveUp: () => void): () => void {
  const delay = signal?.aborted ? 0 : ms;
  const timer = delay < Infinity ? setTimeout(giveUp, Math.min(delay, TIMER_MAX_MS)) : undefined;
  signal?.addEventListener('abort', giveUp);
  return () => {
    clearTimeout(timer);
    signal?.removeEventListener('abort', giveUp);
  };
}

/** The promise's value, or undefined if it takes longer than `ms`. */
export function within<Value>(ms: number, promise: Promise<Value>): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    const cancel = timeLimit(ms, undefined, () => resolve(undefined));
    promise.then(resolve, reject).finally(cancel);
  });
}

/** A condition variable: one side changes some state and calls `notify`, and the other waits for that. */
export class Condition {
  private readonly waiters: (() => void)[] = [];

  readonly notify = (): void => {
    for (const wake of this.waiters.splice(0)) wake();
  };

  /** Resolves at the next `notify`. */
  next(): Promise<void> {
    return new Promise((resolve) => this.waiters.push(resolve));
  }

  async until(holds: () => unknown): Promise<void> {
    while (!holds()) await this.next();
  }
}
