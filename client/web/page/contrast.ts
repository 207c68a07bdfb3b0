// Makes text readable on its background, as xterm's `minimumContrastRatio` does in the terminal.
import { colord, extend } from 'colord';
import a11y from 'colord/plugins/a11y';

extend([a11y]);

/** WCAG's minimum contrast for body text. */
export const CONTRAST_MIN = 4.5;

const STEP = 0.04;

/** The size of the cache of colour pairs. A true-colour picture overflows it, which only costs time. */
const REMEMBERED_MAX = 4096;

const remembered = new Map<string, string>();

function adjust(text: string, background: string): string {
  const towards = colord('#000').contrast(background) > colord('#fff').contrast(background) ? 'darken' : 'lighten';
  let colour = colord(text);
  while (colord(colour.toHex()).contrast(background) < CONTRAST_MIN) colour = colour[towards](STEP);
  return colour.toHex();
}

/** The nearest colour of the same hue with enough contrast. The search ends, since black or white always has enough. */
export function readable(text: string, background: string): string {
  const pair = text + background;
  if (remembered.size > REMEMBERED_MAX) remembered.clear();
  const colour = remembered.get(pair) ?? adjust(text, background);
  remembered.set(pair, colour);
  return colour;
}
