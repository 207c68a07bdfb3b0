// Writes to the user's terminal, either a session's own bytes or painted frames, and switches between the two.
import { concat, toBytes, toText } from '../../protocol/bytes';
import type { Size } from '../../protocol/fields';
import { CLOSE_LINK, CSI, LF, privateMode, RESET_PEN, RESTORE_CURSOR, SAVE_CURSOR } from '../codes';
import { COUNT_MAX } from '../limits';
import { inputModeChanges, ModeTracker } from '../modes';
import { MODE } from '../state/state';
import { type Frame, paintFrame, paintRows, type Span, UNPAINTED } from './frame';

const ALTERNATE = 1049;
const BEGIN_UPDATE = privateMode(2026, true);
const END_UPDATE = privateMode(2026, false);
const SAVE_TITLE = `${CSI}22;0t`;
const RESTORE_TITLE = `${CSI}23;0t`;

/** Ends a sequence that the program left half written, then sets aside origin mode, insertion, charsets and the pen. */
const INTERRUPT = `\x18${SAVE_CURSOR}${privateMode(6, false)}${CSI}4l\x1b(B\x0f${CLOSE_LINK}${RESET_PEN}`;

/** Erasing the display, or erasing down from its first cell, would make tmux push the screen into its history. */
const BLANK = `${CSI}2H${CSI}J${CSI}H${CSI}2K`;

/** Something small that is drawn among a session's own bytes, and what leaves the terminal as if it never had been. */
export interface Sketch {
  draw: string;
  erase: string;
}

export class TerminalWriter {
  readonly tracker = new ModeTracker();
  private painted: { frame: Frame; alternate: boolean } | undefined;
  /** Whose bytes the terminal shows, while it is not painted. */
  private source: object | undefined;
  /** The rows that were drawn over a session's own bytes. */
  private drawnOver: Span[][] = [];
  private sketched: Sketch | undefined;
  /** Takes away whatever mux has put over the session's screen. */
  private removeOverlay = '';
  /** What the user had on screen has gone into the scrollback. */
  private scrolledOff = false;
  private atLineStart = true;
  /** Under the alternate screen, the normal one's cursor is in its first cell, and no longer after the session's text. */
  private cursorParked = false;
  private titleSaved = false;
  private wantsSchemeReports = false;
  /** Only such a terminal is asked again after a full reset, so that others get the program's bytes alone. */
  announcesScheme = false;

  constructor(private readonly write: (output: Uint8Array | string) => void) {}

  isStreaming(source: object): boolean {
    return this.source === source;
  }

  /** Until `leave`, whatever a program sets. The daemon passes them on to the programs that have asked. */
  askForSchemeReports(): void {
    this.wantsSchemeReports = true;
    this.write(privateMode(MODE.schemeReports, true));
  }

  snapshot(bytes: Uint8Array, size: Size, source?: object): void {
    const before = toBytes(BEGIN_UPDATE + this.reset() + this.scrollOff(size) + BLANK);
    this.source = source;
    this.write(concat([before, bytes, toBytes(END_UPDATE)]));
    this.track(bytes);
    this.keepSchemeReports();
  }

  /** The sketch takes the place of the one before, in the same write. */
  output(bytes: Uint8Array, sketch?: Sketch): void {
    if (!sketch && !this.sketched) {
      this.write(bytes);
      this.track(bytes);
    } else if (bytes.length > 0 || sketch?.draw !== this.sketched?.draw) {
      const erase = this.takeSketch();
      this.track(bytes);
      if (!this.tracker.unfinished && this.drawnOver.length === 0) this.sketched = sketch;
      this.write(concat([toBytes(erase), bytes, toBytes(this.sketched?.draw ?? '')]));
    }
    this.keepSchemeReports();
  }

