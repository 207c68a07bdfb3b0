// Remembers the rows that a resize has taken out of history and back onto the screen.
//
// They enter history a second time, with a new stamp. A terminal that did not follow that resize, as when a larger
// client came and went, still has them in its scrollback, and must not be sent them again.
import * as v from 'valibot';
import { toText } from '../../protocol/bytes';
import { PULLED_ROWS_MAX } from '../limits';
import { withoutTabs } from '../paint/tabs';
import { plainText } from '../tokens';
import type { History } from './history';
import type { HistoryRow } from './history-block';

/** A row that begins a line starts with a newline, so rows of any width join into the same text. */
const textOf = ({ bytes }: HistoryRow) => plainText(withoutTabs(toText(bytes)));

/** `stamp` is the one that the row had in history. */
export const SavedPulledRows = v.array(v.object({ text: v.string(), stamp: v.number(), pulledAt: v.number() }));

export class PulledRows {
  constructor(private rows: v.InferOutput<typeof SavedPulledRows> = []) {}

  save(): v.InferOutput<typeof SavedPulledRows> {
    return [...this.rows];
  }

  /** A resize has laid out the `taken` rows again. `kept` went back into history, and the rest is on the screen. */
  note(taken: HistoryRow[], kept: HistoryRow[], pulledAt: number): void {
    let toPass = kept.map(textOf).join('').length;
    for (const row of taken) {
      const text = textOf(row);
      if (toPass < text.length) this.rows.push({ text: text.slice(Math.max(toPass, 0)), stamp: row.stamp, pulledAt });
      toPass -= text.length;
    }
    this.rows = this.rows.slice(-PULLED_ROWS_MAX);
  }

  /** The first row of history that a terminal at this position lacks. A row that was changed on the screen is new. */
  firstUnknown(history: History, position: number): number {
    let row = history.rowAfter(position);
    // A later resize pulls earlier rows.
    let known = this.rows
      .filter(({ stamp, pulledAt }) => stamp <= position && pulledAt > position)
      .sort((a, b) => b.pulledAt - a.pulledAt)
      .reduce((all, { text }) => all + text, '');
    // The known text may begin inside a line that has since been rewrapped. So that line's rows need only be substrings
    // of it.
    const [restOfLine = ''] = known.split('\n', 1);
    let insideLine = true;
    known = known.slice(restOfLine.length);
    for (const text of history.rowsBetween(row, row + (known || restOfLine ? PULLED_ROWS_MAX : 0)).map(textOf)) {
      insideLine &&= !text.startsWith('\n');
      if (!(insideLine ? restOfLine.includes(text) : known.startsWith(text))) break;
      if (!insideLine) known = known.slice(text.length);
      row++;
    }
    return row;
  }
}
