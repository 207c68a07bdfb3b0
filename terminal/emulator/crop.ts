// The part of the active screen that a client of another size is shown.
import { toText } from '../../protocol/bytes';
import type { Point, Size } from '../../protocol/fields';
import type { Screen } from '../../protocol/screen';
import { ByteQueue } from '../byte-queue';
import { ROW_LINKS_MAX } from '../limits';
import { drawCells, isWide, linkBytes, pushText, type Row } from './row';

type Crop = Pick<Screen, 'lines' | 'origin'> & { cursor: Point };

/** The active screen of a grid, or a copy of one. */
export interface ScreenCells {
  readonly terminal: Size;
  buffer(): { x: number; y: number };
  row(y: number): Row;
}

export function copyScreen(grid: ScreenCells): ScreenCells {
  const { cols, rows } = grid.terminal;
  const { x, y } = grid.buffer();
  const copies = Array.from({ length: rows }, (_, at) => {
    const row = grid.row(at);
    return { ...row, cells: row.cells.slice(), combined: { ...row.combined }, extras: { ...row.extras } };
  });
  return { terminal: { cols, rows }, buffer: () => ({ x, y }), row: (at) => copies[at] as Row };
}

/**
 * The crop nearest to the top left that has the cursor in it. A hidden cursor is not followed sideways: programs
 * such as top leave it wherever they last drew.
 */
export function cropScreen(grid: ScreenCells, crop: Size & { links?: boolean }, cursorVisible: boolean): Crop {
  const { cols, rows } = grid.terminal;
  const { y } = grid.buffer();
  const x = Math.min(grid.buffer().x, cols - 1, cursorVisible ? cols : crop.cols - 1);
  const cursorEnd = x + (cursorVisible && crop.cols > 1 && isWide(grid.row(y), x) ? 2 : 1);
  const origin = { x: Math.max(0, cursorEnd - crop.cols), y: Math.max(0, y + 1 - crop.rows) };
  const width = Math.min(crop.cols, cols - origin.x);
  const out = new ByteQueue();
  const shown = Math.min(crop.rows, rows - origin.y);
  out.reserve(shown * (width + 1));
  for (let line = origin.y; line < origin.y + shown; line++) {
    const row = grid.row(line);
    const detail = crop.links && linkBytes(row) <= ROW_LINKS_MAX ? 'linked' : 'styled';
    drawCells(out, row, origin.x, origin.x + width, detail);
    pushText(out, '\n');
  }
  // The padding is shared, so that a view far larger than the session costs no more memory than the session.
  const [padding, blank] = [' '.repeat(crop.cols - width), ' '.repeat(crop.cols)];
  const drawn = toText(out.view()).split('\n', shown);
  const lines = Array.from({ length: crop.rows }, (_, line) => (line < shown ? drawn[line] + padding : blank));
  return { lines, origin, cursor: { x: x - origin.x, y: y - origin.y } };
}
