// Paints a session's lines in the colours that its program has set. A terminal has one palette, and other tiles share it,
// so each cell gets the true colour that the program's palette would give it.
import { toBytes } from '../../protocol/bytes';
import type { Screen } from '../../protocol/screen';
import { RESET_PEN } from '../codes';
import { applySgr, colourIn, DEFAULT_PEN, type Pen, parseSgr, reversedPen, sgrOf, withRgb } from '../pen';
import { textWidth } from '../width';
import { unstyled } from './line';

export type Look = Pick<Screen, 'colours' | 'reversed'>;

const STYLE = /\x1b\[[\d;:]*m/g;

function shownPen(pen: Pen, { colours, reversed }: Look): Pen {
  const shown = (field: number, byDefault?: number) => {
    const colour = colourIn(field);
    const rgb = colour === undefined ? byDefault : colours.palette?.find(([index]) => index === colour)?.[1];
    return rgb === undefined ? field : withRgb(field, rgb);
  };
  const { fg, bg, underline } = reversed ? reversedPen(pen) : pen;
  return { fg: shown(fg, colours.foreground), bg: shown(bg, colours.background), underline: shown(underline) };
}

/** A line that is shorter than `width` is padded, since the background covers that too. */
export function recolour(line: string, width: number, look: Look | undefined): string {
  if (!look || (!look.reversed && Object.keys(look.colours).every((name) => name === 'cursor'))) return line;
  const pen = { ...DEFAULT_PEN };
  const padding = ' '.repeat(Math.max(width - textWidth(unstyled(line)), 0));
  const whole = RESET_PEN + line + (padding && RESET_PEN + padding);
  const recoloured = whole.replace(STYLE, (sgr) => {
    applySgr(pen, parseSgr(toBytes(sgr), 0, sgr.length));
    return sgrOf(shownPen(pen, look));
  });
  return recoloured + RESET_PEN;
}
