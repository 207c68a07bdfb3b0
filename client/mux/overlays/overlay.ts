// An overlay is anything that mux shows over a session: a notice, help, a prompt, a link's status, copy mode or the picker.

import type { Point, Size } from '../../../protocol/fields';
import type { Screen } from '../../../protocol/screen';
import { pad, wrap } from '../../../terminal/paint/line';
import { textWidth } from '../../../terminal/width';
import type { LineEditor } from '../line-editor';
import type { Style } from '../styles';
import type { Tile } from '../tile';

/** The most characters of a notice or a prompt. A daemon's text has no bound of its own. */
const TEXT_MAX = 4096;

/** Full-width rows, which are placed at the top or the bottom of the area that they cover. */
export interface Panel {
  lines: string[];
  /** The cursor's column in the last line, where the user is typing there. */
  caret?: number;
}

/** One, two or three clicks in a row. */
export type SelectionUnit = 'cell' | 'word' | 'line';

/** The left button in a tile. Positions count from the tile's corner, and `at` may be above or below the tile. */
export interface Drag {
  phase: 'press' | 'move' | 'release';
  /** Where the button was pressed, and where the mouse is now. */
  from: Point;
  at: Point;
  unit: SelectionUnit;
}

export interface Overlay {
  /** The tile that this overlay covers. Without one, it covers the whole terminal. */
  readonly tile?: Tile;
  /** The next chord closes this overlay. */
  readonly transient?: boolean;
  /** Pasted text reaches `press` as keystrokes. Other overlays ignore a paste. */
  readonly takesText?: boolean;
  /** Typing in the tile closes this overlay, and the keystroke goes to the session. */
  readonly closesOnTyping?: boolean;
  /** This overlay says how the tile's session has ended. */
  readonly isEnding?: boolean;
  panel?(width: number): Panel;
  /** A few words for the terminal's top right corner, which hide less than a row would. */
  readonly label?: string;
  /** Draws the whole of its tile in place of the session, or with no tile the whole terminal. */
  picture?(size: Size): Pick<Screen, 'lines' | 'cursor'>;
  /** The tile's screen with predicted echo drawn in. A `picture` hides it. */
  readonly guessed?: Screen;
  /**
   * The topmost overlay with this method, over the focused tile or the whole terminal, gets the keystrokes. If it
   * returns a promise, later keystrokes wait for that. `latin` names the key by its place, for reading it as a command.
   */
  press?(key: string, latin?: string): unknown;
  scroll?(rows: number): void;
  drag?(drag: Drag): void;
  /** Called when the tile's session has printed more. */
  noteOutput?(): void;
  closed?(): void;
}

/** Each text wrapped into coloured rows of the full width. */
export function bars(texts: string[], width: number, style: Style, typing = false): Panel {
  const rows = texts.flatMap((text) => wrap(text.slice(0, TEXT_MAX), width - 1));
  return {
    lines: rows.map((row) => style(pad(` ${row}`, width))),
    caret: typing ? Math.min(1 + textWidth(rows.at(-1) ?? ''), width - 1) : undefined,
  };
}

/** A line that the user types, below any `texts`. */
export function lineOverlay(editor: LineEditor, style: Style, texts: string[] = []): Overlay {
  return {
    takesText: true,
    panel: (width) => bars([...texts, editor.shown], width, style, true),
    press: (key) => editor.press(key),
  };
}
