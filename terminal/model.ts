// One session's terminal state, with an emulator that runs only when it must.
//
//      pty -> Scanner -> the log, which clients get at once
//               |  \--> TerminalState (modes, title, colours), always current
//               +-----> Backlog -> Emulator (screens, history), which may lag
//
// Emulating costs far more than scanning, and a client that is passed through needs none of it. So the
// scanner only cuts output into pieces, notes which are plain text, and queues them in the backlog. Then:
// - a plain piece is pruned unread once enough lines follow it to push it out of the history;
// - the rest is emulated when something needs the screen: a snapshot, a painted view, a resize, a query such as the
//   cursor's position, or a backlog that has grown too large.
//
// The result is always what emulating every byte would give, and the property tests check that.

import { concat, lengthOf, NO_BYTES, slices, toBytes } from '../protocol/bytes';
import { type Size, sameSize } from '../protocol/fields';
import type { HistoryRange, Screen, TerminalReport } from '../protocol/screen';
import { ERASE_SCROLLBACK, LF, privateMode } from './codes';
import { Backlog } from './emulator/backlog';
import { CHUNK_BYTES, Chunk, type Packer } from './emulator/chunk';
import { cropScreen } from './emulator/crop';
import { Emulator } from './emulator/emulator';
import type { Grid } from './emulator/grid';
import { type History, NEWLINE, withoutNewline } from './emulator/history';
import { type Lines, type LinesOptions, readLines } from './emulator/lines';
import { scrollUp } from './emulator/reflow';
import { WORK_SLICE_MS } from './limits';
import { drawingChanges, restoreState, type SavedModel, type SavedState, saveState } from './saved';
import { type ScanEvents, Scanner } from './scan/scanner';
import { resizeStamp } from './scrollback';
import { paintedColours } from './state/colours';
import { MODE, TerminalState } from './state/state';
import { holdMs } from './state/synchronized';
import { finishSteps } from './steps';

export interface ModelEvents extends ScanEvents {
  /** A query's one answer, to be typed into the pty. Answers come in the order of their queries. */
  answer(bytes: Uint8Array): void;
  /** The emulator threw, and has been replaced. */
  fault(error: unknown): void;
}

export interface ModelOptions {
  size: Size;
  /** Rows of history. */
  history: number;
  /** Compresses history that is idle or saved. A saved model must be given the packer that it was saved with. */
  packer?: Packer;
  saved?: SavedModel;
}

export interface SnapshotOptions {
  /** Only the history after this position; see scrollback.ts. */
  after?: number;
  /** At most the newest this many bytes of history. */
  historyBytes?: number;
  /** At least the newest this many rows of history, even if they are from before `after`. */
  repeatedRows?: number;
}

export interface Snapshot {
  chunks: Chunk[];
  history: HistoryRange;
}

/** For a model that nothing listens to. */
export const NO_EVENTS: ModelEvents = {
  answer() {},
  clipboard() {},
  bell() {},
  erasedHistory() {},
  notification() {},
  status() {},
  mark() {},
  fault() {},
};

/** What is known of a session's output after a checkpoint of its model. */
export interface Replay {
  /** What was saved on disk after the checkpoint. */
  saved: Uint8Array;
  /** The end of the log. It may overlap `saved`, or begin after a gap. */
  recent: { start: number; bytes: Uint8Array };
  /** Printed where the gap is. */
  gapNotice: string;
  /** The program's modes as they last were, since it may have set some in the gap. */
  state?: SavedState;
  /** The offset at which the session took its present size. */
  resizedAt: number;
}

const NO_PACKER: Packer = { pack: (bytes) => bytes, unpack: (bytes) => bytes, end: NO_BYTES };

export class TerminalModel {
  /** The colours and abilities that the driving client's terminal has reported. */
  report: TerminalReport = {};
  /** As of the last write, however far the emulator lags. */
  readonly state: TerminalState;
  /** The stamp of the last resize; see scrollback.ts. */
  resizeStamp = 0;
  private readonly emulator: Emulator;
  /** Output that has not been emulated yet. Its getters say when `work` is due. */
  readonly backlog: Backlog;
  private readonly scanner: Scanner;
  private readonly packer: Packer;
  /** While replaying, answers, bells, notifications and changes of status are suppressed, since they happened the first time. */
  private replaying = false;

  constructor({ size, history, packer = NO_PACKER, saved }: ModelOptions, events: ModelEvents) {
    const first = saved?.size ?? size;
    const state = new TerminalState(first.rows);
    this.state = state;
    this.packer = packer;
    this.emulator = new Emulator({ size: first, history, packer, state, saved, fault: (error) => events.fault(error) });
    this.backlog = new Backlog(this.emulator, history, (text) => this.replaying || events.answer(toBytes(text)));
    const scanEvents: ScanEvents = {
      ...events,
      bell: () => this.replaying || events.bell(),
      notification: (text) => this.replaying || events.notification(text),
      status: (change) => this.replaying || events.status(change),
    };
    this.scanner = new Scanner(this, this.backlog, scanEvents, saved?.offset ?? 0);
    if (!saved) return;
    restoreState(state, saved.state);
    this.resizeStamp = saved.resizeStamp ?? 0;
    this.scanner.reader.restore(saved.reader);
    this.resize(size);
  }

