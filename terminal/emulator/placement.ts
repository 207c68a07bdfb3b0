// Tracks which cells a program reached by an absolute move, and not by printing the text before them.
//
// Terminals disagree on the width of some emoji. Text printed straight after one lands wherever the terminal puts it,
// while text placed at a column lands at that column. A snapshot must draw each the way the program did, so placed
// cells carry the `PLACED` flag.
import { CELL, isUnsureColumn, PLACED, type Row, textEnd } from './row';

interface PlacementGrid {
  readonly terminal: { cols: number };
  buffer(): { x: number; y: number };
  row(y: number): Row;
}

function markPlaced({ cells }: Row, x: number): void {
  cells[x * CELL + 2] = (cells[x * CELL + 2] as number) | PLACED;
}

export class Placement {
  private active = false;
  /** Where text, and relative moves after it, have left the cursor. */
  private reached: { row: object; x: number } | undefined;

  constructor(private readonly grid: PlacementGrid) {}

  /** Whether an absolute move, and not printing, put the cursor where it is. */
  get cursorPlaced(): boolean {
    const { x, y } = this.grid.buffer();
    return this.reached?.x !== x || this.reached.row !== this.grid.row(y).id;
  }

  /** Marks existing text to the right of the cursor as placed, since the character's width does not move it. */
  beforeUnsureCharacter(): void {
    const { x, y } = this.grid.buffer();
    const row = this.grid.row(y);
    const end = textEnd(row, this.grid.terminal.cols);
    if (x < end && !isUnsureColumn(row, end)) for (let at = x; at < end; at++) markPlaced(row, at);
    if (!this.active) this.noteReached();
    this.active = true;
  }

  printing(print: () => void): void {
    const { x, y } = this.grid.buffer();
    const placedIn = this.active && x < this.grid.terminal.cols && this.cursorPlaced && this.grid.row(y);
    print();
    if (placedIn) markPlaced(placedIn, x);
    if (this.active) this.noteReached();
  }

  movingRelatively(move: () => void): void {
    const follows = this.active && !this.cursorPlaced;
    move();
    if (follows) this.noteReached();
  }

  movedAbsolutely(): void {
    this.reached = undefined;
  }

  private noteReached(): void {
    const { x, y } = this.grid.buffer();
    this.reached = { row: this.grid.row(y).id, x };
  }
}
