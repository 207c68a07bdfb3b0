// Waiting, always with a deadline and a message that says what never happened.
import { setTimeout as sleep } from 'node:timers/promises';

/** Only a failing test waits this long, so it can be generous to a loaded machine. */
export const PATIENCE_MS = 20_000;

export const POLL_MS = 20;

type Description = string | (() => string);
type Found<Value> = Exclude<Value, undefined | null | false | '' | 0>;

function timedOut(what: Description): Error {
  return new Error(`timed out waiting for ${typeof what === 'string' ? what : what()}`);
}

/** Polls until the condition gives a truthy value, and returns it. For state that sends no event. */
export async function until<Value>(
  condition: () => Value | Promise<Value>,
  what: Description = String(condition),
  timeoutMs = PATIENCE_MS,
): Promise<Found<Value>> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const value = await condition();
    if (value) return value as Found<Value>;
    if (performance.now() > deadline) throw timedOut(what);
    await sleep(POLL_MS);
  }
}

/** Lets tests wait on an object's state: each condition is tried again whenever the object says that it changed. */
export class Changes {
  private readonly waiters = new Set<() => void>();

  notify(): void {
    for (const attempt of [...this.waiters]) attempt();
  }

  /** Resolves with the first value that is not undefined. A condition that throws ends the wait. */
  wait<Value>(condition: () => Value | undefined, what: Description, timeoutMs = PATIENCE_MS): Promise<Value> {
    return new Promise((resolve, reject) => {
      const finish = (settle: () => void) => {
        clearTimeout(timer);
        this.waiters.delete(attempt);
        settle();
      };
      const attempt = () => {
        try {
          const value = condition();
          if (value !== undefined) finish(() => resolve(value));
        } catch (error) {
          finish(() => reject(error));
        }
      };
      const timer = setTimeout(() => finish(() => reject(timedOut(what))), timeoutMs);
      this.waiters.add(attempt);
      attempt();
    });
  }
}
