// Keeps any one turn of the event loop short. One process serves every shell, so long work is done as jobs of small
// steps. Jobs take turns, and when they have used up a turn's time, the rest waits until I/O has been served.

/** A delay this short is not felt in an echo, yet yielding this often barely slows a flood of output. */
const TURN_MS = 5;
/** Less work than this is added to the next turn's count, so that a keystroke costs no extra turn to reset it. */
const CARRIED_MS = 1;

/** Does one step, and returns whether there are more. */
export type Job = () => boolean;

const jobs: Job[] = [];
let spentMs = 0;
let draining = false;
let turnRequested = false;

function drain(): void {
  if (draining) return;
  draining = true;
  try {
    while (jobs.length > 0 && spentMs < TURN_MS) {
      const job = jobs.shift() as Job;
      const began = performance.now();
      if (job()) jobs.push(job);
      spentMs += performance.now() - began;
    }
  } finally {
    draining = false;
    if (!turnRequested && (spentMs > CARRIED_MS || jobs.length > 0)) {
      turnRequested = true;
      setImmediate(beginTurn);
    }
  }
}

function beginTurn(): void {
  turnRequested = false;
  spentMs = 0;
  drain();
}

/** The job begins at once, if this turn has time left. */
export function runSliced(job: Job): void {
  jobs.push(job);
  drain();
}

/** Runs the generator as a job, a step for each `yield`, and resolves with what it returns. */
export function runSteps<Value>(steps: Iterator<unknown, Value>, signal?: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) =>
    runSliced(() => {
      try {
        signal?.throwIfAborted();
        const step = steps.next();
        if (step.done) resolve(step.value);
        return !step.done;
      } catch (error) {
        reject(error);
        return false;
      }
    }),
  );
}

/** Runs the action as a job of one step. */
export function runInTurn<Value>(action: () => Value): Promise<Value> {
  return runSteps({ next: () => ({ done: true, value: action() }) });
}
