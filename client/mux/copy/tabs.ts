// Makes each tab one cell, as in vi. A row of history has a cell for each column of a tab; see terminal/paint/tabs.ts.
import type { Cell } from '../../../terminal/paint/line';
import { TAB_PART, tabPartIn } from '../../../terminal/paint/tabs';

/** The parts that are just outside a row, if a wrap has cut a tab there. */
interface Neighbours {
  before(): Cell | undefined;
  after(): Cell | undefined;
}

const partOf = (cell: Cell | undefined) => (cell?.text.startsWith(' ') ? tabPartIn(cell.style) : 0);
const goesOn = (part: number) => part === TAB_PART.first || part === TAB_PART.middle;
const follows = (part: number) => part === TAB_PART.middle || part === TAB_PART.last;

/** The rest of a tab that began on the row above is a cell with no text. A tab that lacks a part stays as spaces. */
export function joinTabs(cells: Cell[], neighbours: Neighbours): Cell[] {
  const parts = cells.map(partOf);
  const partAt = (at: number) => parts[at] ?? partOf(at < 0 ? neighbours.before() : neighbours.after());
  const joined: Cell[] = [];
  for (let start = 0, end = 1; start < cells.length; start = end++) {
    while (end < cells.length && goesOn(partAt(end - 1)) && follows(partAt(end))) end++;
    const run = cells.slice(start, end);
    const isRest = follows(partAt(start));
    const begins = isRest ? goesOn(partAt(start - 1)) : partAt(start) !== 0;
    if (!begins || (goesOn(partAt(end - 1)) && !follows(partAt(end)))) joined.push(...run);
    else {
      const text = (isRest ? '' : '\t') + run.map((cell) => cell.text.slice(1)).join('');
      joined.push({ text, width: run.length, style: (run[0] as Cell).style });
    }
  }
  return joined;
}

/** A cell's text as it is painted, with spaces for a tab. */
export function paintedText({ text, width }: Cell): string {
  return /^\t*$/.test(text) ? ' '.repeat(width) : text.replace(/^\t/, ' '.repeat(width)).replaceAll('\t', '');
}
