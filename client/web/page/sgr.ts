// Turns a tile's line, which holds only text and SGR sequences, into runs of text with their CSS.
import { toBytes } from '../../../protocol/bytes';
import { applySgr, colourIn, DEFAULT_PEN, hasAttribute, type Pen, parseSgr } from '../../../terminal/pen';
import { fixedColour } from '../../../terminal/state/colours';
import { tokenize } from '../../../terminal/tokens';

export interface StyledText {
  text: string;
  style: Record<string, string>;
}

const [BOLD, DIM, ITALIC, UNDERLINE, INVERSE, HIDDEN, STRUCK] = [1, 2, 3, 4, 7, 8, 9];

function cssColour(field: number): string | undefined {
  const colour = colourIn(field);
  if (typeof colour !== 'number') return colour && `rgb(${colour.join(' ')})`;
  return colour < 16 ? `var(--ansi-${colour})` : `rgb(${fixedColour(colour).join(' ')})`;
}

function styleOf(pen: Pen): StyledText['style'] {
  const has = (attribute: number) => hasAttribute(pen, attribute);
  const [foreground, background] = [cssColour(pen.fg), cssColour(pen.bg)];
  const [color, backgroundColor] = has(INVERSE)
    ? [background ?? 'var(--screen)', foreground ?? 'var(--screen-text)']
    : [foreground, background];
  const lines = [has(UNDERLINE) && 'underline', has(STRUCK) && 'line-through'].filter(Boolean).join(' ');
  return {
    ...(color && { color }),
    ...(backgroundColor && { backgroundColor }),
    ...(has(BOLD) && { fontWeight: 'bold' }),
    ...(has(DIM) && { opacity: '0.6' }),
    ...(has(ITALIC) && { fontStyle: 'italic' }),
    ...(has(HIDDEN) && { color: 'transparent' }),
    ...(lines && { textDecoration: lines }),
  };
}

export function runsOf(line: string): StyledText[] {
  const pen = { ...DEFAULT_PEN };
  return tokenize(line).flatMap(({ kind, text }) => {
    if (kind === 'style') applySgr(pen, parseSgr(toBytes(text), 0, text.length));
    return kind === 'text' ? { text, style: styleOf(pen) } : [];
  });
}
