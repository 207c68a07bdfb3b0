// What has happened in a session and its reader has not yet taken. Past a limit, the oldest output is forgotten.
import type { Happening } from './script';

/** Rides out a burst such as a long build log, and is all that a stalled reader can cost. */
export const TAIL_QUEUE_MAX = 16 * 1024 * 1024;

/** What an entry costs beside its bytes, so that many small ones are bounded too. */
const ENTRY_COST = 256;

function costOf(happening: Happening): number {
  return ENTRY_COST + (happening.type === 'output' ? happening.bytes.length : 0);
}

export class TailQueue {
  private readonly entries: Happening[] = [];
  private cost = 0;

  push(happening: Happening): void {
    this.entries.push(happening);
    this.cost += costOf(happening);
    while (this.cost > TAIL_QUEUE_MAX) this.take();
  }

  take(): Happening | undefined {
    const happening = this.entries.shift();
    if (happening) this.cost -= costOf(happening);
    return happening;
  }
}
