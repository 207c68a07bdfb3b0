// Writes to the user's terminal, either a session's own bytes or painted frames, and switches between the two.
//
// A resize moves rows between the terminal's normal screen and its scrollback, even behind the alternate screen. So
// before mux paints there, it *parks* the normal screen: blank, with the cursor at home. A resize then has no text to push
// out, and whatever it pulls back lies above the cursor, from where `scrollOff` returns it to the scrollback.
import { concat, NO_BYTES, toBytes } from '../../protocol/bytes';
import { type Size, sameSize } from '../../protocol/fields';
import type { HistoryRange } from '../../protocol/screen';
import {
  CLOSE_LINK,
  CSI,
  ERASE_SCROLLBACK,
  LF,
  privateMode,
  RESET_PEN,
  RESTORE_CURSOR,
  raiseCursor,
  SAVE_CURSOR,
} from '../codes';
import { COUNT_MAX } from '../limits';
import { inputModeChanges, ModeTracker } from '../modes';
import { MODE } from '../state/state';
import { BEGIN_UPDATE, BLANK, END_UPDATE, feedsToScrollOff, SAVE_TITLE } from './first-snapshot';
import { type Frame, paintFrame, paintRows, type Span, sameLook, UNPAINTED } from './frame';
import { mapRows, type RowMap, SAME_ROWS } from './rewrap';
import type { Tape } from './tape';

const RESTORE_TITLE = `${CSI}23;0t`;

/** Cancels a partial sequence, saves the cursor, and resets origin mode, insert mode, character sets, link and pen. */
const INTERRUPT = `\x18${SAVE_CURSOR}${privateMode(MODE.origin, false)}${CSI}4l\x1b(B\x0f${CLOSE_LINK}${RESET_PEN}`;

/** A small drawing over a session's own bytes, such as predicted echo, and the sequence that erases it. */
export interface Sketch {
  draw: string;
  erase: string;
}

interface SnapshotDetails {
  /** Identifies the session. */
  source?: object;
  /** A row that goes into the scrollback, above the snapshot's history. */
  divider?: string;
  history?: HistoryRange;
}

/** Shorter output is read whole, which costs little and keeps the pen known. */
const SKIPPED_MIN = 4096;

/** Output may begin and end inside a sequence, but no sequence of text has a line feed in it. */
function wholeLinesOf(text: Uint8Array): HistoryRange | undefined {
  const start = text.length < SKIPPED_MIN ? 0 : text.indexOf(LF) + 1;
  return start > 0 ? { start, end: text.lastIndexOf(LF) + 1 } : undefined;
}

export class TerminalWriter {
  tracker = new ModeTracker();
  private painted: { frame: Frame; bare?: Frame; alternate: boolean } | undefined;
  /** The session whose bytes the terminal shows, while it is not painted. */
  private source: object | undefined;
  /** The rows that were drawn over a session's own bytes. */
  private drawnOver: Span[][] = [];
  private sketched: Sketch | undefined;
  /** The sequence that removes whatever mux has drawn over the session's screen. */
  private removeOverlay = '';
  /** What was above the cursor has been scrolled into the scrollback, and the normal screen holds a session's rows. */
  private scrolledOff = false;
  private atLineStart = true;
  /** A session's rows were erased to park the normal screen, and only the tape has them. */
  erasedScreen = false;
  /** What aligns the normal screen if mux, and not the program, leaves the program's alternate screen. */
  private alignNormal = '';
  private titleSaved = false;
  /** What goes before the program's own title, and what the terminal was last given. */
  private titleStart = '';
  private titleShown: string | undefined;
  private wantsSchemeReports = false;
  /**
   * The terminal reports scheme changes. Only then are reports turned on again after a full reset, so that other
   * terminals get no extra bytes.
   */
  announcesScheme = false;

  constructor(
    private readonly write: (output: Uint8Array | string) => void,
    private readonly tape?: Tape,
  ) {}

  /** Whether the normal screen holds a session's rows, so that a resize moves them. */
  get holdsSession(): boolean {
    return this.scrolledOff;
  }

  isStreaming(source: object): boolean {
    return this.source === source;
  }

  /**
   * Keeps reports of the colour scheme on until `leave`, whatever a program sets. The daemon passes them to programs
   * that want them.
   */
  askForSchemeReports(): void {
    this.wantsSchemeReports = true;
    this.write(privateMode(MODE.schemeReports, true));
  }

  /** Sets the text that the terminal's title begins with. It must have no control characters. */
  setTitleStart(text: string): void {
    if (text === this.titleStart) return;
    this.titleStart = text;
    this.titleShown = undefined;
    this.keepTitle();
  }

