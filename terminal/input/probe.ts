// Asks a terminal about itself, and gathers its replies into the report with which the daemon answers programs.
import type { Size } from '../../protocol/fields';
import type { TerminalReport } from '../../protocol/screen';

/** The colours that themes change. The rest of the palette is the same everywhere. */
const PALETTE_ASKED = 16;

/** Primary device attributes. Every terminal answers this query, and answers in order, so its reply is the last. */
const SENTINEL = '\x1b[c';

/** The text area's size, and then a cell's. Many terminals answer only the first. The second is exact, so it comes last. */
const PIXELS = '\x1b[14t\x1b[16t';

const COLOURS = { 10: 'foreground', 11: 'background', 12: 'cursorColour' } as const;

/** Consoles and real VTs print the queries that they do not know. */
export function takesQueries(term: string): boolean {
  return !/^(dumb$|linux|vt\d|cons|sun|ansi)/.test(term);
}

/** The colour scheme is queried only the first time, since the reply looks the same as a report of a change. */
export function probeQueries(term: string, { first = true, except = [] as string[] } = {}): string {
  if (!takesQueries(term)) return term === 'dumb' ? '' : SENTINEL;
  const palette = Array.from({ length: PALETTE_ASKED }, (_, index) => `4;${index}`);
  const asked = [...Object.keys(COLOURS), ...palette].filter((which) => !except.includes(which));
  const colours = asked.map((which) => `\x1b]${which};?\x1b\\`);
  return `${colours.join('')}${first ? '\x1b[?996n' : ''}${PIXELS}\x1b[>0q\x1b[>c${SENTINEL}`;
}

/** Parses a report of the colour scheme. Returns undefined for any other reply. */
export function schemeOf(reply: string): TerminalReport['scheme'] {
  return reply === '\x1b[?997;1n' ? 'dark' : reply === '\x1b[?997;2n' ? 'light' : undefined;
}

type Reader = (report: TerminalReport, ...fields: string[]) => TerminalReport;

const READERS: [RegExp, Reader][] = [
  [
    /^\](1[012]);(rgba?:[\da-fA-F/]{5,19})$/,
    (_, which, colour) => ({ [COLOURS[Number(which) as keyof typeof COLOURS]]: colour }),
  ],
  [
    /^\]4;(\d{1,2});(rgba?:[\da-fA-F/]{5,19})$/,
    ({ palette = [] }, index, colour) => ({ palette: [...new Map(palette).set(Number(index), colour)] }),
  ],
  [
    /^\[6;([1-9]\d{0,3});([1-9]\d{0,3})t$/,
    (_, height, width) => ({ cell: { width: Number(width), height: Number(height) } }),
  ],
  [/^P>\|([ -~]{0,256})$/, (_, name) => ({ name })],
  [/^\[>([\d;]+)c$/, (_, secondaryAttributes) => ({ secondaryAttributes })],
  [/^\[\?([\d;]+)c$/, (_, attributes) => ({ attributes })],
];

const TEXT_AREA = /^\[4;(\d{1,5});(\d{1,5})t$/;

/** The size of a cell in a text area of so many pixels. The rest of a division is the window's padding. */
export function cellIn(area: { width: number; height: number }, { cols, rows }: Size): TerminalReport['cell'] {
  const [width, height] = [Math.floor(area.width / cols), Math.floor(area.height / rows)];
  return width > 0 && height > 0 ? { width, height } : undefined;
}

/** Adds one reply from a terminal of this size to the report. An unknown reply changes nothing. */
export function withReply(report: TerminalReport, reply: string, size: Size): TerminalReport {
  const body = reply.slice(1).replace(/(\x07|\x1b\\)$/, '');
  const [, height, width] = TEXT_AREA.exec(body) ?? [];
  const cell = cellIn({ width: Number(width), height: Number(height) }, size);
  if (cell) return { ...report, cell };
  for (const [pattern, read] of READERS) {
    const match = pattern.exec(body);
    if (match) return { ...report, ...read(report, ...match.slice(1)) };
  }
  return report;
}

export function isComplete(report: TerminalReport): boolean {
  return report.attributes !== undefined;
}
