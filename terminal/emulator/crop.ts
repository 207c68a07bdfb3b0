// The part of the active screen that a client of another size is shown.
import { toText } from '../../protocol/bytes';
import type { Point, Size } from '../../protocol/fields';
import type { Screen } from '../../protocol/screen';
import { ByteQueue } from '../byte-queue';
import { ROW_LINKS_MAX } from '../limits';
import { drawCells, isWide, linkBytes, type Row } from './row';

type Crop = Pick<Screen, 'lines' | 'origin'> & { cursor: Point };

type CropSize = Size & { links?: boolean };

/** The active screen of a grid, or a copy of one. */
export interface ScreenCells {
  readonly terminal: Size;
  buffer(): { x: number; y: number };
  row(y: number): Row;
  readonly cropped: CroppedRows;
}

/** A screen's rows as they were last cropped, so that a keystroke has only its own row drawn again. */
export class CroppedRows {
  private drawn: (string | undefined)[] = [];
  private columns = { from: 0, count: 0, links: false };

  /** Call it when these rows may have changed. */
  forget(from: number, to: number): void {
    // A flood calls this for every line, and soon finds nothing to forget.
    if (to < this.drawn.length) this.drawn.fill(undefined, from, to);
    else if (from < this.drawn.length) this.drawn.length = from;
  }

  /** The rows from `origin` up to `end`, each of them `cols` wide. */
  lines(screen: ScreenCells, origin: Point, end: number, { cols, links = false }: CropSize): string[] {
    const { from, count, links: hadLinks } = this.columns;
    if (from !== origin.x || count !== cols || hadLinks !== links) {
      this.columns = { from: origin.x, count: cols, links };
      this.drawn = [];
    }
    const width = Math.min(cols, screen.terminal.cols - origin.x);
    const padding = ' '.repeat(cols - width);
    const out = new ByteQueue();
    for (let y = origin.y; y < end; y++) {
      if (this.drawn[y] !== undefined) continue;
      const row = screen.row(y);
      out.truncate(0);
      drawCells(out, row, origin.x, origin.x + width, links && linkBytes(row) <= ROW_LINKS_MAX ? 'linked' : 'styled');
      this.drawn[y] = toText(out.view()) + padding;
    }
    return this.drawn.slice(origin.y, end) as string[];
  }
}

export function copyScreen(grid: ScreenCells): ScreenCells {
  const { cols, rows } = grid.terminal;
  const { x, y } = grid.buffer();
  const copies = Array.from({ length: rows }, (_, at) => {
    const row = grid.row(at);
    return { ...row, cells: row.cells.slice(), combined: { ...row.combined }, extras: { ...row.extras } };
  });
  return {
    terminal: { cols, rows },
    buffer: () => ({ x, y }),
    row: (at) => copies[at] as Row,
    cropped: new CroppedRows(),
  };
}

/**
 * The crop nearest to the top left that has the cursor in it. A hidden cursor is not followed sideways: programs
 * such as top leave it wherever they last drew.
 */
export function cropScreen(grid: ScreenCells, crop: CropSize, cursorVisible: boolean): Crop {
  const { cols, rows } = grid.terminal;
  const { y } = grid.buffer();
  const x = Math.min(grid.buffer().x, cols - 1, cursorVisible ? cols : crop.cols - 1);
  const cursorEnd = x + (cursorVisible && crop.cols > 1 && isWide(grid.row(y), x) ? 2 : 1);
  const origin = { x: Math.max(0, cursorEnd - crop.cols), y: Math.max(0, y + 1 - crop.rows) };
  const end = Math.min(origin.y + crop.rows, rows);
  const lines = grid.cropped.lines(grid, origin, end, crop);
  // Padding is shared, so that a view far larger than the session costs no more memory than the session.
  const blank = lines.length < crop.rows ? ' '.repeat(crop.cols) : '';
  while (lines.length < crop.rows) lines.push(blank);
  return { lines, origin, cursor: { x: x - origin.x, y: y - origin.y } };
}
