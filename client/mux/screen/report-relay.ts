// Keeps the terminal's program status and progress bar equal to those of the session in sight.
//
// The daemon takes reports out of a session's output, and sends its records in the directory. So the terminal gets them
// whether the session is passed through or painted, and only as this client has spelled them.
import type { Reports } from '../../../protocol/status';
import { CLEAR_REPORTS, formatProgress, formatReport } from '../../../terminal/scan/status';

export class ReportRelay {
  /** The last report that the terminal was given for each id, and the session that they came from. */
  private given = new Map<string, string>();
  private source: object | undefined;
  private bar: { sequence: string; renewals: number } | undefined;

  /** The sequences that bring the terminal to these reports. The caller must write them. */
  changeTo(source?: object, { records, bar, barRenewals }: Reports = { records: [], barRenewals: 0 }): string {
    // The most urgent record is written last, for a terminal that shows only the latest.
    const wanted = new Map(records.map((record) => [record.id, formatReport(record)] as const).reverse());
    // Clearing one id would also clear those below it.
    const clears = [...this.given.keys()].some((id) => source !== this.source || !wanted.has(id));
    const reports = [...wanted].flatMap(([id, report]) => (clears || this.given.get(id) !== report ? report : []));
    const wantedBar = bar && { sequence: formatProgress(bar), renewals: barRenewals };
    const barChanges = wantedBar?.sequence !== this.bar?.sequence || wantedBar?.renewals !== this.bar?.renewals;
    [this.given, this.source, this.bar] = [wanted, source, wantedBar];
    return `${clears ? CLEAR_REPORTS : ''}${reports.join('')}${barChanges ? formatProgress(bar) : ''}`;
  }
}
