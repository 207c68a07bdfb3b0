// The answers to colour queries: what the program set, else the driving client's terminal's colours, else xterm's.

import type { TerminalReport } from '../../protocol/screen';
import { CSI } from '../codes';
import { channels, fixedColour } from '../state/colours';
import type { QueryContext } from '../state/state';

const BASIC =
  '000000 cd0000 00cd00 cdcd00 0000ee cd00cd 00cdcd e5e5e5 7f7f7f ff0000 00ff00 ffff00 5c5cff ff00ff 00ffff ffffff';
const WHITE = 'rgb:ffff/ffff/ffff';
const BLACK = 'rgb:0000/0000/0000';

/** A colour by the name that `colourList` gives it, or nothing if terminals have no such colour. */
export function colourOf(name: string, context: QueryContext): string | undefined {
  return normalise(context.state.colours.get(name) ?? '') ?? unchangedColour(name, context);
}

/** The answer to a query of the colour scheme, and the report of a change. */
export function schemeReport(context: QueryContext): string {
  return `${CSI}?997;${isDark(context) ? 1 : 2}n`;
}

/** Whether two terminals' colours differ, so that a program should query them again after a switch. */
export function differInColour(a: TerminalReport, b: TerminalReport): boolean {
  const colours = ({ scheme, foreground, background, palette }: TerminalReport) =>
    [scheme, foreground, background, palette].join();
  return colours(a) !== colours(b);
}

function isDark(context: QueryContext): boolean {
  if (context.report.scheme && !context.state.colours.has('11')) return context.report.scheme === 'dark';
  const [red = 0, green = 0, blue = 0] = channels(colourOf('11', context) ?? BLACK) ?? [];
  return 0.299 * red + 0.587 * green + 0.114 * blue < 0x8000;
}

function unchangedColour(name: string, context: QueryContext): string | undefined {
  const { report } = context;
  const [code, index = 0] = name.split(';').map(Number);
  if (code === 4) return report.palette?.find(([other]) => other === index)?.[1] ?? standardColour(index);
  if (code === 10) return report.foreground ?? WHITE;
  if (code === 11) return report.background ?? BLACK;
  if (code === 12 && report.cursorColour) return report.cursorColour;
  // The pointer, Tektronix and selection colours follow the text's.
  return colourOf(code === 14 || code === 16 || code === 19 ? '11' : '10', context);
}

function standardColour(index: number): string | undefined {
  const hex = (level: number) => level.toString(16).padStart(2, '0');
  if (index < 16) return normalise(`#${BASIC.split(' ')[index]}`);
  return index < 256 ? normalise(`#${fixedColour(index).map(hex).join('')}`) : undefined;
}

function normalise(colour: string): string | undefined {
  const values = channels(colour);
  return values && `rgb:${values.map((value) => value.toString(16).padStart(4, '0')).join('/')}`;
}
