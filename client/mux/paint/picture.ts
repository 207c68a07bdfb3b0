// What one tile shows, in full screen or on the wall, and how a cover is laid over it.
import type { Size } from '../../../protocol/fields';
import type { InputModes, Screen } from '../../../protocol/screen';
import { NO_INPUT_MODES } from '../../../terminal/modes';
import type { Tile } from '../tile';
import { type Cover, limit } from './cover';

const SGR_MOUSE = 1006;
const CLICKS = 1000;

export type Picture = Pick<Screen, 'lines' | 'cursor' | 'modes'>;

/** For input that mux reads itself. With pastes marked, none is taken for commands. */
const OWN_MODES: InputModes = { ...NO_INPUT_MODES, paste: true };

const EMPTY: Picture = { lines: [], cursor: { x: 0, y: 0, visible: false, shape: 0 }, modes: OWN_MODES };

/** The terminal reports the mouse in one known way, and each report is written anew for the program. */
export function mirrored(modes: InputModes, wantClicks = false): InputModes {
  const mouse = [1002, 1003].includes(modes.mouse) ? modes.mouse : modes.mouse || wantClicks ? CLICKS : 0;
  return { ...modes, paste: true, mouse, mouseEncoding: mouse && SGR_MOUSE };
}

export function pictureOf(tile: Tile, size: Size): Picture {
  if (tile.copy) return { ...tile.copy.picture(size), modes: OWN_MODES };
  if (!tile.screen) return EMPTY;
  const { lines, cursor, modes } = tile.screen;
  const [x, y] = [Math.min(cursor.x, size.cols - 1), Math.min(cursor.y, size.rows - 1)];
  const visible = cursor.visible && !tile.ending && cursor.x <= size.cols && y === cursor.y;
  return { lines, modes, cursor: { x, y: Math.max(y, 0), visible, shape: cursor.shape } };
}

/** The first row of a cover: at the foot, unless that would hide the cursor's row or the one above it. */
export function coverTop(height: number, rows: number, cursorRow: number): number {
  return cursorRow >= rows - height && cursorRow - 1 >= height ? 0 : rows - height;
}

export function covered(picture: Picture, cover: Cover, rows: number): Picture {
  const { lines: over, caret } = limit(cover, rows);
  const top = coverTop(over.length, rows, picture.cursor.y);
  const lines = Array.from({ length: rows }, (_, y) => over[y - top] ?? picture.lines[y] ?? '');
  return { ...picture, ...cursorUnder(picture, { top, height: over.length, caret }), lines };
}

/** The cursor goes to a cover that is being typed into, and hides under any other. */
export function cursorUnder(
  { cursor, modes }: Omit<Picture, 'lines'>,
  { top, height, caret }: { top: number; height: number; caret?: number },
): Omit<Picture, 'lines'> {
  if (caret !== undefined && height > 0) {
    return { cursor: { x: caret, y: top + height - 1, visible: true, shape: 0 }, modes: OWN_MODES };
  }
  return { cursor: { ...cursor, visible: cursor.visible && (cursor.y < top || cursor.y >= top + height) }, modes };
}
