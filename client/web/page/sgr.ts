// Reads a tile's line, which holds only text and SGR sequences, into runs of text with their CSS.

interface Pen {
  foreground?: string;
  background?: string;
  /** The SGR parameters, from 1 to 9, that are in force. */
  attributes: Set<number>;
}

export interface Run {
  text: string;
  style: Record<string, string>;
}

const [BOLD, DIM, ITALIC, UNDERLINE, INVERSE, HIDDEN, STRUCK] = [1, 2, 3, 4, 7, 8, 9];
const [FOREGROUND, BACKGROUND, UNDERLINE_COLOUR] = [38, 48, 58];

function rgb(...levels: number[]): string {
  return `rgb(${levels.join(' ')})`;
}

function indexed(index = 0): string {
  if (index < 16) return `var(--ansi-${index})`;
  if (index >= 232) return rgb(...Array<number>(3).fill(8 + (index - 232) * 10));
  const steps = [36, 6, 1].map((weight) => Math.floor((index - 16) / weight) % 6);
  return rgb(...steps.map((step) => step && 55 + step * 40));
}

/** The colour is in the parameter's own `parts` after colons, or else in the `rest` of the parameters. */
function extendedColour(parts: number[], rest: number[][]): string {
  const following = () => rest.splice(0, rest[0]?.[0] === 5 ? 2 : 4).flat();
  const [kind, ...values] = parts.length > 0 ? parts : following();
  return kind === 5 ? indexed(values[0]) : rgb(...values.slice(-3));
}

function applyParameter(pen: Pen, [code = 0, ...parts]: number[], rest: number[][]): void {
  const [tens, units] = [Math.floor(code / 10), code % 10];
  if (code === 0) Object.assign(pen, { foreground: undefined, background: undefined, attributes: new Set() });
  else if (code === UNDERLINE && parts[0] === 0) pen.attributes.delete(UNDERLINE);
  else if (tens === 0) pen.attributes.add(code);
  else if (code === 21) pen.attributes.add(UNDERLINE);
  else if (tens === 2) for (const each of code === 22 ? [BOLD, DIM] : [units]) pen.attributes.delete(each);
  else if (code === FOREGROUND) pen.foreground = extendedColour(parts, rest);
  else if (code === BACKGROUND) pen.background = extendedColour(parts, rest);
  else if (code === UNDERLINE_COLOUR) extendedColour(parts, rest);
  else if (tens === 3 || tens === 9) pen.foreground = units === 9 ? undefined : indexed(units + (tens === 9 ? 8 : 0));
  else if (tens === 4 || tens === 10) pen.background = units === 9 ? undefined : indexed(units + (tens === 10 ? 8 : 0));
}

function styleOf({ foreground, background, attributes }: Pen): Run['style'] {
  const has = (attribute: number) => attributes.has(attribute);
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

export function runsOf(line: string): Run[] {
  const pen: Pen = { attributes: new Set() };
  const runs: Run[] = [];
  // Text and parameters alternate.
  line.split(/\x1b\[([\d;:]*)m/).forEach((part, index) => {
    if (index % 2 === 0) {
      if (part) runs.push({ text: part, style: styleOf(pen) });
      return;
    }
    const parameters = part.split(';').map((parameter) => parameter.split(':').map(Number));
    for (let next = parameters.shift(); next; next = parameters.shift()) applyParameter(pen, next, parameters);
  });
  return runs;
}
