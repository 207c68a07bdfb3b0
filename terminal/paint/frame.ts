// A picture of the whole terminal, and the sequences that turn one picture into the next.
import { type Size, sameSize } from '../../protocol/fields';
import type { InputModes, Screen } from '../../protocol/screen';
import { CSI, moveTo, privateMode, RESET_PEN } from '../codes';
import { NO_INPUT_MODES } from '../modes';
import { fit } from './line';

const AUTOWRAP = 7;
const SHOW_CURSOR = 25;

/** Part of a row. Its text has been through `fit`, so it holds only text, SGR and links, and is no wider than the span. */
export interface Span {
  x: number;
  width: number;
  text: string;
}

export function wholeRow(line: string, width: number): Span[] {
  return [{ x: 0, width, text: fit(line, width) }];
}

export interface Frame {
  size: Size;
  /** Each row's spans go from left to right, and cover it. */
  rows: Span[][];
  cursor: Screen['cursor'];
  modes: InputModes;
  title: string;
}

/** A terminal in its default modes, of whose cells nothing is known. */
export const UNPAINTED: Frame = {
  size: { cols: 0, rows: 0 },
  rows: [],
  cursor: { x: 0, y: 0, visible: true, shape: 0 },
  modes: NO_INPUT_MODES,
  title: '',
};

/** Only for these characters is it certain that the terminal agrees with `fit` on the width. */
const SURE_WIDTH = /^[\x1b -~]*$/;

function paintRow(before: Span[] | undefined, spans: Span[], y: number): string {
  let painted = '';
  let mayHaveSpilt = false;
  spans.forEach(({ x, width, text }, index) => {
    const old = before?.[index];
    if (!mayHaveSpilt && old?.text === text && old.x === x && old.width === width) return;
    painted += `${moveTo(x, y)}${CSI}${width}X${text}${text.includes(CSI) ? RESET_PEN : ''}`;
    mayHaveSpilt ||= !SURE_WIDTH.test(text);
  });
  return painted;
}

/** Paints the spans that differ, for a terminal whose pen is the default. `top` is the row of the first. */
export function paintRows(before: Span[][], rows: Span[][], top = 0): string {
  const painted = rows.map((spans, index) => paintRow(before[index], spans, top + index)).join('');
  return painted && privateMode(AUTOWRAP, false) + painted + privateMode(AUTOWRAP, true);
}

/** The cells and the cursor. Empty where nothing differs. */
export function paintFrame(before: Frame, { size, rows, cursor }: Frame): string {
  const cells = paintRows(sameSize(before.size, size) ? before.rows : [], rows);
  const old = before.cursor;
  const shape = cursor.shape === old.shape ? '' : `${CSI}${cursor.shape} q`;
  if (!cells && !shape && cursor.x === old.x && cursor.y === old.y && cursor.visible === old.visible) return '';
  const show = cursor.visible ? privateMode(SHOW_CURSOR, true) : '';
  return privateMode(SHOW_CURSOR, false) + cells + moveTo(cursor.x, cursor.y) + shape + show;
}
