// What the two ends tell each other about terminals: a session's screen, and a client's own terminal.
import * as v from 'valibot';
import { count, flag, Point, Size, shortText } from './fields';
import { lazyObject } from './lazy-schema';
import { SIZE_MAX } from './limits';
import { malformed } from './link/frame';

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

/** Relative to the crop. `shape` is the parameter of DECSCUSR. */
const ScreenCursor = lazyObject(() => ({ x: count, y: count, visible: v.boolean(), shape: v.optional(count, 0) }));

/** What seldom changes from one screen to the next. */
const ScreenFacts = lazyObject(() => ({
  /** The session's size, which the crop may be smaller or larger than. */
  size: Size,
  /** The session's cell that is at the crop's top left, counted from 0. */
  origin: Point,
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
  cursor: v.InferOutput<typeof ScreenCursor>;
  /** `lines` leave these to the client; see terminal/paint/recolour.ts. */
  colours: v.InferOutput<typeof ScreenColours>;
}

/** A screen, as what differs from the one sent before it. */
export const ScreenUpdate = lazyObject(() => ({
  /** The serial of the view that this answers. */
  serial: count,
  changed: v.array(v.tuple([v.pipe(count, v.maxValue(SIZE_MAX)), v.string()])),
  cursor: ScreenCursor,
  /** Each of these two is left out while it stays the same. */
  facts: v.optional(ScreenFacts),
  colours: v.optional(ScreenColours),
}));
export type ScreenUpdate = v.InferOutput<typeof ScreenUpdate>;

/** Each line that differs, with its row. */
export function changedLines(before: readonly string[] | undefined, lines: readonly string[]): [number, string][] {
  const changed: [number, string][] = [];
  for (let row = 0; row < lines.length; row++) if (lines[row] !== before?.[row]) changed.push([row, lines[row] ?? '']);
  return changed;
}

/** Turns the screens of one view into updates. */
export class ScreenDiffer {
  private lines: string[] | undefined;
  /** The rest of the last screen, as JSON. */
  private cursor = '';
  private facts = '';
  private colours = '';

  /** Returns undefined if nothing differs. */
  update(serial: number, screen: Screen): ScreenUpdate | undefined {
    const { lines, cursor, colours, size, origin, modes, title, alternate, reversed, wrapped } = screen;
    const facts = { size, origin, modes, title, alternate, reversed, wrapped };
    const update: ScreenUpdate = { serial, changed: changedLines(this.lines, lines), cursor };
    this.lines = lines;
    if (this.takeChange('facts', facts)) update.facts = facts;
    if (this.takeChange('colours', colours)) update.colours = colours;
    const moved = this.takeChange('cursor', cursor);
    return moved || update.changed.length > 0 || update.facts || update.colours ? update : undefined;
  }

  private takeChange(part: 'cursor' | 'facts' | 'colours', value: object): boolean {
    const before = this[part];
    this[part] = JSON.stringify(value);
    return this[part] !== before;
  }
}

/** One update that does what these two do in turn. */
export function mergeScreenUpdates(first: ScreenUpdate, second: ScreenUpdate): ScreenUpdate {
  const { facts = first.facts, colours = first.colours } = second;
  return { ...second, facts, colours, changed: [...new Map([...first.changed, ...second.changed])] };
}

export function applyScreenUpdate(before: Screen | undefined, update: ScreenUpdate): Screen {
  const { changed, cursor, facts = before, colours = before?.colours ?? {} } = update;
  if (!facts) throw malformed('a first screen without its size and modes');
  const lines = before?.lines.slice() ?? [];
  for (const [row, line] of changed) {
    while (lines.length < row) lines.push('');
    lines[row] = line;
  }
  return { ...facts, cursor, colours, lines };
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
