// One session's program status: takes in its program's reports, and publishes the result at a bounded rate.
//
// A report only changes a record. All other work, such as attention, listings, tails and the journal, follows from
// publishing. A burst of changes is published one by one. After that, publishing waits its turn and takes the latest
// state, so a flood of reports costs the daemon little more than reading them.

import * as v from 'valibot';
import { count } from '../../../protocol/fields';
import { type ProgramStatus, RECORDS_PASSED_ON_MAX, type Reports, type StatusRecord } from '../../../protocol/status';
import type { StatusChange } from '../../../terminal/scan/status';
import { RECORDS_MAX, SavedRecords, StatusRecords } from './records';

/** So many changes may be published at once, and then one in each `gapMs`. Nobody reads a status faster. */
export const PUBLISHING = { burst: 16, gapMs: 100 };

/** Some terminals hide a progress bar that has not been repeated for a while, so a repeat is passed on this often. */
const BAR_RENEWAL_MS = 3000;

export const SavedStatus = v.object({ ...SavedRecords.entries, since: count });
type SavedStatus = v.InferOutput<typeof SavedStatus>;

export interface StatusContext {
  /** A record has newly become `blocked`, `done` or `error`. */
  wantsAttention(record: StatusRecord): void;
  /** Something that clients are shown has changed. `statusChanged`: `current` is among that. */
  published(statusChanged: boolean): void;
}

export class SessionStatus {
  /** As last published. */
  current: ProgramStatus | null;
  /** When the state of `current` began, by the wall clock. */
  since: number;
  private readonly records: StatusRecords;
  /** The ids of the records that have something new to say since the last publishing. */
  private readonly news = new Set<string>();
  /** The ids of the records that were blocked when something was last typed, and have not been reported since. */
  private answered = new Set<string>();
  private barRenewals = 0;
  private barRenewedAt = -Infinity;
  private publishedReports: string;
  /** The time from which a whole burst may be published again. */
  private restedAt = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    saved: SavedStatus | undefined,
    private readonly context: StatusContext,
  ) {
    this.records = new StatusRecords(saved);
    this.current = this.records.status();
    this.since = saved?.since ?? 0;
    this.publishedReports = JSON.stringify(this.reports);
  }

  /** By the very latest report, whether or not that has been published. */
  get blocked(): boolean {
    return this.records.status()?.state === 'blocked';
  }

  /** Whether a report has come since the shell's last prompt. */
  get isReporting(): boolean {
    return this.records.ranked().some(({ age }) => age === 'current');
  }

  /** Whether a new prompt would change anything. */
  get awaitsPrompt(): boolean {
    return this.isReporting || this.records.bar !== undefined;
  }

  get reports(): Reports | undefined {
    const { bar } = this.records;
    const shown = this.records.ranked().filter(({ age }) => age !== 'past');
    const records = shown.slice(0, RECORDS_PASSED_ON_MAX).map(({ age: _, ...record }) => record);
    return bar || records.length > 0 ? { records, bar, barRenewals: this.barRenewals } : undefined;
  }

  /** The status to show to people. Without a message it has the record's title, or else the terminal's. */
  shown(terminalTitle: string): ProgramStatus | null {
    const { current, records } = this;
    const [main] = records.ranked();
    if (!current || (main?.age === 'past' && !records.bar)) return null;
    const title = main?.state === current.state ? main.title : null;
    return { ...current, message: current.message ?? title ?? (terminalTitle || null) };
  }

  save(): SavedStatus | undefined {
    return this.records.empty ? undefined : { ...this.records.save(), since: this.since };
  }

  apply(change: StatusChange): void {
    if (this.records.empty && change.type !== 'record' && change.type !== 'bar') return;
    if (change.type === 'record') this.noteNews(change.record);
    if (change.type === 'bar') this.renewBar();
    this.records.apply(change);
    this.schedule();
  }

  /** Call it when something is typed. `entered`: that included Enter. */
  onInput(entered: boolean): void {
    if (this.records.empty) return;
    const blocked = this.records.ranked().filter(({ state }) => state === 'blocked');
    this.answered = new Set(blocked.map(({ id }) => id));
    if (entered) this.beginCommand();
  }

  beginCommand(): void {
    if (this.records.beginCommand()) this.schedule();
  }

  /** The session's program has ended. */
  end(): void {
    this.records.apply({ type: 'prompt' });
    this.publish();
  }

  /** Publishes what is waiting its turn. */
  flush(): void {
    if (this.timer) this.publish();
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  /** A repeated report is no news, unless it follows an answer: then the program has asked the same thing again. */
  private noteNews({ id, state, kind, message }: StatusRecord): void {
    const before = this.records.get(id);
    const isRepeat =
      before?.age === 'current' && before.state === state && before.kind === kind && before.message === message;
    const wasAnswered = this.answered.delete(id);
    if (state === 'working' || state === 'idle') this.news.delete(id);
    else if (!isRepeat || wasAnswered) this.news.add(id);
    // Forget the ids of records that have been evicted.
    if (this.news.size > 2 * RECORDS_MAX)
      for (const each of this.news) this.records.get(each) ?? this.news.delete(each);
  }

  private renewBar(): void {
    const now = performance.now();
    if (now - this.barRenewedAt < BAR_RENEWAL_MS) return;
    this.barRenewedAt = now;
    this.barRenewals++;
  }

  private schedule(): void {
    if (this.timer) return;
    const wait = this.restedAt - (PUBLISHING.burst - 1) * PUBLISHING.gapMs - performance.now();
    if (wait <= 0) this.publish();
    else this.timer = setTimeout(() => this.publish(), wait).unref();
  }

  private publish(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.restedAt = Math.max(this.restedAt, performance.now()) + PUBLISHING.gapMs;
    const [before, status] = [this.current, this.records.status()];
    const reports = JSON.stringify(this.reports);
    const statusChanged = JSON.stringify(status) !== JSON.stringify(before);
    const reportsChanged = reports !== this.publishedReports;
    if (status?.state !== before?.state) this.since = Date.now();
    this.current = status;
    this.publishedReports = reports;
    // A part that is done while the rest works on needs nobody.
    const news = this.records
      .ranked()
      .find(({ id, state }) => this.news.has(id) && (state !== 'done' || id === '' || status?.state === 'done'));
    this.news.clear();
    if (news) this.context.wantsAttention(news);
    if (statusChanged || reportsChanged) this.context.published(statusChanged);
  }
}
