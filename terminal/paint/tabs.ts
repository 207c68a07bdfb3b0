// Keeps a tab that a program printed, so that it is copied as a tab.
//
// The blank cells that a tab passes over become spaces, and the pen of each says which part of the tab it is:
//
//     a \t b      ->      a [first][middle][middle][middle][middle][middle][last] b
//
// So a tab keeps its width wherever a resize moves it, even onto two rows, and one that is partly overwritten is only
// spaces. A tab at the right margin passes over nothing, and joins the cell before it as a combining mark does.
//
// Drawn rows have a real tab wherever every terminal would give it the same columns, so that a terminal's own selection
// has it too after an attach. Any other tab is drawn with SGR parameters of mux's own, which terminals ignore.
import { CSI, RESET_PEN, TAB_WIDTH } from '../codes';
import { textWidth } from '../width';

/** Values of a pen's `fg`. To all other code they are the default colour. A tab of one cell is its first and last. */
export const TAB_PART = { middle: 4, first: 5, last: 6, whole: 7 } as const;

/** The SGR parameter of a part is its value plus this, which gives 7774 to 7777. */
export const TAB_SGR_BASE = 7770;

/** The SGR parameter that adds a tab of no width to the cell before the cursor. */
export const MARGIN_TAB_SGR = 7778;
export const MARGIN_TAB = `${CSI}${MARGIN_TAB_SGR}m`;

const PART_PARAMETER = /;(777[4-7])(?=[;m])/;
const PART_PARAMETERS = new RegExp(PART_PARAMETER, 'g');
const SEQUENCE = /\x1b\[[\d;:"]*[A-Za-z]|\x1b\][^\x1b]*\x1b\\/g;

export function isTabPart(fg: number): boolean {
  return fg >> 2 === 1;
}

/** The part for the cell at this index, in a tab of this width. */
export function tabPart(index: number, width: number): number {
  if (width === 1) return TAB_PART.whole;
  return index === 0 ? TAB_PART.first : index === width - 1 ? TAB_PART.last : TAB_PART.middle;
}

/** The first part that these SGR sequences name, or 0. */
export function tabPartIn(styled: string): number {
  const found = PART_PARAMETER.exec(styled);
  return found ? Number(found[1]) - TAB_SGR_BASE : 0;
}

/** The distance from this column to the next default tab stop. */
export function toTabStop(x: number): number {
  return TAB_WIDTH - (x % TAB_WIDTH);
}

const drawPart = (part: number, cells: number) => `${CSI}0;${TAB_SGR_BASE + part}m${' '.repeat(cells)}`;

function drawParts(width: number): string {
  const middle = width > 2 ? drawPart(TAB_PART.middle, width - 2) : '';
  return drawPart(tabPart(0, width), 1) + middle + (width > 1 ? drawPart(TAB_PART.last, 1) : '') + RESET_PEN;
}

function expandTabs(drawn: string, fill: (width: number) => string): string {
  const pieces = drawn.split('\t');
  const rest = pieces.pop();
  // Each piece begins at a tab stop, and so does each line in it.
  const widthOf = (piece: string) => textWidth(piece.slice(piece.lastIndexOf('\n') + 1).replace(SEQUENCE, ''));
  return pieces.map((piece) => piece + fill(toTabStop(widthOf(piece)))).join('') + rest;
}

/** Drawn rows with each real tab as its parts, which are as wide in a terminal of any width. */
export function withTabParts(drawn: string): string {
  return expandTabs(drawn, drawParts);
}

/** Drawn rows with spaces in place of their tabs. */
export function withoutTabs(drawn: string): string {
  return expandTabs(drawn, (width) => ' '.repeat(width))
    .replaceAll(MARGIN_TAB, '')
    .replace(PART_PARAMETERS, '');
}
