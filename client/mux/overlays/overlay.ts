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

/** Whole rows, which are placed at the top or the foot of the area that they lie over. */
export interface Panel {
  lines: string[];
  /** The cursor's column in the last line, where the user is typing there. */
  caret?: number;
}

export type DragPhase = 'press' | 'move' | 'release';

export interface Overlay {
  /** The tile that it lies over. Without one, the whole terminal. */
  readonly tile?: Tile;
  /** The next chord closes it. */
  readonly transient?: boolean;
  /** Pasted text counts as keys for it. Any other overlay that takes keys ignores a paste. */
  readonly takesText?: boolean;
  /** Typing at its tile closes it, and goes on to the session. */
  readonly closesOnTyping?: boolean;
  panel?(width: number): Panel;
  /** A few words for the terminal's top right corner, which hide less than a row would. */
  readonly label?: string;
  /** Draws the whole of its tile in place of the session, or with no tile the whole terminal. */
  picture?(size: Size): Pick<Screen, 'lines' | 'cursor'>;
  /** Its tile's screen with a guess in it. A picture hides that too. */
  readonly guessed?: Screen;
  /** The topmost overlay that has this, over the focused tile or the whole terminal, gets the keys. Later ones wait for a promise. */
  press?(key: string): unknown;
  scroll?(rows: number): void;
  /** The left button, at a cell of its tile or in a row beyond that. `from` is where it was pressed. */
  drag?(at: Point, phase: DragPhase, from?: Point): void;
  /** Its tile's session has printed more. */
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
