// Reads the terminal as lines of text, each of which takes one row or wraps over several.
import type { Terminal } from '@xterm/xterm';
import type { Point } from '../../../../protocol/fields';

/** Here a point's `y` counts rows from the top of the scrollback. */
export class Line {
  readonly text: string = '';
  /** The line's first row, and the row after its last. */
  readonly top: number;
  readonly bottom: number;
  /** The offset in `text` at which each row begins. */
  private readonly starts: number[] = [];

  /** Reads the line that the given row is part of. */
  constructor(
    private readonly xterm: Terminal,
    y: number,
  ) {
    const { active } = xterm.buffer;
    this.top = y;
    while (this.top > 0 && active.getLine(this.top)?.isWrapped) this.top--;
    this.bottom = this.top;
    do {
      this.starts.push(this.text.length);
      this.text += active.getLine(this.bottom++)?.translateToString(true, 0, xterm.cols) ?? '';
    } while (this.bottom < active.length && active.getLine(this.bottom)?.isWrapped);
  }

  offsetAt({ x, y }: Point): number {
    const before = this.xterm.buffer.active.getLine(y)?.translateToString(true, 0, x) ?? '';
    return (this.starts[y - this.top] ?? this.text.length) + before.length;
  }

  pointAt(offset: number): Point {
    const index = this.starts.findLastIndex((start) => start <= offset);
    const row = this.xterm.buffer.active.getLine(this.top + index);
    let x = 0;
    for (let at = this.starts[index] ?? 0; at < offset && x < this.xterm.cols; ) {
      const cell = row?.getCell(x);
      at += cell?.getChars().length || 1;
      x += cell?.getWidth() || 1;
    }
    return { x, y: this.top + index };
  }
}

/** The lines that have a row from `top` up to, but not including, `bottom`. */
export function linesOf(xterm: Terminal, top = 0, bottom = xterm.buffer.active.length): Line[] {
  const lines: Line[] = [];
  for (let y = top; y < bottom; y = lines.at(-1)?.bottom ?? bottom) lines.push(new Line(xterm, y));
  return lines;
}

export function selectBetween(xterm: Terminal, start: Point, end: Point): void {
  xterm.select(start.x, start.y, (end.y - start.y) * xterm.cols + end.x - start.x);
}

export function isInViewport({ buffer: { active }, rows }: Terminal, y: number): boolean {
  return y >= active.viewportY && y < active.viewportY + rows;
}
