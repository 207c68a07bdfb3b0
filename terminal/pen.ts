// The pen: how SGR sequences change it, and the sequence that sets it.
import { CSI, isDigit, RESET_PEN } from './codes';
import { isTabPart, TAB_SGR_BASE } from './paint/tabs';
import { PARAM_MAX, PARAMS_MAX } from './sequence';

/** Each field holds a colour in its low 26 bits, as in xterm.js, and flags above. `underline`'s flags are its style. */
export interface Pen {
  fg: number;
  bg: number;
  underline: number;
}

export const DEFAULT_PEN: Readonly<Pen> = { fg: 0, bg: 0, underline: 0 };

export const COLOUR = 0x3ffffff;
/** In `bg`: set by DECSCA, not by SGR. */
export const PROTECTED = 1 << 29;

const [BASIC, INDEXED, RGB] = [1 << 24, 2 << 24, 3 << 24];
const INVERSE = 1 << 26;
const STYLE_SHIFT = 26;
const STYLE = 7 << STYLE_SHIFT;
const STYLE_MAX = 5;

type Flag = [field: 'fg' | 'bg', bit: number, on: number, off: number];
const FLAGS: Flag[] = [
  ['fg', 1 << 27, 1, 22],
  ['bg', 1 << 27, 2, 22],
  ['bg', 1 << 26, 3, 23],
  ['fg', 1 << 29, 5, 25],
  ['fg', INVERSE, 7, 27],
  ['fg', 1 << 30, 8, 28],
  ['fg', 1 << 28, 9, 29],
  ['bg', 1 << 30, 53, 55],
];

export interface SgrParams {
  length: number;
  params: ArrayLike<number>;
  /** What follows a parameter after colons. One that was left out is -1. */
  getSubParams(index: number): ArrayLike<number> | null;
}

const subParams = new Map<number, number[]>();
const parsed = {
  length: 0,
  params: new Int32Array(PARAMS_MAX),
  getSubParams: (at: number) => subParams.get(at) ?? null,
};

/**
 * Reads the SGR sequence from `start` to `end` as xterm.js does, which keeps `PARAMS_MAX` parameters and as many
 * after colons. The result is valid until the next call.
 */
export function parseSgr(bytes: Uint8Array, start: number, end: number): SgrParams {
  let subCount = 0;
  let value = -1;
  let afterColon = false;
  parsed.length = 0;
  if (subParams.size > 0) subParams.clear();
  for (let at = start + CSI.length; at < end && (afterColon || parsed.length < PARAMS_MAX); at++) {
    const byte = bytes[at] as number;
    if (isDigit(byte)) {
      value = Math.min(Math.max(value, 0) * 10 + byte - 0x30, PARAM_MAX);
      continue;
    }
    const last = parsed.length - 1;
    if (!afterColon) parsed.params[parsed.length++] = Math.max(value, 0);
    else if (subCount++ < PARAMS_MAX) subParams.set(last, [...(subParams.get(last) ?? []), value]);
    afterColon = byte === 0x3a;
    value = -1;
  }
  return parsed;
}

/** Every change sets some bits to fixed values, whatever they were. `PenChange` relies on that. */
export function applySgr(pen: Pen, sgr: SgrParams): void {
  for (let at = 0; at < sgr.length; at++) {
    const code = sgr.params[at] as number;
    if (code === 0) {
      pen.fg = pen.underline = 0;
      pen.bg &= PROTECTED;
    } else if (code === 38 || code === 48 || code === 58) {
      at += applyColour(pen, code, sgr, at);
    } else if (code === 39 || code === 49 || code === 59) {
      setColour(pen, code - 1, 0);
    } else if (code >= 30 && code <= 47) {
      setColour(pen, code < 40 ? 38 : 48, BASIC | (code % 10));
    } else if (code >= 90 && code <= 107 && code % 10 < 8) {
      setColour(pen, code < 100 ? 38 : 48, BASIC | 8 | (code % 10));
    } else if (code === 4 || code === 21 || code === 24) {
      const style = code === 4 ? (sgr.getSubParams(at)?.[0] ?? 1) : code === 21 ? 2 : 0;
      pen.underline = (pen.underline & ~STYLE) | ((style < 0 || style > STYLE_MAX ? 1 : style) << STYLE_SHIFT);
    } else if (isTabPart(code - TAB_SGR_BASE)) {
      setColour(pen, 38, code - TAB_SGR_BASE);
    } else {
      applyFlag(pen, code === 6 ? 5 : code);
    }
  }
}

