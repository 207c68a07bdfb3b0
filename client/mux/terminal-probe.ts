// Asks the user's terminal about itself: at the start, and again whenever its answers may have changed.
import type { TerminalReport } from '../../protocol/screen';
import { Condition, within } from '../../protocol/wait';
import { isComplete, probeQueries, schemeOf, withReply } from '../../terminal/input/probe';

/** A terminal that has not replied by then is not waited for. It is a round trip between continents. */
const FIRST_REPLY_MS = 300;

/** One that has begun to answer gets this long to finish. */
const LAST_REPLY_MS = 1000;

/** Asking again waits this long, for the end of a drag or for a gap in the output. */
const SETTLE_MS = 50;

/** A terminal that does not announce a new theme is asked again at the first key after this long. */
export const STALE_MS = 30_000;

export interface ProbeContext {
  write(queries: string): void;
  /** A query could be written now. */
  canAsk(): boolean;
  /** The colours that a program has changed, by name. The terminal's own cannot be learnt meanwhile. */
  changedColours(): Iterable<string>;
  /** Part of a reply has been read. */
  isReplying(): boolean;
  /** What the terminal has said of itself. A late answer and each change cause another. */
  report(report: TerminalReport): void;
}

export class TerminalProbe {
  private report: TerminalReport = {};
  private reported = '';
  private askedAt = 0;
  private stopped = false;
  private timer: NodeJS.Timeout | undefined;
  private answered: Promise<void> = Promise.resolve();
  private readonly completed = new Condition();

  constructor(private readonly context: ProbeContext) {}

  /** Replies are on their way. */
  get due(): boolean {
    return !isComplete(this.report);
  }

  /** It has said whether it is dark or light, and so will say when that changes. */
  get announcesScheme(): boolean {
    return this.report.scheme !== undefined;
  }

  start(): void {
    this.ask({ first: true });
  }

  /** Resolves when no reply is due that would land in the user's own shell. */
  stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    return this.answered;
  }

  /** A terminal that told nothing of its looks is left alone. */
  refresh(): void {
    const { background, cell, scheme } = this.report;
    if (this.stopped || !(background || cell || scheme)) return;
    clearTimeout(this.timer);
    const askOrWait = () => (this.context.canAsk() && !this.awaiting ? this.ask({ first: false }) : this.refresh());
    this.timer = setTimeout(askOrWait, SETTLE_MS);
  }

  /** For a sign that the user may have been in the terminal's settings. */
  refreshUnlessAnnounced(staleMs: number): void {
    if (!this.announcesScheme && !this.timer && Date.now() - this.askedAt >= staleMs) this.refresh();
  }

  take(reply: string): void {
    const scheme = schemeOf(reply);
    if (scheme) {
      const answersQuery = this.due && !this.announcesScheme && !this.reported;
      this.report = { ...this.report, scheme };
      if (!answersQuery) this.refresh();
    } else if (this.due) {
      this.report = withReply(this.report, reply);
      if (this.due) return;
      this.completed.notify();
      this.tell(this.report);
    }
  }

  private get awaiting(): boolean {
    return this.due && Date.now() - this.askedAt < FIRST_REPLY_MS + LAST_REPLY_MS;
  }

  private ask({ first }: { first: boolean }): void {
    const { attributes, ...known } = this.report;
    this.report = known;
    this.timer = undefined;
    this.askedAt = Date.now();
    this.context.write(probeQueries(process.env.TERM ?? '', { first, except: [...this.context.changedColours()] }));
    this.answered = this.awaitReplies(attributes);
  }

  private async awaitReplies(earlierAttributes: string | undefined): Promise<void> {
    const complete = this.completed.next();
    await within(FIRST_REPLY_MS, complete);
    if (Object.keys(this.report).length > 0 || this.context.isReplying()) await within(LAST_REPLY_MS, complete);
    if (this.due) this.tell({ ...this.report, attributes: earlierAttributes });
  }

  private tell(report: TerminalReport): void {
    const text = JSON.stringify(Object.entries(report).sort());
    if (text !== this.reported) this.context.report(report);
    this.reported = text;
  }
}
