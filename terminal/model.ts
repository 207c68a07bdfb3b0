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
import { concat, NO_BYTES, slices, toBytes } from '../protocol/bytes';
import { type Size, sameSize } from '../protocol/fields';
import type { Screen, TerminalReport } from '../protocol/screen';
import { Backlog } from './emulator/backlog';
import { CHUNK_BYTES, Chunk, type Packer } from './emulator/chunk';
import { cropScreen } from './emulator/crop';
import { Emulator } from './emulator/emulator';
import type { Grid } from './emulator/grid';
import { type History, NEWLINE, withoutNewline } from './emulator/history';
import { type Lines, type LinesOptions, readLines } from './emulator/lines';
import { WORK_SLICE_MS } from './limits';
import { drawingChanges, restoreState, type SavedModel, type SavedState, saveState } from './saved';
import { type ScanEvents, Scanner } from './scan/scanner';
import { resizeStamp } from './scrollback';
import { MODE, TerminalState } from './state/state';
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
}

export interface Recovery {
  output: Uint8Array;
  state: SavedState;
  offset: number;
}

const ERASE_SCROLLBACK = '\x1b[3J';

const NO_PACKER: Packer = { pack: (bytes) => bytes, unpack: (bytes) => bytes, end: NO_BYTES };

export class TerminalModel {
  /** What the driving client's terminal said of itself. */
  report: TerminalReport = {};
  /** As of the last write, however far the emulator lags. */
  readonly state: TerminalState;
  /** The stamp of the last resize; see scrollback.ts. */
  resizeStamp = 0;
  private readonly emulator: Emulator;
  /** Output that the emulator has yet to take. It says when `work` is due. */
  readonly backlog: Backlog;
  private readonly scanner: Scanner;
  private readonly packer: Packer;
  /** Output that is replayed has had its answers, and has rung and notified. */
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
    };
    this.scanner = new Scanner(this, this.backlog, scanEvents, saved?.offset ?? 0);
    if (!saved) return;
    restoreState(state, saved.state);
    this.scanner.reader.restore(saved.reader);
    this.resize(size);
  }

  /** Bytes given out for the log. */
  get offset(): number {
    return this.scanner.offset;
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

  /** Grows with each query that gets an answer. */
  get queries(): number {
    return this.scanner.queries;
  }

  /** Whether it holds memory that `compact` would free, apart from the backlog. */
  get expanded(): boolean {
    return this.emulator.expanded;
  }

  /**
   * Scans the program's output, and returns the bytes for the log, which may be a view of `chunk`.
   * What the model keeps or hands to an event is a copy, so the caller may fill `chunk` again.
   */
  write(chunk: Uint8Array): Uint8Array {
    return this.scanner.scan(chunk);
  }

  /** Emulates for a moment. Returns whether more is left. */
  work(): boolean {
    this.backlog.work(performance.now() + WORK_SLICE_MS);
    return !this.backlog.empty;
  }

  catchUp(): void {
    this.backlog.work(Infinity);
  }

  resize(size: Size): void {
    if (sameSize(size, this.size)) return;
    this.catchUp();
    this.resizeStamp = resizeStamp(this.resizeStamp, this.offset);
    this.emulator.resize(size, this.resizeStamp);
    this.state.rows = size.rows;
    this.state.region = undefined;
  }

  /** For reading, once the emulator has caught up. */
  history(): History {
    this.catchUp();
    return this.emulator.history;
  }

  /** For reading, once the emulator has caught up. */
  currentGrid(): Grid {
    this.catchUp();
    return this.emulator.grid;
  }

  /** The bytes that bring a blank terminal of this size, in its default modes, to the state of this one. */
  snapshot({ after = -1, historyBytes }: SnapshotOptions = {}): Chunk[] {
    const { emulator, state } = this;
    const { hasGrid } = emulator;
    this.catchUp();
    const { normal, active, joined } = emulator.drawing;
    if (!hasGrid) emulator.releaseGrid();
    const { history } = emulator;
    const from = Math.max(
      emulator.pulled.firstUnknown(history, after),
      historyBytes === undefined ? 0 : history.rowWithin(history.end, historyBytes),
    );
    const [first, ...shared] = history.text(from);
    const newline = first && (!joined || history.uneven) ? NEWLINE : '';
    // A new client's scrollback holds nothing of this session, and is the user's own.
    const erase = after >= 0 && (history.erasedAt ?? -1) > after ? ERASE_SCROLLBACK : '';
    const head = [toBytes(erase + state.replay()), withoutNewline(first?.bytes() ?? NO_BYTES)];
    const screens = [toBytes(newline), normal, toBytes(state.replayOnAlternate()), active];
    const chunksOf = (parts: Uint8Array[]) =>
      Array.from(slices(concat(parts), CHUNK_BYTES), (bytes) => Chunk.of(this.packer, bytes));
    return shared.length === 0 ? chunksOf([...head, ...screens]) : [...chunksOf(head), ...shared, ...chunksOf(screens)];
  }

  /** A crop of the active screen, as far as the emulator has got. */
  screen(crop: Size & { links?: boolean }): Screen {
    const { state, size, title } = this;
    const look = { visible: state.isOn(MODE.cursorVisible), shape: state.cursorShape };
    const { lines, origin, cursor } = cropScreen(this.emulator.grid, crop, look.visible);
    const alternate = Boolean(state.alternate);
    return { size, origin, cursor: { ...cursor, ...look }, modes: state.inputModes(), title, alternate, lines };
  }

  /** The active screen, below any history that is asked for. `cursor.y` is an index into `lines`. */
  readLines(options: LinesOptions): Generator<void, Lines | undefined> {
    this.catchUp();
    return readLines(this.emulator, options);
  }

  /** Does one step towards keeping the state in its compact form only. Call it until `expanded` is false. */
  compact(): void {
    this.catchUp();
    this.emulator.compact();
  }

  save(): SavedModel {
    return finishSteps(this.saveSteps());
  }

  /** It takes the state as it is at once. The steps then compress history, while the model goes on. */
  saveSteps(): Generator<void, SavedModel> {
    this.catchUp();
    const { size, offset, emulator } = this;
    const { drawing } = emulator;
    const rest = { size, offset, reader: this.scanner.reader.save(), state: saveState(this.state), drawing };
    const history = emulator.history.saveSteps();
    return (function* () {
      return { ...rest, history: yield* history };
    })();
  }

  /**
   * For a model that was saved some time before its daemon died. It takes the output that was saved after it, and the
   * size and the program's modes as they last were. Later output goes on from `offset`.
   */
  recover({ output, state, offset }: Recovery, size: Size): void {
    this.replaying = true;
    this.write(output);
    this.resize(size);
    this.write(toBytes(drawingChanges(this.state, state)));
    restoreState(this.state, state);
    this.replaying = false;
    this.scanner.offset = Math.max(offset, this.offset);
  }

  /** Frees the memory at once, even while something still refers to the model. */
  dispose(): void {
    this.backlog.clear();
    this.emulator.clear();
  }
}
