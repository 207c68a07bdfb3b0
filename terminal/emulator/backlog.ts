// Output that the emulator has yet to take. Text that would scroll out of history anyway is dropped unread.
import { ByteQueue } from '../byte-queue';
import { isContinuation, LF } from '../codes';
import { BACKLOG_FULL, BACKLOG_PRESSING, UNPRUNABLE_FULL, UNPRUNABLE_PRESSING } from '../limits';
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
  /** Whether it changes only the pen and rows from the cursor's down, while the whole screen scrolls. */
  plain: boolean;
  /** Whether it has an SGR sequence. */
  styled: boolean;
}

/** An answer, or how to get it from the grid once that has taken all output before the query. */
export type Answer = string | ((grid: Grid) => string);

/** Consecutive pieces that are all plain or all not, and the answers that are due after them. */
class Run {
  readonly bytes = new ByteQueue();
  readonly pieces: Piece[] = [];
  readonly answers: Answer[] = [];
  newlines = 0;
  /** What the pieces that were dropped from the front did. */
  penChange: PenChange | undefined;

  constructor(readonly plain: boolean) {}
}

/** The rest of a piece that has been begun. It may start inside a sequence, so it is never dropped. */
interface Begun {
  bytes: Uint8Array;
  end: number;
  stepBytes: number;
  /** Whether enough plain text follows to scroll all of it out of the screen. */
  scrollsOut: boolean;
}

/** The most that is emulated between two looks at the clock: in bytes, and in cost at its piece's average. */
const STEP_BYTES = 256;
const STEP_COST = 4096;

/** What a piece or an answer costs by being there, which keeps a trickle of tiny ones from piling up. */
const ENTRY_COST = 128;

export class Backlog {
  /** Bytes that wait. */
  length = 0;
  private readonly runs: Run[] = [];
  private begun: Begun | undefined;
  private cost = 0;
  private unprunableCost = 0;
  private answers = 0;

  constructor(
    private readonly emulator: Emulator,
    private readonly historyRows: number,
    private readonly answer: (text: string) => void,
  ) {}

  get empty(): boolean {
    return this.runs.length === 0 && !this.begun;
  }

  get asked(): boolean {
    return this.answers > 0;
  }

  get pressing(): boolean {
    return this.unprunableCost > UNPRUNABLE_PRESSING || this.cost > BACKLOG_PRESSING;
  }

  get full(): boolean {
    return this.unprunableCost > UNPRUNABLE_FULL || this.cost > BACKLOG_FULL;
  }

  /** The bytes are copied. */
  add(piece: Piece, parts: readonly Uint8Array[]): void {
    const last = this.runs.at(-1);
    const run = last?.plain === piece.plain && last.answers.length === 0 ? last : this.addRun(piece.plain);
    for (const part of parts) run.bytes.push(part);
    run.pieces.push(piece);
    this.account(run, piece, 1);
    if (run.plain) this.prune(run);
  }

  /** Answers keep the order of their queries, so one that is ready waits behind any that is not. */
  ask(answer: Answer): void {
    if (typeof answer === 'string' && !this.asked) {
      this.answer(answer);
      return;
    }
    (this.runs.at(-1) ?? this.addRun(false)).answers.push(answer);
    this.accountAnswers(1);
  }

  /** Emulates until nothing is left, or the clock has passed `deadline`. */
  work(deadline: number): void {
    do this.step();
    while (!this.empty && (deadline === Number.POSITIVE_INFINITY || performance.now() < deadline));
  }

  clear(): void {
    this.runs.length = this.length = this.cost = this.unprunableCost = this.answers = 0;
    this.begun = undefined;
  }

  private addRun(plain: boolean): Run {
    const run = new Run(plain);
    this.runs.push(run);
    return run;
  }

  /**
   * After one newline the cursor's column is the same with or without what came before. After a screenful more, so
   * is its row, and every later row is new. Once those fill the screen and the history, nothing older is left.
   */
  private prune(run: Run): void {
    const needed = this.historyRows + 2 * this.emulator.size.rows + 2;
    for (let piece = run.pieces[0]; piece && run.newlines - piece.newlines >= needed; piece = run.pieces[0]) {
      if (piece.styled) {
        run.penChange ??= new PenChange();
        run.penChange.add(run.bytes.view(0, piece.length));
      }
      this.shift(run, piece);
    }
  }

  private shift(run: Run, piece: Piece): void {
    run.pieces.shift();
    run.bytes.drop(piece.length);
    this.account(run, piece, -1);
  }

  private account(run: Run, piece: Piece, sign: 1 | -1): void {
    run.newlines += sign * piece.newlines;
    this.length += sign * piece.length;
    this.cost += sign * (piece.cost + ENTRY_COST);
    if (!piece.plain) this.unprunableCost += sign * (piece.cost + ENTRY_COST);
  }

  private accountAnswers(count: number): void {
    this.answers += count;
    this.cost += count * ENTRY_COST;
  }

  private step(): void {
    if (!this.begun) this.begin();
    const { begun } = this;
    if (!begun) return;
    const { bytes } = begun;
    const offset = begun.end - bytes.length;
    const skimmed = begun.scrollsOut ? this.emulator.skim(bytes, offset) : 0;
    const length = skimmed || stepLength(bytes, begun.stepBytes);
    begun.bytes = bytes.subarray(length);
    this.length -= length;
    if (begun.bytes.length === 0) this.begun = undefined;
    if (!skimmed) this.emulator.change(offset + length, (grid) => grid.write(bytes.subarray(0, length)));
  }

  /** Begins the next piece, or gives the next answer if that comes first. */
  private begin(): void {
    const run = this.runs[0];
    if (!run) return;
    const { penChange } = run;
    const piece = run.pieces[0];
    const answer = piece ? undefined : run.answers.shift();
    if (piece) {
      if (penChange) this.emulator.change(piece.end, (grid) => grid.setPen(penChange.applyTo(grid.pen)));
      run.penChange = undefined;
      this.begun = {
        bytes: run.bytes.view(0, piece.length).slice(),
        end: piece.end,
        stepBytes: Math.min(STEP_BYTES, Math.ceil((STEP_COST * piece.length) / piece.cost)),
        scrollsOut: run.plain && run.newlines - piece.newlines >= this.emulator.size.rows,
      };
      this.shift(run, piece);
      this.length += piece.length;
    }
    if (run.pieces.length === 0 && run.answers.length === 0) this.runs.shift();
    if (answer === undefined) return;
    this.accountAnswers(-1);
    this.answer(typeof answer === 'string' ? answer : answer(this.emulator.grid));
  }
}

/** A step ends after a line feed, so that each row's offset is that of the newline which scrolled it out. */
function stepLength(bytes: Uint8Array, most: number): number {
  const limit = Math.min(bytes.length, most);
  for (let at = 0; at < limit; at++) if (bytes[at] === LF) return at + 1;
  let end = limit;
  // xterm.js misreads some characters that are split between two writes.
  while (end < bytes.length && end < limit + 3 && isContinuation(bytes[end] as number)) end++;
  return end;
}
