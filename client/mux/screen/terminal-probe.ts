// Queries the user's terminal for its colours and abilities, at the start and whenever they may have changed.
import { toText } from '../../../protocol/bytes';
import type { Size } from '../../../protocol/fields';
import type { TerminalReport } from '../../../protocol/screen';
import { Condition, within } from '../../../protocol/wait';
import { CSI } from '../../../terminal/codes';
import { isComplete, probeQueries, schemeOf, withReply } from '../../../terminal/input/probe';

/** How long to wait for the first reply. This is a round trip between continents. */
const FIRST_REPLY_MS = 300;

/** How long a terminal that has begun to reply gets to finish. */
const LAST_REPLY_MS = 1000;

/** The delay before querying again, so that a window drag can end or the output can pause. */
const SETTLE_MS = 50;

/** A terminal that has left this many queries of its cursor unanswered is not asked again. */
export const CURSOR_QUERIES_MAX = 4;

/** A terminal that does not report theme changes is queried again at the first keystroke after this long. */
export const STALE_MS = 30_000;

/** A report of the cursor's position. One for the first row can look like F3 with a modifier. */
const CURSOR_REPORT = /^\x1b\[([1-9]\d*);\d+R$/;

export interface ProbeContext {
  write(queries: string): void;
  size(): Size;
  /** A cell's size from the terminal's device, for a terminal that does not reply with it. */
  deviceCell(): Promise<TerminalReport['cell']>;
  /** Whether a query can be written now. */
  canAsk(): boolean;
  /** The colours that a program has changed. They are not queried, since the reply would be the program's colour. */
  changedColours(): Iterable<string>;
  /** Part of a reply has been read. */
  isReplying(): boolean;
  /** Called with the terminal's replies, and again after a late reply or a change. */
  report(report: TerminalReport): void;
}

export class TerminalProbe {
  private report: TerminalReport = {};
  private told: TerminalReport | undefined;
  private deviceCell: Promise<TerminalReport['cell']> | undefined;
  private deviceTimer: NodeJS.Timeout | undefined;
  private askedAt = 0;
  private stopped = false;
  private hasReplied = false;
  private timer: NodeJS.Timeout | undefined;
  private answered: Promise<void> = Promise.resolve();
  private readonly completed = new Condition();

  /** One function for each query of the cursor's row that the terminal has yet to answer, oldest first. */
  private readonly cursorQueries: ((row: number) => void)[] = [];
  private cursorAnswered: Promise<unknown> | undefined;

  constructor(private readonly context: ProbeContext) {}

  /** Replies are on their way. */
  get due(): boolean {
    return !isComplete(this.report);
  }

  /** The terminal has reported a dark or light scheme, and so will report a change of it. */
  get announcesScheme(): boolean {
    return this.report.scheme !== undefined;
  }

  start(): void {
    this.ask({ first: true });
  }

  /** Resolves when no more replies are expected. A reply after the exit would be typed into the user's shell. */
  stop(): Promise<unknown> {
    this.stopped = true;
    clearTimeout(this.timer);
    return Promise.all([this.answered, this.cursorAnswered]);
  }

  /** The terminal has replied to a query, and owes no more reports of its cursor than a window drag can explain. */
  get reportsCursor(): boolean {
    return this.hasReplied && !this.stopped && this.cursorQueries.length < CURSOR_QUERIES_MAX;
  }

  /** xterm cuts lines off when its window narrows. */
  get rewrapsLines(): boolean {
    return !this.report.name?.startsWith('XTerm(');
  }

  /** The cursor's row, counted from 0. Undefined if the terminal does not say in time. */
  cursorRow(): Promise<number | undefined> {
    this.context.write(`${CSI}6n`);
    const row = within(FIRST_REPLY_MS, new Promise<number>((resolve) => this.cursorQueries.push(resolve)));
    this.cursorAnswered = row;
    return row;
  }

  /** Returns whether this input was the answer to `cursorRow`. */
  takeCursorReport(input: Uint8Array): boolean {
    const row = this.cursorQueries.length > 0 && CURSOR_REPORT.exec(toText(input))?.[1];
    if (row) this.cursorQueries.shift()?.(Number(row) - 1);
    return Boolean(row);
  }

  /** Queries again, unless the terminal has never reported a colour, a cell size or a scheme. */
  refresh(): void {
    const { background, cell, scheme } = this.report;
    if (this.stopped || !(background || cell || scheme)) return;
    clearTimeout(this.timer);
    const askOrWait = () => (this.context.canAsk() && !this.awaiting ? this.ask({ first: false }) : this.refresh());
    this.timer = setTimeout(askOrWait, SETTLE_MS);
  }

  resized(): void {
    const { told } = this;
    this.refresh();
    if (this.stopped || !told?.cell || this.report.cell) return;
    clearTimeout(this.deviceTimer);
    this.deviceTimer = setTimeout(() => {
      this.deviceCell = undefined;
      void this.tell({ ...this.told, cell: undefined });
    }, SETTLE_MS).unref();
  }

  /** Called on a focus or a keystroke, since the user may have changed a theme that the terminal does not report. */
  refreshUnlessAnnounced(staleMs: number): void {
    if (!this.announcesScheme && !this.timer && Date.now() - this.askedAt >= staleMs) this.refresh();
  }

  take(reply: string): void {
    this.hasReplied = true;
    const scheme = schemeOf(reply);
    if (scheme) {
      const answersQuery = this.due && !this.announcesScheme && !this.told;
      this.report = { ...this.report, scheme };
      if (!answersQuery) this.refresh();
    } else if (this.due) {
      this.report = withReply(this.report, reply, this.context.size());
      if (this.due) return;
      this.completed.notify();
      void this.tell(this.report);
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
    if (this.due) void this.tell({ ...this.report, attributes: earlierAttributes });
  }

  private async tell(replies: TerminalReport): Promise<void> {
    let report = replies;
    if (!report.cell && !this.stopped) {
      this.deviceCell ??= this.context.deviceCell();
      report = { ...report, cell: await this.deviceCell };
    }
    const textOf = (each: TerminalReport) => JSON.stringify(Object.entries(each).sort());
    if (!this.told || textOf(report) !== textOf(this.told)) this.context.report(report);
    this.told = report;
  }
}