  snapshot(bytes: Uint8Array, size: Size, { source, divider, history }: SnapshotDetails = {}): void {
    const erases = divider !== undefined && ERASE_SCROLLBACK.every((byte, at) => bytes[at] === byte);
    const [erasure, rest] = erases ? [ERASE_SCROLLBACK, bytes.subarray(ERASE_SCROLLBACK.length)] : [NO_BYTES, bytes];
    const blank = toBytes(BEGIN_UPDATE + this.reset() + this.scrollOff(size) + BLANK);
    const divide = toBytes(divider === undefined ? '' : `${divider}${RESET_PEN}${CSI}${COUNT_MAX}H\n${CSI}H`);
    this.source = source;
    this.erasedScreen = false;
    this.tape?.restart(size);
    this.track(bytes, history);
    // A snapshot from the middle of a program's frame leaves the update open, and the program's output ends it.
    const end = this.tracker.state.isOn(MODE.synchronized) ? NO_BYTES : toBytes(END_UPDATE);
    this.write(concat([blank, erasure, divide, rest, end]));
    this.keepSchemeReports();
    this.keepTitle();
  }

  /** For a new writer, whose terminal has been sent the `firstSnapshot` of these bytes. */
  adoptSnapshot(bytes: Uint8Array, size: Size, { source, history }: SnapshotDetails): void {
    this.titleSaved = this.scrolledOff = true;
    this.source = source;
    this.tape?.restart(size);
    this.track(bytes, history);
  }

  /** Writes a session's bytes. `sketch` replaces the previous sketch, in the same write. */
  output(bytes: Uint8Array, sketch?: Sketch, { textOnly = false } = {}): void {
    if (!sketch && !this.sketched) {
      this.write(bytes);
      this.track(bytes, textOnly ? wholeLinesOf(bytes) : undefined, { maySetPen: true });
    } else if (bytes.length > 0 || sketch?.draw !== this.sketched?.draw) {
      const erase = this.takeSketch();
      this.track(bytes);
      if (!this.tracker.reader.unfinished && this.drawnOver.length === 0) this.sketched = sketch;
      this.write(concat([toBytes(erase), bytes, toBytes(this.sketched?.draw ?? '')]));
    }
    this.keepSchemeReports();
    this.keepTitle();
  }

  /**
   * Paints what differs from the previous frame, on the alternate screen. If `bare`, the same frame without overlays,
   * is given, it paints on the normal screen instead, so that the scrollback stays reachable.
   */
  paint(frame: Frame, bare?: Frame): void {
    let setUp = '';
    let entering = '';
    if (!this.painted || (!bare && !this.painted.alternate)) {
      this.tapePainting();
      setUp = this.reset();
      const alternate = !bare || setUp.includes(privateMode(MODE.alternate, false));
      setUp += alternate ? this.park() : this.scrollOff(frame.size);
      if (alternate) entering = privateMode(MODE.alternate, true);
      this.painted = { frame: UNPAINTED, alternate };
    }
    const { frame: before, alternate } = this.painted;
    // Terminals differ on whether painting ends a row's soft wrap. Erasing ends it in all, as `rowMap` assumes.
    if (!alternate && !sameSize(before.size, frame.size)) entering += BLANK;
    const settings = entering + inputModeChanges(before.modes, frame.modes) + this.titleChange(frame.title);
    const changes = settings + paintFrame(before, frame);
    this.painted.frame = frame;
    if (bare && !alternate) {
      this.painted.bare = bare;
      this.removeOverlay = paintFrame(frame, bare);
      this.atLineStart = bare.cursor.x === 0;
    }
    if (changes) this.write(BEGIN_UPDATE + setUp + changes + END_UPDATE);
    // Painting cells and moving the cursor leave nothing to undo.
    if (settings || !sameLook(before.cursor, frame.cursor)) this.tracker.reader.read(toBytes(changes));
  }

  /** Draws rows over the bottom of a passed-through session, when there is no link to request its screen. */
  drawOver(rows: Span[][], size: Size): void {
    const blank = (length: number) => Array.from({ length }, () => [{ x: 0, width: size.cols, text: '' }]);
    const all = [...blank(this.drawnOver.length - rows.length), ...rows].slice(-size.rows);
    const top = size.rows - all.length;
    const changes = paintRows(all.length === this.drawnOver.length ? this.drawnOver : [], all, top);
    this.drawnOver = all;
    this.removeOverlay = INTERRUPT + paintRows([], blank(all.length), top) + RESTORE_CURSOR;
    if (changes) this.write(BEGIN_UPDATE + this.takeSketch() + INTERRUPT + changes + RESTORE_CURSOR + END_UPDATE);
  }

  /** The terminal has this size now. */
  resized(size: Size): void {
    this.alignNormal = '';
    if (this.scrolledOff) this.tape?.resize(size);
  }

  /** How the rows of the normal screen relate to those of the session's model, after a resize to this width. */
  rowMap(cols: number): RowMap {
    const { frame, bare } = this.painted ?? {};
    return frame && bare ? mapRows(frame, bare, cols) : SAME_ROWS;
  }

