// Round-robin scheduling of the sources of bulk data on a link.

/** Something with bulk data to send. It is asked only when the link has room, so nothing stale waits in a queue. */
export interface Source {
  /** Output goes ahead of bulk channels, such as forwarded ports. */
  readonly lane: 'output' | 'bulk';
  /** Sends about `budget` bytes at most. Returns false, having sent none, when it has nothing more for now. */
  pull(budget: number): boolean;
}

/** Bulk channels get one turn in this many while output is flooding, so that they never starve. */
const BULK_TURN = 4;

export class SendScheduler {
  private readonly waiting = { output: new Set<Source>(), bulk: new Set<Source>() };
  private turn = 0;

  /** Puts it at the end of its lane, unless it is waiting already. */
  add(source: Source): void {
    this.waiting[source.lane].add(source);
  }

  take(): Source | undefined {
    const [output] = this.waiting.output;
    const [bulk] = this.waiting.bulk;
    this.turn = (this.turn + 1) % BULK_TURN;
    const source = this.turn === 0 ? (bulk ?? output) : (output ?? bulk);
    if (source) this.waiting[source.lane].delete(source);
    return source;
  }

  clear(): void {
    this.waiting.output.clear();
    this.waiting.bulk.clear();
  }
}
