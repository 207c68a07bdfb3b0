// Predictive echo for one tile. It feeds the engine from the tile's painted screens, or from a model of its
// passed-through output. This file and its emulator load on first use, so a client on a fast link never pays for them.
import type { EchoReport } from '../../../protocol/echo';
import type { Size } from '../../../protocol/fields';
import type { Screen } from '../../../protocol/screen';
import { CSI } from '../../../terminal/codes';
import { cellsOf, lineOf } from '../../../terminal/paint/line';
import type { Sketch } from '../../../terminal/paint/writer';
import { PredictionEngine } from './engine';
import { keysOf } from './keys';
import { type CursorLine, widthOf } from './line';
import { splitAtCursor, TerminalMirror } from './mirror';

const UNDERLINE = `${CSI}4m`;

function cursorLineOf({ lines, cursor, size, origin }: Screen): CursorLine | undefined {
  const cells = cellsOf(lines[cursor.y] ?? '');
  // A view that is wider than its session is padded.
  const padding = Math.max(widthOf(cells) - (size.cols - origin.x), 0);
  return splitAtCursor(cells.slice(0, cells.length - padding), cursor);
}

export class Predictor {
  /** Whether guesses are underlined. */
  underline = false;
  private engine: PredictionEngine;
  /** What the tile shows: `mirror` while it is passed through, and `painted` while it is painted. */
  private mirror: TerminalMirror | undefined;
  private painted: Screen | undefined;

  /** `sent` is the input offset so far. */
  constructor(sent: number) {
    this.engine = new PredictionEngine(sent);
  }

  /** Forgets every guess. */
  reset(sent: number): void {
    this.engine = new PredictionEngine(sent);
  }

  snapshot(bytes: Uint8Array, size: Size): void {
    this.painted = undefined;
    this.mirror = new TerminalMirror(size);
    this.mirror.write(bytes);
  }

  output(bytes: Uint8Array): void {
    this.mirror?.write(bytes);
  }

  resize(size: Size): void {
    this.mirror?.resize(size);
  }

  screen(screen: Screen): void {
    this.mirror = undefined;
    this.painted = screen;
  }

  /** `end` is the input offset after these bytes. */
  typed(bytes: Uint8Array, end: number): void {
    const real = this.cursorLine();
    for (const key of keysOf(bytes, end)) this.engine.type(key, real);
  }

  report(report: EchoReport): void {
    this.engine.judge(report, this.cursorLine());
  }

  /** The guess, for a tile that is passed through. */
  sketch(): Sketch | undefined {
    const real = this.engine.idle ? undefined : this.mirror?.cursorLine();
    const guessed = this.guess(real);
    return real && guessed && this.mirror?.sketch(real, guessed);
  }

  /** The tile's screen with the guess in it, for one that is painted. */
  guessedScreen(): Screen | undefined {
    const { painted } = this;
    const line = painted && !this.engine.idle && this.guess(cursorLineOf(painted));
    if (!line) return undefined;
    const lines = painted.lines.map((text, y) => (y === line.y ? lineOf([...line.left, ...line.right]) : text));
    return { ...painted, lines, cursor: { ...painted.cursor, x: widthOf(line.left) } };
  }

  private cursorLine(): CursorLine | undefined {
    return this.painted ? cursorLineOf(this.painted) : this.mirror?.cursorLine();
  }

  private guess(real: CursorLine | undefined): CursorLine | undefined {
    const guess = this.engine.guess(real);
    if (!guess || !this.underline) return guess?.line;
    const { line, typed } = guess;
    const mark = (cells: CursorLine['left']) =>
      cells.map((cell) => (typed.has(cell) ? { ...cell, style: cell.style + UNDERLINE } : cell));
    return { y: line.y, left: mark(line.left), right: mark(line.right) };
  }
}
