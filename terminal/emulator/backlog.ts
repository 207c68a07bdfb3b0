// Output that the emulator has yet to process, in order with the answers to queries. Plain text that would scroll out
// of history anyway is pruned without being emulated; terminal/model.ts explains the whole scheme.
import { ByteQueue } from '../byte-queue';
import { CR, isContinuation, LF } from '../codes';
import { BACKLOG_FULL, BACKLOG_HIGH, BACKLOG_SLOW, UNPRUNABLE_FULL, UNPRUNABLE_HIGH } from '../limits';
import { FrameHold, type ProgramFrame } from '../state/synchronized';
import { copyScreen } from './crop';
import type { Emulator } from './emulator';
import type { Grid } from './grid';
import { PenChange } from './pen-change';

/** A stretch of the log that holds whole sequences only. */
export interface Piece {
  length: number;
  /** The log offset at which it ends. */
  end: number;
  /** How long it takes to emulate; see limits.ts. */
  cost: number;
  /** Carriage returns followed by a line feed. */
  newlines: number;
  /** Plain text changes only the pen and the rows from the cursor down, and no scroll region is set. */
  plain: boolean;
  /** Whether it has an SGR sequence. */
  styled: boolean;
  /** The synchronized frame in which it begins. It may go on past the frame's end, but never into another frame. */
  frame: ProgramFrame | undefined;
}

/** A query's answer, or a function that reads it from the grid once all output before the query has been emulated. */
export type Answer = string | ((grid: Grid) => string);

/** Consecutive pieces that are all plain or all not, and the answers that are due after them. */
class PieceGroup {
  readonly bytes = new ByteQueue();
  readonly pieces: Piece[] = [];
  readonly answers: Answer[] = [];
  newlines = 0;
  /** The net change to the pen by the pieces that were pruned. */
  penChange: PenChange | undefined;

  constructor(readonly plain: boolean) {}
}

/** The rest of a partly emulated piece. It may start inside a sequence, so it is never pruned. */
interface CurrentPiece {
  bytes: Uint8Array;
  end: number;
  stepBytes: number;
  /**
   * How many of the last bytes may stay on the screen. The earlier bytes are followed by enough plain text to scroll
   * out.
   */
  staying: number;
}

/** The most that is emulated between two checks of the clock, in bytes and in estimated cost. */
const STEP_BYTES = 256;
const STEP_COST = 4096;

/** The fixed cost of a piece or an answer, which keeps a trickle of tiny ones from piling up. */
const ENTRY_COST = 128;

export class Backlog {
  /** Bytes that wait. */
  length = 0;
  readonly hold = new FrameHold(() => copyScreen(this.emulator.grid));
  private readonly groups: PieceGroup[] = [];
  private current: CurrentPiece | undefined;
  private cost = 0;
  private unprunableCost = 0;
  private answers = 0;

  constructor(
    private readonly emulator: Emulator,
    private readonly historyRows: number,
    private readonly answer: (text: string) => void,
  ) {}

  get empty(): boolean {
    return this.groups.length === 0 && !this.current;
  }

  /** A query waits for the emulator. Call `work` until none does. */
  get asked(): boolean {
    return this.answers > 0;
  }

  /** Catching up would take more than a few milliseconds, and should be left to `work`. */
  get slow(): boolean {
    return this.cost > BACKLOG_SLOW;
  }

  /** The caller should call `work` soon. A flood of plain or coloured text never causes this, since it is pruned. */
  get high(): boolean {
    return this.unprunableCost > UNPRUNABLE_HIGH || this.cost > BACKLOG_HIGH;
  }

  /** The caller must add nothing more until `work` has cleared this. */
  get full(): boolean {
    return this.unprunableCost > UNPRUNABLE_FULL || this.cost > BACKLOG_FULL;
  }

  /** The bytes are copied. */
  add(piece: Piece, parts: readonly Uint8Array[]): void {
    const last = this.groups.at(-1);
    const group = last?.plain === piece.plain && last.answers.length === 0 ? last : this.addGroup(piece.plain);
    for (const part of parts) group.bytes.push(part);
    group.pieces.push(piece);
    this.account(group, piece, 1);
    if (group.plain) this.prune(group);
  }

  /** Answers keep the order of their queries, so one that is ready waits behind any that is not. */
  ask(answer: Answer): void {
    if (typeof answer === 'string' && !this.asked) {
      this.answer(answer);
      return;
    }
    (this.groups.at(-1) ?? this.addGroup(false)).answers.push(answer);
    this.accountAnswers(1);
  }

