// A session's events that the reader of a tail has not yet taken. Past a limit, the oldest are dropped.
import type { TailEvent } from './script';

/** Holds a burst such as a long build log, and is all that a stalled reader can cost. */
export const TAIL_QUEUE_MAX = 16 * 1024 * 1024;

/** What an entry costs beside its bytes, so that many small ones are bounded too. */
const ENTRY_COST = 256;

function costOf(event: TailEvent): number {
  return ENTRY_COST + (event.type === 'output' ? event.bytes.length : 0);
}

export class TailQueue {
  private readonly entries: TailEvent[] = [];
  private cost = 0;

  push(event: TailEvent): void {
    this.entries.push(event);
    this.cost += costOf(event);
    while (this.cost > TAIL_QUEUE_MAX) this.take();
  }

  take(): TailEvent | undefined {
    const event = this.entries.shift();
    if (event) this.cost -= costOf(event);
    return event;
  }
}
