// What the modifiers of a format do to text: substitution, trimming, padding and arithmetic.
import { extendedRegExp } from './patterns';

/** The columns that a text takes on a terminal. */
export type Measure = (text: string) => number;

/** The widest padding, and the most decimals. */
export const FORMAT_WIDTH_MAX = 10_000;
const DECIMALS_MAX = 100;

/** A style such as `#[bold]` takes no room, and `##` takes one column. */
const UNITS = /##|#\[[^\]]*\]|./gsu;
const widthOfUnit = (unit: string, measure: Measure) => (unit === '##' ? 1 : /^#\[/.test(unit) ? 0 : measure(unit));

export function styledWidth(text: string, measure: Measure): number {
  return (text.match(UNITS) ?? []).reduce((total, unit) => total + widthOfUnit(unit, measure), 0);
}

/** 0 for anything but a whole number. */
export function wholeNumber(text = ''): number {
  return /^\s*[-+]?\d+$/.test(text) ? Number(text) : 0;
}

/** Keeps the first columns, or with a negative limit the last. The marker shows that some are gone. */
export function trimmed(text: string, limit: number, marker: string, measure: Measure): string {
  if (limit === 0 || styledWidth(text, measure) <= Math.abs(limit)) return text;
  const units: string[] = text.match(UNITS) ?? [];
  let width = 0;
  const kept = (limit > 0 ? units : units.reverse()).filter((unit) => {
    if (unit.startsWith('#[')) return limit < 0 || width < limit;
    width += widthOfUnit(unit, measure);
    return width <= Math.abs(limit);
  });
  return limit > 0 ? kept.join('') + marker : marker + kept.reverse().join('');
}

export function padded(text: string, width: number, measure: Measure): string {
  const spaces = ' '.repeat(Math.max(0, Math.min(Math.abs(width), FORMAT_WIDTH_MAX) - measure(text)));
  return width > 0 ? text + spaces : spaces + text;
}

export function substituted(text: string, pattern: string, replacement: string, flags = ''): string {
  const expression = extendedRegExp(pattern, flags.includes('i') ? 'gi' : 'g');
  if (!expression || !text) return text;
  return text.replace(expression, (...match) => {
    const groups = match.slice(0, -2);
    return replacement.replace(/\\(.)/gs, (_, char) => (/\d/.test(char) && groups[Number(char)]) || char);
  });
}

const OPERATORS = new Map<string, (a: number, b: number) => number | boolean>([
  ['+', (a, b) => a + b],
  ['-', (a, b) => a - b],
  ['*', (a, b) => a * b],
  ['/', (a, b) => a / b],
  ['%', (a, b) => a % b],
  ['m', (a, b) => a % b],
  ['==', (a, b) => Math.abs(a - b) < 1e-9],
  ['!=', (a, b) => Math.abs(a - b) > 1e-9],
  ['<', (a, b) => a < b],
  ['>', (a, b) => a > b],
  ['<=', (a, b) => a <= b],
  ['>=', (a, b) => a >= b],
]);

/** `#{e|OPERATOR|FLAGS|DECIMALS:a,b}`. Without the flag `f`, each number is cut to a whole one. */
export function calculated([operator = '', flags = '', decimals]: string[], operands: string[]): string {
  const cut = flags.includes('f') ? (value: number) => value : Math.trunc;
  const [a = Number.NaN, b = Number.NaN] = operands.map((each) => cut(Number(each)));
  const result = cut(Number(OPERATORS.get(operator)?.(a, b)));
  if (Number.isNaN(a + b) || !Number.isFinite(result)) return '';
  const places = decimals === undefined ? (flags.includes('f') ? 2 : 0) : wholeNumber(decimals);
  return result.toFixed(Math.max(0, Math.min(places, DECIMALS_MAX)));
}

const BASIC_COLOURS =
  '000000 800000 008000 808000 000080 800080 008080 c0c0c0 808080 ff0000 00ff00 ffff00 0000ff ff00ff 00ffff ffffff';
const COLOUR_NAMES = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'];

/** Six hex digits for `#rrggbb`, `colourN` or the name of one of the sixteen basic colours. */
export function colourDigits(colour: string): string {
  if (/^#[\da-f]{6}$/i.test(colour)) return colour.slice(1).toLowerCase();
  const named = [...COLOUR_NAMES, ...COLOUR_NAMES.map((name) => `bright${name}`)].indexOf(colour.toLowerCase());
  const index = Number(/^colou?r(\d+)$/i.exec(colour)?.[1] ?? named);
  if (index < 16 || index > 255) return BASIC_COLOURS.split(' ')[index] ?? '';
  const cube = [36, 6, 1].map((unit) => Math.floor((index - 16) / unit) % 6).map((step) => step && 55 + 40 * step);
  const levels = index < 232 ? cube : cube.map(() => 8 + 10 * (index - 232));
  return levels.map((level) => level.toString(16).padStart(2, '0')).join('');
}