  /**
   * Paints what differs from the frame before, on the alternate screen. Given `bare`, the same frame with nothing over
   * it, it paints in place of the session's own bytes instead, where the scrollback stays within reach.
   */
  paint(frame: Frame, bare?: Frame): void {
    let setUp = '';
    let entering = '';
    if (!this.painted || (!bare && !this.painted.alternate)) {
      setUp = this.reset();
      const alternate = !bare || setUp.includes(privateMode(ALTERNATE, false));
      // A window that shrinks drops the rows below the cursor. Those above would go into the scrollback, and come again.
      this.cursorParked = alternate && this.scrolledOff;
      if (this.cursorParked) setUp += `${CSI}H`;
      if (alternate) entering = privateMode(ALTERNATE, true);
      else setUp += this.scrollOff(frame.size);
      this.painted = { frame: UNPAINTED, alternate };
    }
    const { frame: before, alternate } = this.painted;
    const changes =
      entering +
      inputModeChanges(before.modes, frame.modes) +
      (frame.title === before.title ? '' : `\x1b]2;${frame.title}\x07`) +
      paintFrame(before, frame);
    this.painted.frame = frame;
    if (bare && !alternate) {
      this.removeOverlay = paintFrame(frame, bare);
      this.atLineStart = bare.cursor.x === 0;
    }
    if (changes) this.write(BEGIN_UPDATE + setUp + changes + END_UPDATE);
    this.tracker.feed(toBytes(changes));
  }

  /** Draws rows at the foot of a session's own bytes, when there is no link to ask for its screen. */
  drawOver(rows: Span[][], size: Size): void {
    const blank = (length: number) => Array.from({ length }, () => [{ x: 0, width: size.cols, text: '' }]);
    const all = [...blank(this.drawnOver.length - rows.length), ...rows].slice(-size.rows);
    const top = size.rows - all.length;
    const changes = paintRows(all.length === this.drawnOver.length ? this.drawnOver : [], all, top);
    this.drawnOver = all;
    this.removeOverlay = INTERRUPT + paintRows([], blank(all.length), top) + RESTORE_CURSOR;
    if (changes) this.write(BEGIN_UPDATE + this.takeSketch() + INTERRUPT + changes + RESTORE_CURSOR + END_UPDATE);
  }

  /** The session that is shown has ended, so its last screen goes into the scrollback, instead of being drawn over. */
  keep(): void {
    if (this.scrolledOff && !this.painted?.alternate) this.endOutput();
  }

  /** Gives the terminal back as it was found, with the cursor at the start of a fresh line. */
  leave(): void {
    const schemeReports = this.wantsSchemeReports ? privateMode(MODE.schemeReports, false) : '';
    if (this.titleSaved) this.endOutput(schemeReports + RESTORE_TITLE);
    else this.write(schemeReports);
    this.titleSaved = this.wantsSchemeReports = false;
  }

  private keepSchemeReports(): void {
    const end = !this.tracker.unfinished && this.tracker.takeSchemeReportsEnd();
    if (this.wantsSchemeReports && end && (end === 'mode' || this.announcesScheme)) this.askForSchemeReports();
  }

  /** Leaves what is shown above a fresh line, so that the next session scrolls it into the scrollback. */
  private endOutput(lastSequences = ''): void {
    const toFreshLine = this.cursorParked ? `${CSI}${COUNT_MAX}H\r\n` : this.atLineStart ? '' : '\r\n';
    this.write(this.undo() + lastSequences + toFreshLine);
    this.scrolledOff = false;
    this.atLineStart = true;
  }

  private track(bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    this.tracker.feed(bytes);
    this.atLineStart = bytes[bytes.length - 1] === LF;
  }

  private takeSketch(): string {
    const erase = this.sketched?.erase ?? '';
    this.sketched = undefined;
    return erase;
  }

  private undo(): string {
    const undone = this.takeSketch() + this.removeOverlay + toText(this.tracker.undo());
    this.painted = this.source = undefined;
    this.cursorParked = false;
    this.drawnOver = [];
    this.removeOverlay = '';
    return undone;
  }

  /** Resets every mode and the title, so that nothing carries over to what is shown next. */
  private reset(): string {
    const title = (this.titleSaved ? RESTORE_TITLE : '') + SAVE_TITLE;
    this.titleSaved = true;
    return this.undo() + title;
  }

  /** Wherever the cursor is, this many line feeds scroll off exactly the rows above it. */
  private scrollOff({ rows }: Size): string {
    const feeds = this.scrolledOff ? '' : '\n'.repeat(rows - 1);
    this.scrolledOff = true;
    return feeds;
  }
}
