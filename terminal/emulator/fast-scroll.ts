// Writes simple lines straight into history when they are certain to scroll out, at a tenth of the cost of emulation.
//
// The rows above the cursor must enter history first. They are pushed early, and skipped when they really scroll out.
import { ByteQueue } from '../byte-queue';
import { CR, DEL, ESC, LF, RESET_PEN, SPACE } from '../codes';
import { applySgr, COLOUR, type Pen, PROTECTED, parseSgr, sgrOf } from '../pen';
import { styleEnd } from '../sequence';
import { ASCII } from './cursor';
import type { Grid } from './grid';
import type { History } from './history';
import { isBlank, pushText } from './row';

const drawn = new ByteQueue();

/**
 * Takes lines from the start of `bytes`, which is at `offset` in the log, and returns their length.
 * Plain text with at least a screenful of newlines must follow `bytes`.
 */
export function fastScroll(grid: Grid, history: History, bytes: Uint8Array, offset: number): number {
  const { cols, rows } = grid.terminal;
  const { x, y } = grid.buffer();
  if (x !== 0 || y !== rows - 1) return 0;
  const pen = { fg: grid.pen.fg, bg: grid.pen.bg, underline: grid.pen.underline };
  let end = drawLine(bytes, 0, cols, pen);
  if (end < 0 || !printsPlainly(grid)) return 0;
  for (let row = history.early; row < y; row++) history.pushEarly(grid.row(row), grid.row(row + 1), cols);
  for (;;) {
    history.pushLine(drawn, offset + end);
    const { fg, bg, underline } = pen;
    const next = drawLine(bytes, end, cols, pen);
    if (next < 0) {
      grid.setPen({ fg, bg, underline });
      return end;
    }
    end = next;
  }
}

function printsPlainly(grid: Grid): boolean {
  const { y, pen, charsets, shift } = grid.cursor;
  const row = grid.row(y);
  const plainPen = charsets[shift] === ASCII && grid.link === '' && !(pen.bg & PROTECTED);
  return plainPen && grid.screen === 'normal' && grid.betweenSequences && !row.wrapped && isBlank(row);
}

/**
 * Draws a line of ASCII and SGR sequences that fits one row and leaves the next row uncoloured.
 * Returns where it ends, or -1 if it is not such a line.
 */
function drawLine(bytes: Uint8Array, start: number, cols: number, pen: Pen): number {
  let shown = RESET_PEN;
  let restyled = true;
  let at = start;
  drawn.truncate(0);
  for (let width = 0; at < bytes.length; ) {
    const byte = bytes[at] as number;
    if (byte >= SPACE && byte < DEL && width < cols) {
      if (restyled) {
        const style = sgrOf(pen);
        if (style !== shown) pushText(drawn, style);
        shown = style;
        restyled = false;
        drawn.reserve(cols);
      }
      drawn.buffer[drawn.end++] = byte;
      width++;
      at++;
    } else {
      const end = byte === ESC ? styleEnd(bytes, at) : -1;
      if (end < 0) break;
      applySgr(pen, parseSgr(bytes, at, end));
      restyled = true;
      at = end;
    }
  }
  if (shown !== RESET_PEN) pushText(drawn, RESET_PEN);
  return bytes[at] === CR && bytes[at + 1] === LF && !(pen.bg & COLOUR) ? at + 2 : -1;
}