  /** The number of bytes written to the log so far. */
  get offset(): number {
    return this.scanner.offset;
  }

  /** The log from this offset on is text only; see protocol/output.ts. */
  get textFrom(): number {
    return this.scanner.textFrom;
  }

  get size(): Size {
    return this.emulator.size;
  }

  get title(): string {
    return this.state.title;
  }

  get pasteMode(): boolean {
    return this.state.isOn(MODE.paste);
  }

  /** The number of queries that have been answered or await an answer. */
  get queries(): number {
    return this.scanner.queries;
  }

  /** The number of status reports and progress bars that the program has printed. */
  get reports(): number {
    return this.scanner.reports;
  }

  /** Whether it holds memory that `compact` would free, apart from the backlog. */
  get expanded(): boolean {
    return this.emulator.expanded;
  }

  /**
   * Scans the program's output, and returns the bytes for the log, which may be a view of `chunk`, or of a buffer that the next
   * write to any model fills again.
   * What the model keeps or hands to an event is a copy, so the caller may fill `chunk` again.
   */
  write(chunk: Uint8Array): Uint8Array {
    return this.scanner.scan(chunk);
  }

  /** Emulates for one time slice. Returns whether any backlog is left. */
  work(sliceMs = WORK_SLICE_MS): boolean {
    this.backlog.work(performance.now() + sliceMs);
    return !this.backlog.empty;
  }

  catchUp(): void {
    this.backlog.work(Infinity);
  }

  /** History up to the position `keep` does not come back onto the screen; see scrollback.ts. */
  resize(size: Size, keep = -1): void {
    if (sameSize(size, this.size)) return;
    this.catchUp();
    this.resizeStamp = resizeStamp(this.resizeStamp, this.offset);
    this.emulator.resize(size, this.resizeStamp, keep);
    this.backlog.hold.discard();
    this.state.rows = size.rows;
    this.state.region = undefined;
  }

  /** Whether a line feed on the last row would move the top row into history. */
  get canScrollUp(): boolean {
    return !this.state.alternate && !this.state.region;
  }

  /** Moves rows from above the cursor into history, as a resize does. Check `canScrollUp` first. */
  scrollUp(rows: number): void {
    this.catchUp();
    this.resizeStamp = resizeStamp(this.resizeStamp, this.offset);
    this.emulator.change(this.resizeStamp, (grid) => scrollUp(grid, rows));
  }

  /** Catches up, and returns the history for reading. */
  history(): History {
    this.catchUp();
    return this.emulator.history;
  }

  /** Catches up, and returns the grid for reading. */
  currentGrid(): Grid {
    this.catchUp();
    return this.emulator.grid;
  }

  /** The bytes that bring a blank terminal of this size, in its default modes, to the state of this one. */
  snapshot({ after = -1, historyBytes, repeatedRows }: SnapshotOptions = {}): Snapshot {
    const { emulator, state } = this;
    const { hasGrid } = emulator;
    this.catchUp();
    const { normal, active, joined } = emulator.drawing;
    if (!hasGrid) emulator.releaseGrid();
    const { history } = emulator;
    const repeatFrom = repeatedRows ? history.lineStart(Math.max(history.first, history.end - repeatedRows)) : Infinity;
    const from = Math.max(
      Math.min(emulator.pulled.firstUnknown(history, after), repeatFrom),
      historyBytes === undefined ? 0 : history.rowWithin(history.end, historyBytes),
    );
    const [first, ...shared] = history.text(from);
    const newline = first && (!joined || history.uneven) ? NEWLINE : '';
    // Never erase a new client's scrollback, which holds the user's own lines and none of this session's.
    const erase = after >= 0 && (history.erasedAt ?? -1) > after ? ERASE_SCROLLBACK : NO_BYTES;
    // A terminal shows the snapshot only when the program has finished the frame that it is drawing.
    const unfinished = holdMs(this.scanner.frame) > 0 ? privateMode(MODE.synchronized, true) : '';
    const modes = concat([erase, toBytes(unfinished + state.replay())]);
    const head = [modes, withoutNewline(first?.bytes() ?? NO_BYTES)];
    const screens = [toBytes(newline), normal, toBytes(state.replayOnAlternate()), active];
    const chunksOf = (parts: Uint8Array[]) =>
      Array.from(slices(concat(parts), CHUNK_BYTES), (bytes) => Chunk.of(this.packer, bytes));
    const chunks =
      shared.length === 0 ? chunksOf([...head, ...screens]) : [...chunksOf(head), ...shared, ...chunksOf(screens)];
    const end = shared.reduce((sum, { length }) => sum + length, lengthOf(head));
    return { chunks, history: { start: modes.length, end } };
  }

