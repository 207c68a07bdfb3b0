// Models the terminal's screen while a session is passed through, so that a guess can be drawn and then erased.
//
// Every move is relative to the cursor, and no sequence wraps, scrolls or saves the cursor. Erasing a guess therefore
// restores the terminal even if the model is wrong about the row's position, or about the width of an earlier
// character.

import { toText } from '../../../protocol/bytes';
import type { Size } from '../../../protocol/fields';
import { ByteQueue } from '../../../terminal/byte-queue';
import { CSI, RESET_PEN } from '../../../terminal/codes';
import { ASCII } from '../../../terminal/emulator/cursor';
import type { Grid } from '../../../terminal/emulator/grid';
import { drawCells, restoreCells } from '../../../terminal/emulator/row';
import { NO_EVENTS, TerminalModel } from '../../../terminal/model';
import { type Cell, cellsOf, lineOf } from '../../../terminal/paint/line';
import type { Sketch } from '../../../terminal/paint/writer';
import { PROTECTED, sgrOf } from '../../../terminal/pen';
import { cellWidth, hasUnsureWidth } from '../../../terminal/width';
import { type CursorLine, textOf, widthOf } from './line';

/** In a row with a character of uncertain width, a guess stays this far from the edge, so that it cannot wrap. */
const UNSURE_MARGIN = 8;

function move(from: number, to: number): string {
  return from === to ? '' : `${CSI}${Math.abs(to - from)}${to > from ? 'C' : 'D'}`;
}

/** Whether text would be printed as it is, and the pen can be put back afterwards. */
function printsPlainly({ cursor, link, terminal }: Grid): boolean {
  const { x, charsets, shift, pen } = cursor;
  return x < terminal.cols && charsets[shift] === ASCII && !link && !(pen.bg & PROTECTED) && !terminal.modes.insertMode;
}

/** Splits a row's cells at the cursor. Undefined where that is inside a wide character. */
export function splitAtCursor(cells: Cell[], { x, y }: { x: number; y: number }): CursorLine | undefined {
  let [count, width] = [0, 0];
  while (width < x && count < cells.length) width += (cells[count++] as Cell).width;
  return width === x ? { y, left: cells.slice(0, count), right: cells.slice(count) } : undefined;
}

export class TerminalMirror {
  private readonly model: TerminalModel;

  constructor(size: Size) {
    this.model = new TerminalModel({ size, history: 0 }, NO_EVENTS);
  }

  /** As in the daemon, most of a flood is never emulated. */
  write(bytes: Uint8Array): void {
    this.model.write(bytes);
    if (this.model.backlog.high) this.model.catchUp();
  }

  resize(size: Size): void {
    this.model.resize(size);
  }

  /** Undefined where nothing can be drawn safely. */
  cursorLine(): CursorLine | undefined {
    const grid = this.model.currentGrid();
    if (!printsPlainly(grid)) return undefined;
    const { cursor } = grid;
    const drawn = new ByteQueue();
    drawCells(drawn, grid.row(cursor.y), 0, grid.terminal.cols, 'styled');
    const cells = cellsOf(toText(drawn.view()));
    if (widthOf(cells) !== grid.terminal.cols) return undefined;
    return splitAtCursor(hasUnsureWidth(textOf(cells)) ? cells.slice(0, -UNSURE_MARGIN) : cells, cursor);
  }

  /** The sequences that turn the real row into the guessed one, and back. */
  sketch(real: CursorLine, guessed: CursorLine): Sketch | undefined {
    const grid = this.model.currentGrid();
    const { cursor, repeatable } = grid;
    const [before, after] = [real, guessed].map(({ left, right }) => [...left, ...right]) as [Cell[], Cell[]];
    const same = (a: Cell | undefined, b: Cell | undefined) => a && a.text === b?.text && a.style === b.style;
    let [head, tail] = [0, 0];
    while (same(before[head], after[head])) head++;
    while (head + tail < Math.min(before.length, after.length) && same(before.at(-1 - tail), after.at(-1 - tail)))
      tail++;
    const changed = after.slice(head, after.length - tail);
    const from = changed.length > 0 ? widthOf(after.slice(0, head)) : cursor.x;
    const to = from + widthOf(changed);
    const x = widthOf(guessed.left);
    const crossed = before.slice(Math.min(head, real.left.length - 1, guessed.left.length), before.length - tail);
    if (to >= grid.terminal.cols || hasUnsureWidth(textOf(crossed))) return undefined;

    const pen = sgrOf(cursor.pen);
    // REP repeats the character that was printed last, so that one is printed again.
    const last = repeatable ? String.fromCodePoint(repeatable) : '';
    const back = last ? cursor.x - cellWidth(repeatable) : cursor.x;
    const restored = restoreCells(grid.row(cursor.y), from, to);
    return {
      draw: move(cursor.x, from) + RESET_PEN + lineOf(changed) + move(to, x) + pen,
      erase: move(x, from) + RESET_PEN + restored + move(to, back) + pen + last,
    };
  }
}
