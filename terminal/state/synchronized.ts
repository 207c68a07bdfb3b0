// Synchronized output (mode 2026): what a program draws between setting and resetting the mode is shown all at once.
//
// A terminal does that by itself for output that is passed through. Screens that the daemon paints come from the
// emulator, which may stop anywhere in a frame: where the output so far ends, or where a time slice does. So the scanner
// tags each piece of the backlog with its frame, and the grid is copied as the emulator enters a frame. Until the emulator
// leaves the frame, screens come from that copy. Without a copy, as after a resize, there is no screen to send.
import { FRAME_HOLD_MS } from '../limits';

/** Frames that have already ended are copied at most this often, which is as often as a flood is painted. */
const COPY_MS = 33;

/** The DCS strings that also set and reset the mode. kitty's terminfo entry has them, so tmux sends them there. */
export const FRAME_STRINGS = new Map([
  ['=1s', true],
  ['=2s', false],
]);

export interface ProgramFrame {
  /** The log offset at which the frame begins. */
  offset: number;
  beganAt: number;
  ended: boolean;
  /** The cursor before the frame. Most programs hide it while they draw. */
  cursor: { visible: boolean; shape: number };
}

/** How much longer a frame may hold back the screen. It is 0 or less once the program has taken too long. */
export function holdMs(frame: ProgramFrame | undefined): number {
  if (!frame) return 0;
  return frame.ended ? FRAME_HOLD_MS : frame.beganAt + FRAME_HOLD_MS - performance.now();
}

export class FrameHold<Cells> {
  /** The frame of the piece that the emulator began last. */
  frame: ProgramFrame | undefined;
  /** The screen as it was before that frame, or before one just ahead of it. */
  before: { cells: Cells; frame: ProgramFrame } | undefined;
  private copiedAt = -Infinity;

  constructor(private readonly copy: () => Cells) {}

  /** Call it before each piece is emulated. */
  enter(frame: ProgramFrame | undefined): void {
    if (frame === this.frame) return;
    this.frame = frame;
    if (!frame) this.discard();
    else if (!frame.ended || performance.now() - this.copiedAt >= COPY_MS) {
      this.before = { cells: this.copy(), frame };
      this.copiedAt = performance.now();
    }
  }

  /** Call it when the copy has the wrong size, or a later screen has been shown. */
  discard(): void {
    this.before = undefined;
  }
}