  /** The last position at which a snapshot of the history after `position` breaks a line in two, or -1. */
  seamAfter(position: number): number {
    const history = this.history();
    const { joined } = this.emulator.drawing;
    if (joined && history.uneven) return Math.max(this.offset, this.resizeStamp);
    const row = history.rowAfter(position);
    return (row < history.end ? history.lineStart(row) < row : joined) ? position : -1;
  }

  /**
   * Defined while the emulator is inside a synchronized frame, which holds back the screen for at most `ms` longer.
   * `offset` is where the last finished screen ends in the log, if there is one to show meanwhile.
   */
  get held(): { ms: number; offset: number | undefined } | undefined {
    const { hold, length } = this.backlog;
    const ms = holdMs(length > 0 ? hold.frame : this.scanner.frame);
    return ms > 0 ? { ms, offset: hold.before?.frame.offset } : undefined;
  }

  /** A crop of the active screen, as far as the emulator has got. If `finished`, it is from before an unfinished frame. */
  screen(crop: Size & { links?: boolean }, { finished = false } = {}): Screen {
    const { state, size, title } = this;
    const { hold } = this.backlog;
    if (!finished || !this.held) hold.discard();
    const look = hold.before?.frame.cursor ?? state.cursorLook();
    const { lines, origin, cursor } = cropScreen(hold.before?.cells ?? this.emulator.grid, crop, look.visible);
    const [alternate, reversed] = [Boolean(state.alternate), state.isOn(MODE.reverseVideo) || undefined];
    const colours = paintedColours(state.colours);
    const modes = state.inputModes();
    return { size, origin, cursor: { ...cursor, ...look }, modes, title, alternate, reversed, colours, lines };
  }

  /** The rows of the active screen that continue the row above, as far as the emulator has got. */
  wrappedRows(): number[] {
    return this.emulator.grid.rows().flatMap(({ wrapped }, y) => (wrapped ? y : []));
  }

  /** The active screen, below any history that is asked for. `cursor.y` is an index into `lines`. */
  readLines(options: LinesOptions): Generator<void, Lines | undefined> {
    this.catchUp();
    return readLines(this.emulator, options);
  }

  /** Frees memory by one step. Call it until `expanded` is false. */
  compact(): void {
    this.catchUp();
    this.backlog.hold.discard();
    this.emulator.compact();
  }

  save(): SavedModel {
    return finishSteps(this.saveSteps());
  }

  /** Captures the state at once. The steps then compress history, and the model may run meanwhile. */
  saveSteps(): Generator<void, SavedModel> {
    this.catchUp();
    const { size, offset, resizeStamp, emulator } = this;
    const screens = { drawing: emulator.drawing, pulled: emulator.pulled.save() };
    const scanned = { offset, reader: this.scanner.reader.save(), state: saveState(this.state) };
    const history = emulator.history.saveSteps();
    return (function* () {
      return { size, resizeStamp, ...scanned, ...screens, history: yield* history };
    })();
  }

  /** Brings a model that was made from a checkpoint up to the end of the log, and to this size. */
  replay({ saved, recent, gapNotice, state, resizedAt }: Replay, size: Size): void {
    const savedEnd = this.offset + saved.length;
    const recentEnd = recent.start + recent.bytes.length;
    const writeAt = (offset: number, bytes: Uint8Array) => {
      const beforeResize = Math.max(resizedAt - offset, 0);
      this.scanner.offset = offset;
      this.write(bytes.subarray(0, beforeResize));
      if (beforeResize < bytes.length) this.resize(size);
      this.write(bytes.subarray(beforeResize));
    };
    this.replaying = true;
    writeAt(this.offset, saved);
    let skipped = savedEnd - recent.start;
    if (skipped < 0) {
      this.write(toBytes(gapNotice + (state ? drawingChanges(this.state, state) : '')));
      if (state) restoreState(this.state, state);
      // The bytes after a gap may begin inside a sequence.
      skipped = recent.bytes.indexOf(LF) + 1;
    }
    writeAt(recent.start + skipped, recent.bytes.subarray(skipped));
    this.resize(size);
    this.replaying = false;
    this.scanner.offset = this.scanner.textFrom = recentEnd;
  }

  /** Takes the screens and history of a model of the same size that has had the same output, and more before it. */
  takeScreensOf(other: TerminalModel): void {
    this.catchUp();
    this.emulator.load(other.save());
  }

  /** Frees the memory at once, even while something still refers to the model. */
  dispose(): void {
    this.backlog.clear();
    this.emulator.load();
  }
}
