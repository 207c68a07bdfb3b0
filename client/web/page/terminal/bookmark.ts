// Keeps the user's place, which is the scroll position and the selection, through a change of size.
//
// xterm holds both as row numbers, which a resize shifts. When the page adopts another client's size, it also draws the
// whole history again, so not even xterm's markers survive. A place is therefore noted by its text, and looked up again.
import type { Terminal } from '@xterm/xterm';
import type { Point } from '../../../../protocol/fields';
import { type Line, linesOf, selectBetween } from './lines';

/** A line is recognised together with those above it, since many lines are blank or repeat. */
const CONTEXT_LINES = 3;

interface Anchor {
  /** The line's own text, and then that of the lines above it. */
  texts: string[];
  /** The line's distance from the cursor's, which decides between lines that are alike. */
  fromCursor: number;
  offset: number;
}

export interface Bookmark {
  /** The first cell in view. Undefined if the user has not scrolled back. */
  top: Anchor | undefined;
  selection: { start: Anchor; end: Anchor; text: string } | undefined;
}

/** All of the terminal's lines at one moment. */
class Text {
  private readonly lines: Line[];
  private readonly cursor: number;

  constructor(xterm: Terminal) {
    const { baseY, cursorY } = xterm.buffer.active;
    this.lines = linesOf(xterm);
    this.cursor = this.indexOf(baseY + cursorY);
  }

  anchorAt(point: Point): Anchor {
    const index = this.indexOf(point.y);
    const texts = Array.from({ length: CONTEXT_LINES }, (_, above) => this.textOf(index - above));
    return { texts, fromCursor: index - this.cursor, offset: this.lines[index]?.offsetAt(point) ?? 0 };
  }

  /** Takes the line with the most context in common, and of those the nearest to where it was. */
  pointOf({ texts, fromCursor, offset }: Anchor): Point {
    const { lines } = this;
    const expected = this.cursor + fromCursor;
    let best = { index: 0, score: -Infinity };
    for (const index of lines.keys()) {
      let alike = 0;
      while (alike < texts.length && texts[alike] === this.textOf(index - alike)) alike++;
      const score = alike - Math.abs(index - expected) / (lines.length + Math.abs(fromCursor));
      if (score > best.score) best = { index, score };
    }
    return lines[best.index]?.pointAt(offset) ?? { x: 0, y: 0 };
  }

  private indexOf(y: number): number {
    return this.lines.findLastIndex(({ top }) => top <= y);
  }

  private textOf(index: number): string {
    return this.lines[index]?.text.trimEnd() ?? '';
  }
}

const selectedText = (xterm: Terminal) => xterm.getSelection().replace(/\s/g, '');

/** Undefined if there is nothing to keep. */
export function takeBookmark(xterm: Terminal): Bookmark | undefined {
  const { viewportY, baseY } = xterm.buffer.active;
  const range = xterm.getSelectionPosition();
  if (viewportY === baseY && !range) return undefined;
  const text = new Text(xterm);
  return {
    top: viewportY < baseY ? text.anchorAt({ x: 0, y: viewportY }) : undefined,
    selection: range && { start: text.anchorAt(range.start), end: text.anchorAt(range.end), text: selectedText(xterm) },
  };
}

export function returnToBookmark(xterm: Terminal, { top, selection }: Bookmark): void {
  const text = new Text(xterm);
  if (top) xterm.scrollToLine(text.pointOf(top).y);
  if (!selection) return;
  selectBetween(xterm, text.pointOf(selection.start), text.pointOf(selection.end));
  // No selection is better than one of other text.
  if (selectedText(xterm) !== selection.text) xterm.clearSelection();
}
