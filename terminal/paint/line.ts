// Makes a line from a daemon safe to paint: only its text, colours and links are kept, and only as much as fits.

import { CLOSE_LINK, LINK, OSC, opensLink, RESET_PEN, ST } from '../codes';
import { plainText, tokenize } from '../tokens';
import { cellWidth, textWidth } from '../width';

const UNPRINTABLE = /[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

const UNPRINTABLE_BUT_TABS = new RegExp(`(?!\\t)${UNPRINTABLE.source}`, 'g');

const LINK_SEQUENCE = new RegExp(`^\\x1b\\]${LINK};([^\\x00-\\x1f\\x7f-\\x9f]*)\\x1b\\\\$`);

/** Splits a line into parts: an SGR sequence, a run of printable text, or a link's parameters and address. */
function partsOf(
  line: string,
  dropped = UNPRINTABLE,
): [sgr: string | undefined, run: string, link: string | undefined][] {
  return tokenize(line).map(({ kind, text }) => [
    kind === 'style' ? text : undefined,
    kind === 'text' ? text.replace(dropped, '') : '',
    kind === 'sequence' ? LINK_SEQUENCE.exec(text)?.[1] : undefined,
  ]);
}

const ASCII = /^[ -~]*$/;

export interface Cell {
  /** A character with its combining marks. */
  text: string;
  width: number;
  /** The SGR sequences that give its style, from the default pen. */
  style: string;
}

/** The longest prefix of the text that fits in `room` cells. */
function clip(text: string, room: number): { text: string; width: number; whole: boolean } {
  if (ASCII.test(text)) {
    return { text: text.slice(0, room), width: Math.min(text.length, room), whole: text.length <= room };
  }
  const clipped = { text: '', width: 0, whole: true };
  for (const character of text) {
    const width = clipped.width + cellWidth(character.codePointAt(0) as number);
    if (width > room) return { ...clipped, whole: false };
    // Drop a leading combining mark, which would join the cell to its left, perhaps in another tile.
    if (width > 0) clipped.text += character;
    clipped.width = width;
  }
  return clipped;
}

/** At most `width` cells of the line, less any plain blanks at its end. */
export function fit(line: string, width: number): string {
  let fitted = '';
  let room = width;
  let styled = false;
  let linked = false;
  for (const [sgr, run, link] of partsOf(line)) {
    if (sgr) styled = !/^\x1b\[0?m$/.test(sgr);
    if (link !== undefined) {
      linked = opensLink(link);
      fitted += `${OSC}${LINK};${link}${ST}`;
    }
    const clipped = clip(run, room);
    fitted += sgr ?? clipped.text;
    room -= clipped.width;
    if (room === 0 || !clipped.whole) break;
  }
  let end = fitted.length;
  while (!styled && fitted[end - 1] === ' ') end--;
  return fitted.slice(0, end) + (linked ? CLOSE_LINK : '');
}

export function unstyled(line: string): string {
  return plainText(line).replace(UNPRINTABLE, '');
}

/** A tab character has no width here, and joins the cell before it; see tabs.ts. */
export function cellsOf(line: string): Cell[] {
  const cells: Cell[] = [];
  let style = '';
  for (const [sgr, run] of partsOf(line, UNPRINTABLE_BUT_TABS)) {
    if (sgr) style = /^\x1b\[0?[;m]/.test(sgr) ? sgr : style + sgr;
    for (const text of run) {
      const width = cellWidth(text.codePointAt(0) as number);
      const last = cells.at(-1);
      if (width > 0) cells.push({ text, width, style });
      else if (last) last.text += text;
    }
  }
  return cells;
}

/** The reverse of `cellsOf`. The line starts and ends with the default pen. */
export function lineOf(cells: Cell[]): string {
  const drawn = cells.map(({ text, style }, at) =>
    style === (cells[at - 1]?.style ?? '') ? text : RESET_PEN + style + text,
  );
  return drawn.join('') + (cells.at(-1)?.style ? RESET_PEN : '');
}

/** Plain text, cut or padded to exactly `width` cells. */
export function pad(text: string, width: number, filler = ' '): string {
  const clipped = clip(text, Math.max(width, 0));
  return clipped.text + filler.repeat(Math.max(width - clipped.width, 0));
}

/** Plain text of at most `width` cells, with an ellipsis in place of what is cut from its start or its end. */
export function ellipsize(text: string, width: number, cut: 'start' | 'end' = 'end'): string {
  if (textWidth(text) <= width) return text;
  if (width < 1) return '';
  if (cut === 'end') return `${clip(text, width - 1).text}…`;
  const characters = [...text];
  let from = characters.length;
  for (let room = width - 1; from > 0; from--) {
    room -= textWidth(characters[from - 1] as string);
    if (room < 0) break;
  }
  return `…${characters.slice(from).join('')}`;
}

/** Breaks plain text into rows of at most `width` cells, at a space where there is one. */
export function wrap(text: string, width: number): string[] {
  const rows: string[] = [];
  let rest = text;
  while (textWidth(rest) > width) {
    const end = Math.max(clip(rest, width).text.length, 1);
    const space = rest.lastIndexOf(' ', end);
    rows.push(rest.slice(0, space > 0 ? space : end));
    rest = rest.slice(space > 0 ? space + 1 : end);
  }
  return [...rows, rest];
}
