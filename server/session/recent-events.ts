// The last things that happened in a session besides its output, so that a `muxa tail` which an upgrade or a crash has cut
// off misses none of them.
import * as v from 'valibot';
import { count } from '../../protocol/fields';
import { SessionEvent } from '../../protocol/script';

/** A tail is back within seconds, in which a shell prints a few marks. */
export const RECENT_EVENTS_MAX = 32;

/** Events that wait for the rest of their chunk of output. Past that many, a flood of bells is thinned out. */
const IN_ONE_CHUNK_MAX = 256;

export const NumberedEvent = v.object({ serial: count, offset: count, event: SessionEvent });
export type NumberedEvent = v.InferOutput<typeof NumberedEvent>;

export class RecentEvents {
  constructor(private readonly list: NumberedEvent[] = []) {}

  get lastSerial(): number {
    return this.list.at(-1)?.serial ?? 0;
  }

  /** `offset` is where it stands in the output. */
  add(event: SessionEvent, offset: number): void {
    if (this.list.push({ serial: this.lastSerial + 1, offset, event }) > 2 * IN_ONE_CHUNK_MAX)
      this.list.splice(0, IN_ONE_CHUNK_MAX);
  }

  after(serial: number): NumberedEvent[] {
    return serial < this.lastSerial ? this.list.slice(serial - this.lastSerial) : [];
  }

  save(): NumberedEvent[] {
    return this.list.slice(-RECENT_EVENTS_MAX);
  }
}
