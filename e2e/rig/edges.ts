// The two sides of a limit.
import { within } from '../../protocol/wait';

/** Real time passes under a TestClock too. A test has this long to act before a timeout, or to see it take effect. */
const MARGIN_MS = 2000;

export function range(length: number): number[] {
  return Array.from({ length }, (_, at) => at);
}

/** How far a test may move the clock, and still act before this timeout. */
export function justUnder(limitMs: number): number {
  return limitMs - Math.min(MARGIN_MS, limitMs / 2);
}

/** For what a timeout causes once the clock has been moved. Waiting longer would let a later timeout pass the test. */
export async function soon<Value>(promise: Promise<Value>): Promise<Value> {
  const settled = await within(
    MARGIN_MS,
    promise.then((value) => ({ value })),
  );
  if (!settled) throw new Error('the timeout has passed, and has had no effect');
  return settled.value;
}