  /**
   * Scrolls the normal screen until its cursor is no lower than this row. If a program has the alternate screen, that
   * happens only when mux leaves it, since the daemon gives the row again when the program does.
   */
  align(row: number, { rows }: Size): void {
    const raise = raiseCursor(row, rows);
    const { alternate } = this.tracker.state;
    // The other modes for that screen do not restore the cursor.
    this.alignNormal = alternate === MODE.alternate ? raise : '';
    if (alternate || !raise) return;
    this.write(this.takeSketch() + raise);
    this.tape?.add(raise, false);
  }

  /** Undoes an ended session's modes, and adds lines below its output. */
  append(lines: string[]): void {
    const { source } = this;
    const text = `${this.undo()}${this.atLineStart ? '' : '\r\n'}${lines.map((line) => `${line}${CSI}K\r\n`).join('')}`;
    this.write(text);
    this.tape?.add(text, false);
    this.source = source;
    this.atLineStart = true;
  }

  /** Keeps an ended session's last screen for the scrollback, instead of drawing over it. */
  keep(): void {
    if (this.scrolledOff) this.endOutput();
  }

  /** Gives the terminal back as it was found, with the cursor at the start of a fresh line. */
  leave(): void {
    const schemeReports = this.wantsSchemeReports ? privateMode(MODE.schemeReports, false) : '';
    if (this.titleSaved) this.endOutput(schemeReports + RESTORE_TITLE);
    else this.write(schemeReports);
    this.titleSaved = this.wantsSchemeReports = false;
  }

  private titleChange(own: string): string {
    const title = [this.titleStart, own].filter(Boolean).join(' - ');
    const changed = title !== (this.titleShown ?? '');
    this.titleShown = title;
    return changed ? `\x1b]2;${title}\x07` : '';
  }

  /** A program's title reaches the terminal as it is, so the whole title is written again behind it. */
  private keepTitle(): void {
    const { tracker, source, titleStart } = this;
    if (!source || !titleStart || tracker.reader.unfinished) return;
    if (tracker.takeTitleChange()) this.titleShown = undefined;
    if (this.titleShown === undefined) this.write(this.titleChange(tracker.state.title));
  }

  private keepSchemeReports(): void {
    const end = !this.tracker.reader.unfinished && this.tracker.takeSchemeReportsEnd();
    if (this.wantsSchemeReports && end && (end === 'mode' || this.announcesScheme)) this.askForSchemeReports();
  }

  /** Moves to a fresh line below what is shown, so that the next session scrolls that into the scrollback. */
  private endOutput(lastSequences = ''): void {
    this.write(this.undo() + lastSequences + (this.atLineStart ? '' : '\r\n'));
    this.scrolledOff = false;
    this.atLineStart = true;
  }

  private park(): string {
    if (!this.scrolledOff) return '';
    this.scrolledOff = false;
    this.erasedScreen = this.atLineStart = true;
    return BLANK;
  }

  /** Frames that were painted on the normal screen have replaced what the tape holds. */
  private tapePainting(): void {
    const bare = this.painted?.bare;
    if (!bare) return;
    this.tape?.restart(bare.size);
    this.tape?.add(paintFrame(UNPAINTED, bare), false);
  }

  /** The `skipped` bytes set no mode, and are not read. */
  private track(bytes: Uint8Array, skipped?: HistoryRange, { maySetPen = false } = {}): void {
    if (bytes.length === 0) return;
    this.tape?.add(bytes, this.tracker.state.alternate !== 0);
    if (skipped) this.tracker.reader.read(bytes.subarray(0, skipped.start));
    if (skipped && maySetPen) this.tracker.assumeStyled();
    this.tracker.reader.read(skipped ? bytes.subarray(skipped.end) : bytes);
    this.atLineStart = bytes[bytes.length - 1] === LF;
  }

  private takeSketch(): string {
    const erase = this.sketched?.erase ?? '';
    this.sketched = undefined;
    return erase;
  }

  private undo(): string {
    const align = this.tracker.state.alternate ? this.alignNormal : '';
    // After a resize, tmux 3.3 rewraps the alternate screen as it is left, and moves its top rows into the scrollback.
    const erase = this.painted?.alternate ? BLANK : '';
    const undone = this.takeSketch() + this.removeOverlay + erase + this.tracker.undo() + align;
    this.tracker = new ModeTracker();
    this.painted = this.source = undefined;
    this.drawnOver = [];
    this.removeOverlay = this.alignNormal = '';
    return undone;
  }

  /** Resets every mode and the title, so that nothing carries over to what is shown next. */
  private reset(): string {
    const title = (this.titleSaved ? RESTORE_TITLE : '') + SAVE_TITLE;
    this.titleSaved = true;
    this.titleShown = undefined;
    // Ending a program's frame here would also end the update that this reset is a part of.
    this.tracker.state.setMode(MODE.synchronized, false);
    return this.undo() + title;
  }

  private scrollOff(size: Size): string {
    const feeds = this.scrolledOff ? '' : feedsToScrollOff(size);
    this.scrolledOff = true;
    return feeds;
  }
}
