// What the two ends tell each other about terminals: a session's screen, and a client's own terminal.
import * as v from 'valibot';
import { count, flag, Point, Size, shortText } from './fields';
import { built, lazyObject } from './lazy-schema';
import { SIZE_MAX } from './limits';

/** The modes that change what a terminal sends. A painted client mirrors them, so that keys reach the program right. */
export const InputModes = lazyObject(() => ({
  /** DECCKM. */
  cursorKeys: flag,
  /** DECKPAM. */
  keypad: flag,
  paste: flag,
  focus: flag,
  /** The private mode that asked for mouse reports: 9, 1000, 1002 or 1003. Else 0. */
  mouse: v.optional(count, 0),
  /** The private mode that chose their encoding: 1005, 1006, 1015 or 1016. Else 0. */
  mouseEncoding: v.optional(count, 0),
  /** The kitty keyboard protocol's current flags. */
  kittyFlags: v.optional(count, 0),
  /** The level of xterm's modifyOtherKeys. */
  modifyOtherKeys: v.optional(count, 0),
}));
export type InputModes = v.InferOutput<typeof InputModes>;

/** A colour as 0xrrggbb. */
const rgb = v.pipe(count, v.maxValue(0xffffff));

/** The colours that a program has set, with OSC 10, 11, 12 and 4. */
const ScreenColours = lazyObject(() => ({
  foreground: v.optional(rgb),
  background: v.optional(rgb),
  cursor: v.optional(rgb),
  /** Pairs of a palette index and its colour. */
  palette: v.optional(v.pipe(v.array(v.tuple([count, rgb])), v.maxLength(256))),
}));

const ScreenFacts = lazyObject(() => ({
  /** The session's size, which the crop may be smaller or larger than. */
  size: Size,
  /** The session's cell that is at the crop's top left, counted from 0. */
  origin: Point,
  /** Relative to the crop. `shape` is the parameter of DECSCUSR. */
  cursor: v.object({ x: count, y: count, visible: v.boolean(), shape: v.optional(count, 0) }),
  modes: InputModes,
  title: v.optional(v.string(), ''),
  /** It is the alternate screen, which has no history. */
  alternate: v.optional(v.boolean()),
  /** The whole screen is in reverse video (DECSCNM). */
  reversed: v.optional(v.boolean()),
  /** The rows that continue the row above. Only for a view of the kind `screen`. */
  wrapped: v.optional(v.pipe(v.array(count), v.maxLength(SIZE_MAX))),
}));

/**
 * A crop of a session's screen that keeps the cursor in view. A line holds only text, SGR sequences and any links that
 * were asked for, starts and ends with the default pen, and fills exactly the crop's columns.
 */
export interface Screen extends v.InferOutput<typeof ScreenFacts> {
  lines: string[];
  /** `lines` leave these to the client; see terminal/paint/recolour.ts. */
  colours: v.InferOutput<typeof ScreenColours>;
}

/** A screen, as the lines that differ from the one sent before it. */
export const ScreenUpdate = lazyObject(() => ({
  ...built(ScreenFacts).entries,
  /** The serial of the view that this answers. */
  serial: count,
  /** Left out while they stay the same. */
  colours: v.optional(ScreenColours),
  changed: v.array(v.tuple([v.pipe(count, v.maxValue(SIZE_MAX)), v.string()])),
}));
export type ScreenUpdate = v.InferOutput<typeof ScreenUpdate>;

export function screenUpdate(serial: number, before: Screen | undefined, screen: Screen): ScreenUpdate {
  const { lines, colours, ...facts } = screen;
  const changed: [number, string][] = [];
  lines.forEach((line, row) => {
    if (line !== before?.lines[row]) changed.push([row, line]);
  });
  const recoloured = !before || JSON.stringify(colours) !== JSON.stringify(before.colours);
  return { ...facts, ...(recoloured && { colours }), serial, changed };
}

export function applyScreenUpdate(before: Screen | undefined, { serial: _, changed, ...facts }: ScreenUpdate): Screen {
  const lines = [...(before?.lines ?? [])];
  for (const [row, line] of changed) lines[row] = line;
  const colours = facts.colours ?? before?.colours ?? {};
  return { ...facts, colours, lines: Array.from(lines, (line) => line ?? '') };
}

/** These fields are typed into programs as answers, so each admits only what such an answer holds. */
const colour = v.pipe(v.string(), v.regex(/^rgba?:[0-9a-fA-F/]{5,19}$/));

/** A client's terminal's replies about itself. The daemon answers programs' queries from it. */
export const TerminalReport = lazyObject(() => ({
  /** The text of the XTVERSION reply. */
  name: v.optional(v.pipe(shortText, v.regex(/^[ -~]*$/))),
  /** The parameters of the primary device attributes, such as "62;4;22". */
  attributes: v.optional(v.pipe(shortText, v.regex(/^[\d;]+$/))),
  /** The parameters of the secondary device attributes. */
  secondaryAttributes: v.optional(v.pipe(shortText, v.regex(/^[\d;]+$/))),
  foreground: v.optional(colour),
  background: v.optional(colour),
  cursorColour: v.optional(colour),
  scheme: v.fallback(v.optional(v.picklist(['dark', 'light'])), undefined),
  /** Pairs of a palette index and its colour. */
  palette: v.optional(v.pipe(v.array(v.tuple([count, colour])), v.maxLength(256))),
  /** A cell, in pixels. */
  cell: v.optional(v.object({ width: count, height: count })),
}));
export type TerminalReport = v.InferOutput<typeof TerminalReport>;

/** The bytes of a snapshot that draw its history. They leave every mode and the pen as they were, so no client need scan them. */
export const HistoryRange = v.object({ start: count, end: count });
export type HistoryRange = v.InferOutput<typeof HistoryRange>;