function applyFlag(pen: Pen, code: number): void {
  for (const flag of FLAGS) {
    if (code === flag[2]) pen[flag[0]] |= flag[1];
    else if (code === flag[3]) pen[flag[0]] &= ~flag[1];
  }
}

function setColour(pen: Pen, code: number, colour: number): void {
  if (code === 38) pen.fg = (pen.fg & ~COLOUR) | colour;
  else if (code === 48) pen.bg = (pen.bg & ~COLOUR) | colour;
  else pen.underline = (pen.underline & ~COLOUR) | colour;
}

/** Reads "5;n" or "2;r;g;b", or the same with colons. Returns how many further parameters that took. */
function applyColour(pen: Pen, code: number, sgr: SgrParams, at: number): number {
  const sub = sgr.getSubParams(at);
  const values = sub ?? sgr.params;
  const length = sub ? sub.length : sgr.length;
  const first = sub ? 0 : at + 1;
  const value = (index: number) => (first + index < length ? Math.max(values[first + index] as number, 0) & 0xff : 0);
  const kind = value(0);
  // With colons, a colour space may come before the three values.
  const red = sub && sub.length > 4 ? 2 : 1;
  if (kind === 5) setColour(pen, code, INDEXED | value(1));
  if (kind === 2) setColour(pen, code, RGB | (value(red) << 16) | (value(red + 1) << 8) | value(red + 2));
  return sub ? 0 : kind === 5 ? 2 : kind === 2 ? 4 : 1;
}

/** Whether the attribute that this SGR parameter turns on, such as 1 for bold, is on. */
export function hasAttribute(pen: Pen, code: number): boolean {
  if (code === 4) return (pen.underline & STYLE) !== 0;
  return FLAGS.some(([field, bit, on]) => on === code && pen[field] & bit);
}

/** The colour in one of a pen's numbers: a palette index, red, green and blue, or undefined for the default. */
export function colourIn(field: number): number | number[] | undefined {
  if ((field & RGB) === RGB) return [16, 8, 0].map((shift) => (field >> shift) & 0xff);
  return field & RGB ? field & 0xff : undefined;
}

/** One of a pen's numbers, with its colour replaced by 0xrrggbb. */
export function withRgb(field: number, rgb: number): number {
  return (field & ~COLOUR) | RGB | rgb;
}

/** The pen as a screen in reverse video shows it: its own colours stay, and the two default colours change places. */
export function reversedPen({ fg, bg, underline }: Pen): Pen {
  return { fg: ((fg & ~COLOUR) ^ INVERSE) | (bg & COLOUR), bg: (bg & ~COLOUR) | (fg & COLOUR), underline };
}

/** The SGR sequence that sets the whole of a pen, whatever the pen was before. */
export function sgrOf(pen: Pen): string {
  if (pen.bg !== 0 || pen.underline !== 0 || (pen.fg & RGB) === RGB) return spell(pen);
  let sgr = commonPens.get(pen.fg);
  if (sgr === undefined) {
    sgr = spell(pen);
    commonPens.set(pen.fg, sgr);
  }
  return sgr;
}

/** A cache for pens with only flags and a palette colour in `fg`. That covers most text, in at most 9,000 entries. */
const commonPens = new Map<number, string>();

function spell(pen: Pen): string {
  let codes = '';
  if ((pen.fg | pen.bg) & ~COLOUR) {
    for (const flag of FLAGS) if (pen[flag[0]] & flag[1]) codes += `;${flag[2]}`;
  }
  const style = (pen.underline & STYLE) >> STYLE_SHIFT;
  if (style) codes += style === 1 ? ';4' : `;4:${style}`;
  codes += colourCodes(pen.fg, 38) + colourCodes(pen.bg, 48) + colourCodes(pen.underline, 58);
  return codes ? `${CSI}0${codes}m` : RESET_PEN;
}

function colourCodes(colour: number, code: number): string {
  const kind = colour & RGB;
  if (kind === 0) return isTabPart(colour & COLOUR) ? `;${TAB_SGR_BASE + (colour & COLOUR)}` : '';
  if (kind === BASIC) return `;${code - 8 + (colour & 7) + (colour & 8 ? 60 : 0)}`;
  const low = colour & 0xff;
  // A terminal without underline colours would take values after semicolons for attributes.
  if (kind === INDEXED) return code === 58 ? `;58:5:${low}` : `;${code};5;${low}`;
  const [red, green] = [(colour >> 16) & 0xff, (colour >> 8) & 0xff];
  return code === 58 ? `;58:2::${red}:${green}:${low}` : `;${code};2;${red};${green};${low}`;
}
