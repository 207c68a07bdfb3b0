// Turns a tile's line, which holds only text and SGR sequences, into runs of text with their CSS.
import { toBytes } from '../../../protocol/bytes';
import { applySgr, colourIn, DEFAULT_PEN, hasAttribute, type Pen, parseSgr } from '../../../terminal/pen';
import { fixedColour } from '../../../terminal/state/colours';
import { tokenize } from '../../../terminal/tokens';
import { readable } from './contrast';
import type { Palette } from './theme';

export interface StyledText {
  text: string;
  style: Record<string, string>;
}

const [BOLD, DIM, ITALIC, UNDERLINE, INVERSE, HIDDEN, STRUCK] = [1, 2, 3, 4, 7, 8, 9];

const GREY = 8;

function cssColour(field: number, { ansi }: Palette): string | undefined {
  const colour = colourIn(field);
  if (typeof colour !== 'number') return colour && `rgb(${colour.join(' ')})`;
  return ansi[colour] ?? `rgb(${fixedColour(colour).join(' ')})`;
}

/** Dim text is grey, as in the terminal; see terminal/readability.ts. */
function styleOf(pen: Pen, palette: Palette): StyledText['style'] {
  const has = (attribute: number) => hasAttribute(pen, attribute);
  const foreground = cssColour(pen.fg, palette) ?? (has(DIM) ? palette.ansi[GREY] : undefined);
  const background = cssColour(pen.bg, palette);
  const [wanted, backgroundColor] = has(INVERSE)
    ? [background ?? palette.background, foreground ?? palette.foreground]
    : [foreground, background];
  const color =
    (wanted ?? backgroundColor) && readable(wanted ?? palette.foreground, backgroundColor ?? palette.background);
  const lines = [has(UNDERLINE) && 'underline', has(STRUCK) && 'line-through'].filter(Boolean).join(' ');
  return {
    ...(color && { color }),
    ...(backgroundColor && { backgroundColor }),
    ...(has(BOLD) && { fontWeight: 'bold' }),
    ...(has(ITALIC) && { fontStyle: 'italic' }),
    ...(has(HIDDEN) && { color: 'transparent' }),
    ...(lines && { textDecoration: lines }),
  };
}

export function runsOf(line: string, palette: Palette): StyledText[] {
  const pen = { ...DEFAULT_PEN };
  return tokenize(line).flatMap(({ kind, text }) => {
    if (kind === 'style') applySgr(pen, parseSgr(toBytes(text), 0, text.length));
    return kind === 'text' ? { text, style: styleOf(pen, palette) } : [];
  });
}
