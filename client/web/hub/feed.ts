// A session's output on its way to a page's terminal: at the page's pace, and each byte once across lost links.
import { concat, slices, toBytes } from '../../../protocol/bytes';
import { type Input, InputQueue } from '../../../protocol/input';
import { INPUT_WINDOW } from '../../../protocol/limits';
import { privateMode } from '../../../terminal/codes';
import { type Drawing, Painter } from './painter';

/** With more than this held back, the page is behind: the daemon is asked to wait, and a keystroke skips ahead. */
export const BEHIND_BYTES = 64 * 1024;

/** A snapshot is held in pieces of this size, so that a skip can drop what is left of one. */
const PIECE_BYTES = 16 * 1024;

/** Around a snapshot, so that its history does not race across the screen. */
const SYNCHRONIZED = 2026;
const [HOLD, SHOW] = [toBytes(privateMode(SYNCHRONIZED, true)), toBytes(privateMode(SYNCHRONIZED, false))];

function sizeOf(drawing: Drawing): number {
  return drawing.kind === 'screen' ? 0 : drawing.bytes.length;
}

function inPieces(drawing: Drawing): Drawing[] {
  if (drawing.kind !== 'snapshot') return [drawing];
  const pieces = [...slices(concat([HOLD, drawing.bytes, SHOW]), PIECE_BYTES)];
  return pieces.map((bytes, index) => ({ kind: index === 0 ? 'snapshot' : 'output', bytes }));
}

export class Feed {
  readonly painter = new Painter();
  /** What the page's window has no room for yet. */
  private held: Drawing[] = [];
  private heldBytes = 0;
  /** The queue that carries input exactly once does the same for these bytes. */
  private readonly queue = new InputQueue();
  private skipping = false;

  get behind(): boolean {
    return this.heldBytes > BEHIND_BYTES;
  }

  /** The page has taken in everything. */
  get drained(): boolean {
    return this.held.length === 0 && this.queue.size === 0;
  }

  push(drawing: Drawing): void {
    if (this.skipping && drawing.kind !== 'output') this.dropHeld();
    if (drawing.kind === 'screen' && this.held.at(-1)?.kind === 'screen') this.held.pop();
    for (const piece of inPieces(drawing)) {
      this.held.push(piece);
      this.heldBytes += sizeOf(piece);
    }
  }

  /** The next piece to send, if the page has room for one. */
  take(): Input | undefined {
    while (this.queue.size < INPUT_WINDOW) {
      const drawing = this.held.shift();
      if (!drawing) break;
      this.heldBytes -= sizeOf(drawing);
      this.queue.push(this.painter.draw(drawing), false);
    }
    return this.queue.take();
  }

  confirm(offset: number): void {
    this.queue.confirm(offset);
  }

  /** On a new link: the page has everything before `offset`. */
  resume(offset: number): void {
    this.queue.resume(offset);
  }

  /**
   * The next screen or snapshot replaces what is held, and the next snapshot will bring the whole history.
   * Nothing is dropped before then, because the session may have just ended, and have no more to send.
   */
  skip(): void {
    this.skipping = true;
  }

  private dropHeld(): void {
    this.skipping = false;
    this.held = [];
    this.heldBytes = 0;
    this.painter.replaceHistory();
  }
}
