// Decides how a session's pty is read, so that a flood in it holds up no other session.
//
// A flood is cheapest to read in large batches. It is read in small pieces instead, with rests, in two cases:
// - It is made of status reports, each of which costs the daemon as much as several kilobytes of text. The pty then rests
//   for several times as long as the reports took.
// - Someone is typing in another session. A keystroke would wait behind each batch, and its echo needs a free core. So at
//   each keystroke the flood *gives way*: for a moment its pty is not read, and its tile is not emulated.

/** No program that reports for people prints so many at once. */
export const FLOOD_REPORTS = 32;

/** Several times what a report costs, so that a flood takes a small share of the daemon's time. */
export const REST_MS_PER_REPORT = 0.03;

/** Someone who has typed this recently is likely to type again. */
export const TYPING_MS = 1000;

/** An echo is back at the terminal in this time. A fast typist takes 3% from another session's flood. */
export const ECHO_MS = 3;

/** A flood gives way no more often than this, so that a long paste does not stop it. Nobody types as fast. */
export const GIVE_WAY_GAP_MS = 4 * ECHO_MS;

/** When a client last typed, and into which session. The pacers of a daemon share one. */
export class LastKeystroke {
  into: ReadPacer | undefined;
  at = -Infinity;
  /** The pacers of other sessions that have had output within TYPING_MS of it. They give way at the next keystroke. */
  readonly beside = new Set<ReadPacer>();
}

export class ReadPacer {
  /** Whether the next read may be a batch. */
  batches = true;
  private counted = 0;
  private restTimer: NodeJS.Timeout | undefined;
  private echoTimer: NodeJS.Timeout | undefined;
  private gaveWayAt = -Infinity;

  /** `onChange` is called when `resting` or `givingWay` has changed, other than in `afterChunk`. */
  constructor(
    private readonly lastKeystroke: LastKeystroke,
    private readonly onChange: () => void,
  ) {}

  get resting(): boolean {
    return this.restTimer !== undefined || this.givingWay;
  }

  get givingWay(): boolean {
    return this.echoTimer !== undefined;
  }

  isBesideTyping(now: number): boolean {
    return this.sinceTypedBeside(now) < TYPING_MS;
  }

  noteTyping(now: number): void {
    const { lastKeystroke } = this;
    lastKeystroke.into = this;
    lastKeystroke.at = now;
    if (lastKeystroke.beside.size === 0) return;
    for (const pacer of lastKeystroke.beside) if (pacer !== this && pacer.giveWay(now)) pacer.onChange();
    lastKeystroke.beside.clear();
  }

  /** Call it after each chunk, with the number of reports that the session has printed in all. */
  afterChunk(totalReports: number, now: number): void {
    const sinceTypedBeside = this.sinceTypedBeside(now);
    const reports = totalReports - this.counted;
    this.counted = totalReports;
    this.batches = reports < FLOOD_REPORTS && sinceTypedBeside >= TYPING_MS;
    if (sinceTypedBeside < TYPING_MS) this.lastKeystroke.beside.add(this);
    if (sinceTypedBeside < ECHO_MS) this.giveWay(now);
    if (reports < FLOOD_REPORTS) return;
    this.restTimer ??= setTimeout(() => {
      this.restTimer = undefined;
      this.onChange();
    }, reports * REST_MS_PER_REPORT);
  }

  private sinceTypedBeside(now: number): number {
    const { into, at } = this.lastKeystroke;
    return into === this ? Infinity : now - at;
  }

  /** Returns whether it does. */
  private giveWay(now: number): boolean {
    if (now - this.gaveWayAt < GIVE_WAY_GAP_MS) return false;
    this.gaveWayAt = now;
    this.echoTimer ??= setTimeout(() => {
      this.echoTimer = undefined;
      this.onChange();
    }, ECHO_MS);
    return true;
  }
}
