// A picture of the whole terminal, and the sequences that turn one picture into the next.
import { type Size, sameSize } from '../../protocol/fields';
import type { InputModes, Screen } from '../../protocol/screen';
import { CSI, moveTo, OSC, privateMode, RESET_PEN, ST } from '../codes';
import { NO_INPUT_MODES } from '../modes';
import { MODE } from '../state/state';
import { fit } from './line';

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
  /** Each row's spans go from left to right, and cover it. Any further spans are drawn over those. */
  rows: Span[][];
  /** `colour` is 0xrrggbb, if the program has set one. */
  cursor: Screen['cursor'] & { colour?: number };
  modes: InputModes;
  title: string;
  /** If one session fills the frame, its rows that continue the row above. */
  wrapped?: number[];
}

/** A terminal in its default modes, with unknown contents. */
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
  // A span that has been drawn over others and is gone leaves cells that only they can paint again.
  let mayHaveSpilt = before?.length !== spans.length;
  let paintedTo = 0;
  spans.forEach(({ x, width, text }, index) => {
    const old = before?.[index];
    if (!mayHaveSpilt && x >= paintedTo && old?.text === text && old.x === x && old.width === width) return;
    painted += `${moveTo(x, y)}${CSI}${width}X${text}${text.includes(CSI) ? RESET_PEN : ''}`;
    paintedTo = Math.max(paintedTo, x + width);
    mayHaveSpilt ||= !SURE_WIDTH.test(text);
  });
  return painted;
}

/** Paints the spans that differ, for a terminal whose pen is the default. `top` is the row of the first. */
export function paintRows(before: Span[][], rows: Span[][], top = 0): string {
  let painted = '';
  for (let y = 0; y < rows.length; y++)
    if (rows[y] !== before[y]) painted += paintRow(before[y], rows[y] ?? [], top + y);
  return painted && privateMode(MODE.wrap, false) + painted + privateMode(MODE.wrap, true);
}

function cursorColour(rgb: number | undefined): string {
  if (rgb === undefined) return `${OSC}112${ST}`;
  const levels = [16, 8, 0].map((shift) => ((rgb >> shift) & 0xff).toString(16).padStart(2, '0'));
  return `${OSC}12;rgb:${levels.join('/')}${ST}`;
}

/** Whether two cursors differ in nothing but their place. */
export function sameLook(a: Frame['cursor'], b: Frame['cursor']): boolean {
  return a.visible === b.visible && a.shape === b.shape && a.colour === b.colour;
}

/** The cells and the cursor. Empty where nothing differs. */
export function paintFrame(before: Frame, { size, rows, cursor }: Frame): string {
  const cells = paintRows(sameSize(before.size, size) ? before.rows : [], rows);
  const old = before.cursor;
  const shape = cursor.shape === old.shape ? '' : `${CSI}${cursor.shape} q`;
  const look = shape + (cursor.colour === old.colour ? '' : cursorColour(cursor.colour));
  if (!cells && cursor.x === old.x && cursor.y === old.y && sameLook(old, cursor)) return '';
  const show = cursor.visible ? privateMode(MODE.cursorVisible, true) : '';
  return privateMode(MODE.cursorVisible, false) + cells + moveTo(cursor.x, cursor.y) + look + show;
}
