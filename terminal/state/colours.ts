// The colours that a program changed: the palette (OSC 4), special colours (OSC 5) and dynamic ones (OSC 10 to 19).
import cssColours from 'color-name';
import type { Screen } from '../../protocol/screen';
import { OSC, ST } from '../codes';

/** Pairs of a colour's name, which is how an OSC starts that sets it ("4;17", "11"), and its value or "?". */
type ColourList = [name: string, value: string][];

/** The OSC that resets a colour has a number this much higher than the one that sets it. */
const RESET_SHIFT = 100;
const PALETTE_SIZE = 256;

export function isColourCommand(code: number): boolean {
  return code === 4 || code === 5 || (code >= 10 && code <= 19);
}

/** Red, green and blue for a palette index from 16 to 255, which is the same in every theme. */
export function fixedColour(index: number): number[] {
  if (index >= 232) return Array<number>(3).fill(8 + 10 * (index - 232));
  return [36, 6, 1].map((place) => Math.floor((index - 16) / place) % 6).map((step) => step && 55 + 40 * step);
}

/** The colours of X11 that differ from those of CSS with the same name. */
const X11_COLOURS: Record<string, number[]> = {
  gray: [190, 190, 190],
  green: [0, 255, 0],
  maroon: [176, 48, 96],
  purple: [160, 32, 240],
};

function namedColour(written: string): number[] | undefined {
  const name = written.toLowerCase().replaceAll(' ', '').replace('grey', 'gray');
  const percent = /^gray(\d\d?|100)$/.exec(name)?.[1];
  if (percent) return Array<number>(3).fill(Math.round(Number(percent) * 2.55));
  const tables: Record<string, number[]>[] = [X11_COLOURS, cssColours];
  return tables.find((table) => Object.hasOwn(table, name))?.[name];
}

/** Red, green and blue in 16 bits each, from a name, or "rgb:r/g/b" or "#rrggbb" with one to four digits for each. */
export function channels(colour: string): number[] | undefined {
  const digits = `([\\da-f]{${Math.floor(colour.length / 3)}})`;
  const match =
    /^rgba?:([\da-f]{1,4})\/([\da-f]{1,4})\/([\da-f]{1,4})/i.exec(colour) ??
    (/^#.{3,12}$/.test(colour) ? new RegExp(`^#${digits.repeat(3)}$`, 'i').exec(colour) : null);
  if (!match) return namedColour(colour)?.map((level) => level * 0x101);
  return match.slice(1).map((hex) => Math.round((Number.parseInt(hex, 16) * 0xffff) / (16 ** hex.length - 1)));
}

const PAINTED = { 10: 'foreground', 11: 'background', 12: 'cursor' } as const;

/** Those of the changed colours that a client needs to paint the screen. */
export function paintedColours(colours: Map<string, string>): Screen['colours'] {
  const painted: Screen['colours'] = {};
  for (const [name, value] of colours) {
    const rgb = channels(value)?.reduce((all, channel) => (all << 8) | (channel >> 8), 0);
    const [code, index = 0] = name.split(';').map(Number);
    if (rgb === undefined) continue;
    if (code === 10 || code === 11 || code === 12) painted[PAINTED[code]] = rgb;
    if (code !== 4) continue;
    painted.palette ??= [];
    painted.palette.push([index, rgb]);
  }
  return painted;
}

/** Reads the list in an OSC that sets or asks for colours. */
export function colourList(code: number, data: string): ColourList {
  const fields = data.split(';');
  if (code >= 10) return fields.slice(0, 20 - code).map((value, index) => [`${code + index}`, value]);
  const list: ColourList = [];
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const index = fields[at] as string;
    if (/^\d+$/.test(index)) list.push([`${code};${Number(index)}`, fields[at + 1] as string]);
  }
  return list;
}

/** Does nothing for a query, or for anything else that no terminal would take for a colour. */
export function setColour(colours: Map<string, string>, name: string, value: string): void {
  const index = Number(name.split(';')[1] ?? 0);
  if (index < PALETTE_SIZE && /^[\w#:/. ]{1,64}$/.test(value)) colours.set(name, value);
}

/** Applies an OSC, if it is one that sets or resets colours. */
export function changeColours(colours: Map<string, string>, code: number, data: string): void {
  if (isColourCommand(code)) {
    for (const [name, value] of colourList(code, data)) setColour(colours, name, value);
  } else if (isColourCommand(code - RESET_SHIFT)) {
    const indexes = data === '' ? undefined : data.split(';').map(Number);
    for (const name of colours.keys()) {
      const [setter, index] = name.split(';').map(Number);
      if (setter === code - RESET_SHIFT && (index === undefined || !indexes || indexes.includes(index))) {
        colours.delete(name);
      }
    }
  }
}

export function replayColours(list: Iterable<[string, string]>): string {
  return Array.from(list, ([name, value]) => `${OSC}${name};${value}${ST}`).join('');
}

export function resetColours(colours: Map<string, string>): string {
  const reset = (name: string) => name.replace(/^\d+/, (code) => `${Number(code) + RESET_SHIFT}`);
  return Array.from(colours.keys(), (name) => `${OSC}${reset(name)}${ST}`).join('');
}
