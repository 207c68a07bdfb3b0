// Decides how a session's pty is read, so that a flood in it holds up no other session.
//
// A flood is cheapest to read in large batches. It is read in small pieces instead, with rests, in two cases:
// - It is made of status reports, each of which costs the daemon as much as several kilobytes of text. The pty then rests
//   for several times as long as the reports took.
// - Someone is typing in another session. A keystroke would wait behind each batch, and its echo needs a free core.

/** No program that reports for people prints so many at once. */
export const FLOOD_REPORTS = 32;

/** Several times what a report costs, so that a flood takes a small share of the daemon's time. */
export const REST_MS_PER_REPORT = 0.03;

/** Someone who has typed this recently is likely to type again. */
export const TYPING_MS = 1000;

/** An echo is back at the terminal in this time. A fast typist takes 3% from another session's flood. */
export const ECHO_MS = 3;

/** When a client last typed, and into which session. The pacers of a daemon share one. */
export class LastKeystroke {
  into: ReadPacer | undefined;
  at = -Infinity;
}

export class ReadPacer {
  /** Whether the next read may be a batch. */
  batches = true;
  private counted = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly lastKeystroke: LastKeystroke,
    private readonly rested: () => void,
  ) {}

  get resting(): boolean {
    return this.timer !== undefined;
  }

  noteTyping(now: number): void {
    this.lastKeystroke.into = this;
    this.lastKeystroke.at = now;
  }

  /** Call it after each chunk, with the number of reports that the session has printed in all. */
  afterChunk(totalReports: number, now: number): void {
    const { into, at } = this.lastKeystroke;
    const sinceTypedBeside = into === this ? Infinity : now - at;
    const reports = totalReports - this.counted;
    this.counted = totalReports;
    this.batches = reports < FLOOD_REPORTS && sinceTypedBeside >= TYPING_MS;
    if (reports >= FLOOD_REPORTS) this.rest(reports * REST_MS_PER_REPORT);
    else if (sinceTypedBeside < ECHO_MS) this.rest(ECHO_MS);
  }

  private rest(ms: number): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.rested();
    }, ms);
  }
}
