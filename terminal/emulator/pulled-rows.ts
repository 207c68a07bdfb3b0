// Remembers the rows that a resize has taken out of history and back onto the screen.
//
// They enter history a second time, with a new stamp. A terminal that did not follow that resize, as when a larger
// client came and went, still has them in its scrollback, and must not be sent them again.
import { toText } from '../../protocol/bytes';
import { PULLED_ROWS_MAX } from '../limits';
import { plainText } from '../tokens';
import type { History } from './history';
import type { HistoryRow } from './history-block';

/** Each row that begins a line begins with a newline. Rows of any width then join into the same text. */
const textOf = ({ bytes }: HistoryRow) => plainText(toText(bytes));

export class PulledRows {
  /** `stamp` is the one that the row had in history. */
  private rows: { text: string; stamp: number; pulledAt: number }[] = [];

  /** A resize has laid the newest rows out again, and of their text only `kept` is still in history. */
  note(taken: HistoryRow[], kept: HistoryRow[], pulledAt: number): void {
    let toPass = kept.map(textOf).join('').length;
    for (const row of taken) {
      const text = textOf(row);
      if (toPass < text.length) this.rows.push({ text: text.slice(Math.max(toPass, 0)), stamp: row.stamp, pulledAt });
      toPass -= text.length;
    }
    this.rows = this.rows.slice(-PULLED_ROWS_MAX);
  }

  clear(): void {
    this.rows = [];
  }

  /** The first row of history that a terminal at this position lacks. A row that was changed on the screen is new. */
  firstUnknown(history: History, position: number): number {
    let row = history.rowAfter(position);
    // A later resize pulls earlier rows.
    let known = this.rows
      .filter(({ stamp, pulledAt }) => stamp <= position && pulledAt > position)
      .sort((a, b) => b.pulledAt - a.pulledAt)
      .reduce((all, { text }) => all + text, '');
    // It may begin inside a line, which has been wrapped elsewhere since. So that line's rows only have to be part of it.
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
