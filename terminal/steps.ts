// Long work is written as a generator that yields between short steps, so that the daemon can serve others meanwhile.

/** Does all of the steps now. */
export function finishSteps<Value>(steps: Iterator<void, Value>): Value {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}