  /** Emulates until nothing is left, or the clock has passed `deadline`. */
  work(deadline: number): void {
    do this.step();
    while (!this.empty && (deadline === Infinity || performance.now() < deadline));
  }

  clear(): void {
    this.groups.length = this.length = this.cost = this.unprunableCost = this.answers = 0;
    this.current = undefined;
    this.hold.discard();
  }

  private addGroup(plain: boolean): PieceGroup {
    const group = new PieceGroup(plain);
    this.groups.push(group);
    return group;
  }

  /**
   * Drops the pieces that cannot affect the result. After one newline, the cursor's column no longer depends on earlier
   * text. After a screenful more, neither does its row, and every later row is new. Once the new rows fill the screen
   * and the history, nothing older is left.
   */
  private prune(group: PieceGroup): void {
    const needed = this.historyRows + 2 * this.emulator.size.rows + 2;
    for (let piece = group.pieces[0]; piece && group.newlines - piece.newlines >= needed; piece = group.pieces[0]) {
      if (piece.styled) {
        group.penChange ??= new PenChange();
        group.penChange.add(group.bytes.view(0, piece.length));
      }
      this.shift(group, piece);
    }
  }

  private shift(group: PieceGroup, piece: Piece): void {
    group.pieces.shift();
    group.bytes.drop(piece.length);
    this.account(group, piece, -1);
  }

  private account(group: PieceGroup, piece: Piece, sign: 1 | -1): void {
    group.newlines += sign * piece.newlines;
    this.length += sign * piece.length;
    this.cost += sign * (piece.cost + ENTRY_COST);
    if (!piece.plain) this.unprunableCost += sign * (piece.cost + ENTRY_COST);
  }

  private accountAnswers(count: number): void {
    this.answers += count;
    this.cost += count * ENTRY_COST;
  }

  private step(): void {
    if (!this.current) this.begin();
    const { current } = this;
    if (!current) return;
    const { bytes } = current;
    const offset = current.end - bytes.length;
    const leaving = bytes.length - current.staying;
    const skipped = leaving > 0 ? this.emulator.fastScroll(bytes.subarray(0, leaving), offset) : 0;
    const length = skipped || stepLength(bytes, current.stepBytes);
    current.bytes = bytes.subarray(length);
    this.length -= length;
    if (current.bytes.length === 0) this.current = undefined;
    if (!skipped) this.emulator.change(offset + length, (grid) => grid.write(bytes.subarray(0, length)));
  }

  /** Begins the next piece, or gives the next answer if that comes first. */
  private begin(): void {
    const group = this.groups[0];
    if (!group) return;
    const { penChange } = group;
    const piece = group.pieces[0];
    const answer = piece ? undefined : group.answers.shift();
    if (piece) {
      this.hold.enter(piece.frame);
      if (penChange) this.emulator.change(piece.end, (grid) => grid.setPen(penChange.applyTo(grid.pen)));
      group.penChange = undefined;
      const bytes = group.bytes.view(0, piece.length).slice();
      const missing = this.emulator.size.rows - (group.newlines - piece.newlines);
      this.current = {
        bytes,
        end: piece.end,
        stepBytes: Math.min(STEP_BYTES, Math.ceil((STEP_COST * piece.length) / piece.cost)),
        staying: group.plain ? tailWithNewlines(bytes, missing) : bytes.length,
      };
      this.shift(group, piece);
      this.length += piece.length;
    }
    if (group.pieces.length === 0 && group.answers.length === 0) this.groups.shift();
    if (answer === undefined) return;
    this.accountAnswers(-1);
    this.answer(typeof answer === 'string' ? answer : answer(this.emulator.grid));
  }
}

/** The length of the shortest suffix with this many newlines, or the whole length if there are fewer. */
function tailWithNewlines(bytes: Uint8Array, wanted: number): number {
  let at = bytes.length;
  for (let found = 0; found < wanted && at > 0; at--) if (bytes[at - 1] === CR && bytes[at] === LF) found++;
  return bytes.length - at;
}

/** A step ends after a line feed, so that each row is stamped with the offset of the newline that scrolled it out. */
function stepLength(bytes: Uint8Array, most: number): number {
  const limit = Math.min(bytes.length, most);
  for (let at = 0; at < limit; at++) if (bytes[at] === LF) return at + 1;
  let end = limit;
  // xterm.js misreads some characters that are split between two writes.
  while (end < bytes.length && end < limit + 3 && isContinuation(bytes[end] as number)) end++;
  return end;
}
