// Finds a search's matches in the terminal, and highlights those in view.
import type { IDisposable, Terminal } from '@xterm/xterm';
import type { Point } from '../../../../protocol/fields';
import { Line, linesOf } from './lines';

export interface Match {
  line: Line;
  /** Offsets in the line's text. */
  start: number;
  end: number;
}

/** As in less, the case counts only where the text has a capital. */
export function findMatches(lines: Line[], text: string): Match[] {
  if (!text) return [];
  const pattern = new RegExp(text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'), text === text.toLowerCase() ? 'gi' : 'g');
  return lines.flatMap((line) =>
    Array.from(line.text.matchAll(pattern), ({ index }) => ({ line, start: index, end: index + text.length })),
  );
}

/** Makes a function that is negative for a match that starts before this point, zero at it, and positive after it. */
export function comparedWith(xterm: Terminal, point: Point): (match: Match) => number {
  const line = new Line(xterm, point.y);
  const offset = line.offsetAt(point);
  return (match) => match.line.top - line.top || match.start - offset;
}

/** Returns the markers that hold the highlights. Disposing of a marker removes its highlight. */
export function highlightMatches(xterm: Terminal, text: string, backgroundColor: string): IDisposable[] {
  const { viewportY: top, baseY, cursorY } = xterm.buffer.active;
  const bottom = top + xterm.rows;
  const fromTop = comparedWith(xterm, { x: 0, y: top });
  const fromBottom = comparedWith(xterm, { x: 0, y: bottom });
  const markers = [];
  for (const match of findMatches(linesOf(xterm, top, bottom), text)) {
    // A line can be far longer than the view.
    if (fromTop({ ...match, start: match.end }) <= 0 || (match.line.bottom > bottom && fromBottom(match) >= 0))
      continue;
    const [start, end] = [match.line.pointAt(match.start), match.line.pointAt(match.end)];
    for (let y = start.y; y <= end.y; y++) {
      const x = y === start.y ? start.x : 0;
      const width = (y === end.y ? end.x : xterm.cols) - x;
      if (width === 0) continue;
      const marker = xterm.registerMarker(y - baseY - cursorY);
      xterm.registerDecoration({ marker, x, width, backgroundColor });
      markers.push(marker);
    }
  }
  return markers;
}
