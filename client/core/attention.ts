// Keeps a copy of the attention of all of one daemon's sessions, across redials, and reports what is new.
import type { Attention, AttentionReport } from '../../protocol/attention';
import { WATCH_ATTENTION } from '../../protocol/requests';
import type { LinkUser } from './client';
import type { Connection } from './handshake';

/** More than a daemon has, live and ended. A client does not trust it to keep to that. */
const REPORTS_MAX = 8192;

export interface AttentionEvents {
  /** The live sessions that had attention before this client's first link. */
  found(reports: AttentionReport[]): void;
  raised(report: AttentionReport, attention: Attention): void;
  cleared(id: string): void;
}

export class AttentionWatch implements LinkUser {
  /** By session id. Each has some attention. */
  readonly reports = new Map<string, AttentionReport>();
  private begun = false;

  constructor(private readonly events: AttentionEvents) {}

  connect({ caller }: Connection): void {
    let whole = true;
    const onEvent = ({ sessions }: { sessions: AttentionReport[] }) => {
      const listed = new Set(sessions.map(({ id }) => id));
      for (const id of whole ? this.reports.keys() : []) if (!listed.has(id)) this.clear(id);
      for (const report of sessions) this.update(report);
      if (!this.begun) this.events.found(sessions.filter(({ fate }) => fate === 'live'));
      this.begun = true;
      whole = false;
    };
    // A daemon up to 0.3.0 has no attention.
    caller.call(WATCH_ATTENTION, {}, { onEvent }).catch(() => {});
  }

  private update(report: AttentionReport): void {
    const known = this.reports.get(report.id)?.attention ?? [];
    if (report.fate === 'gone' || report.attention.length === 0) this.clear(report.id);
    else if (known.length > 0 || this.reports.size < REPORTS_MAX) this.reports.set(report.id, report);
    for (const attention of this.begun ? report.attention : []) {
      const isNew = !known.some(
        ({ kind, at, text }) => kind === attention.kind && at === attention.at && text === attention.text,
      );
      if (isNew) this.events.raised(report, attention);
    }
  }

  private clear(id: string): void {
    if (this.reports.delete(id)) this.events.cleared(id);
  }
}
