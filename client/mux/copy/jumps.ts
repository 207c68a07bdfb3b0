// Where vi's jumps lead: to a character in the line, to a paragraph's edge, or to a matching bracket.
import type { CellPosition, HistoryText } from './text';

/** `f`, `F`, `t` or `T`, and the character after it. */
export interface CharacterJump {
  character: string;
  by: 1 | -1;
  /** The jump stops one cell before the character, as `t` and `T` do. */
  till: boolean;
}

const BRACKETS = '()[]{}';

/** How far to search for a matching bracket. This is the size of a large source file. */
const BRACKET_CELLS_MAX = 1_000_000;

/** Each position after `start`, in that direction. */
function* placesFrom(text: HistoryText, start: CellPosition, by: 1 | -1): Generator<CellPosition> {
  for (let place = text.step(start, by); place; place = text.step(place, by)) yield place;
}

/** `again` marks a repeated jump. A repeated `t` skips the character that it has just stopped before. */
export function toCharacter(
  text: HistoryText,
  start: CellPosition,
  { character, by, till }: CharacterJump,
  again: boolean,
) {
  const { from, to } = text.wholeLines(start.row, start.row);
  let before = start;
  for (const place of placesFrom(text, start, by)) {
    if (place.row < from.row || place.row > to.row) break;
    if (text.at(place) === character && !(till && again && before === start)) return till ? before : place;
    before = place;
  }
  return start;
}

/** The next blank row beyond some text, or else the end. */
export function toParagraph(text: HistoryText, start: CellPosition, by: 1 | -1): CellPosition {
  const isBlank = (row: number) => text.cells(row).every((cell) => cell.text === ' ');
  const inside = (row: number) => row + by >= 0 && row + by <= text.lastRow;
  let { row } = start;
  while (inside(row) && isBlank(row)) row += by;
  while (inside(row) && !isBlank(row)) row += by;
  return { row, cell: by > 0 ? text.lastCell(row) : 0 };
}

/** The match of the first bracket in the row from the cursor on. */
export function toBracket(text: HistoryText, start: CellPosition): CellPosition {
  const cell = text.cells(start.row).findIndex((each, index) => index >= start.cell && BRACKETS.includes(each.text));
  const first = { row: start.row, cell };
  const index = cell < 0 ? -1 : BRACKETS.indexOf(text.at(first));
  let [depth, left] = [1, index < 0 ? 0 : BRACKET_CELLS_MAX];
  for (const place of placesFrom(text, first, index % 2 === 0 ? 1 : -1)) {
    if (left-- === 0) break;
    depth += Number(text.at(place) === BRACKETS[index]) - Number(text.at(place) === BRACKETS[index ^ 1]);
    if (depth === 0) return place;
  }
  return start;
}
