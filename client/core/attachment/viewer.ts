// What one attachment's terminal shows, and which output, snapshots and screens still apply to it.
import { concat, NO_BYTES } from '../../../protocol/bytes';
import { type Size, sameSize } from '../../../protocol/fields';
import { OUTPUT_WINDOW, SIZE_MAX, SNAPSHOT_MAX } from '../../../protocol/limits';
import { malformed } from '../../../protocol/link/frame';
import type { Message, View } from '../../../protocol/messages';
import type { Output } from '../../../protocol/output';
import { applyScreenUpdate, type HistoryRange, type Screen, type ScreenUpdate } from '../../../protocol/screen';
import { ByteQueue } from '../../../terminal/byte-queue';

export type WantedView = Size & Pick<View, 'kind' | 'focused' | 'sizing' | 'links' | 'program' | 'echoes'>;

export interface ViewerEvents {
  /** Draws the session on a terminal that is in its default modes, with a blank screen and the cursor at home. */
  snapshot?(bytes: Uint8Array, history?: HistoryRange): void;
  /** The program's own bytes, which go on from the last snapshot. They may end inside a sequence. */
  output?(bytes: Uint8Array, known: Pick<Output, 'textOnly'>): void;
  /** The view is painted, whether that was asked for or the sizes differ. A snapshot comes before any more output. */
  screen?(screen: Screen, update: ScreenUpdate): void;
  /** Scrolls the terminal until its cursor is no lower than the session's, and resolves to the row that it is then on. */
  align?(cursor: Message<'cursor'>): Promise<number | undefined>;
}

/** Output is handed on in pieces, so that the terminal can ask for a pause between them. This size suits a slow one. */
const PIECE_BYTES = 64 * 1024;

export class Viewer {
  /** The terminal is behind, so output waits here. */
  paused = false;
  /** Another session's lines have followed this one's in the terminal's scrollback. The next snapshot ends that. */
  switched = false;
  normalScreen: View['normalScreen'];
  private pieceBytes = PIECE_BYTES;
  private serial = 0;
  /** The output offset that the terminal has been shown. */
  private offset: number | undefined;
  /** The terminal shows exactly the output up to `offset`. */
  private intact = false;
  /**
   * Output that continues from `offset`. It waits for a paused terminal, or else it arrived after a new view was asked
   * for, and is drawn only if the session ends first.
   */
  private undrawn = new ByteQueue();
  /** All output that has come from this offset on is text only. */
  private textFrom = 0;
  private screen: Screen | undefined;
  private snapshot: (Message<'snapshot'> & { parts: Uint8Array[]; missing: number }) | undefined;

  constructor(
    public wanted: WantedView,
    private readonly events: ViewerEvents,
    private readonly inflate: (bytes: Uint8Array) => Uint8Array,
  ) {}

  /** Bytes that will be drawn when the pause is over. */
  get waiting(): number {
    return this.intact ? this.undrawn.length : 0;
  }

  setPaused(paused: boolean, pieceBytes = this.pieceBytes): void {
    this.paused = paused;
    this.pieceBytes = pieceBytes;
    this.drawUntilPaused();
  }

  /** Starts a new view, which ignores frames in flight. `overwritten`: the terminal no longer shows the session. */
  restart({ overwritten }: { overwritten: boolean }): void {
    this.serial++;
    if (overwritten) this.intact = false;
    // The daemon goes on from `offset`, and so sends all of this again.
    else this.undrawn = new ByteQueue();
    this.snapshot = this.screen = undefined;
  }

  /** Before the first attach: the terminal already shows the output up to this offset. */
  resumeFrom(offset: number): void {
    this.offset = offset;
    this.intact = true;
  }

  /** The terminal has lost its scrollback, so the next snapshot must bring all of the history. */
  forgetOutput(): void {
    this.offset = undefined;
    this.undrawn = new ByteQueue();
  }

  message(active: boolean): View {
    const { cols, rows } = this.wanted;
    const size = { cols: Math.min(Math.max(cols, 1), SIZE_MAX), rows: Math.min(Math.max(rows, 1), SIZE_MAX) };
    const { serial, offset: since, intact, switched, normalScreen } = this;
    return { ...this.wanted, ...size, serial, since, intact, switched, normalScreen, active };
  }

  onOutput({ offset, bytes, textOnly }: Output): void {
    // Anything else was sent for a view that has since been left.
    if (offset - this.undrawn.length !== this.offset || this.screen) return;
    if (!textOnly) this.textFrom = Math.max(this.textFrom, offset + bytes.length);
    if (this.intact && !this.paused && this.undrawn.length === 0 && bytes.length <= this.pieceBytes) {
      this.offset += bytes.length;
      this.events.output?.(bytes, { textOnly });
    } else if (this.undrawn.length < 2 * OUTPUT_WINDOW) {
      this.undrawn.push(bytes);
      this.drawUntilPaused();
    }
  }

  /** The session has ended, so no new view will bring its last output. */
  onExit(): void {
    if (this.undrawn.length > 0) this.events.output?.(this.undrawn.view(), { textOnly: false });
  }

  onSnapshot(header: Message<'snapshot'>): void {
    if (header.length > SNAPSHOT_MAX) throw malformed(`a snapshot of ${header.length} bytes`);
    this.snapshot = header.serial === this.serial ? { ...header, parts: [], missing: header.length } : undefined;
    this.onSnapshotData(NO_BYTES);
  }

  /** A snapshot is drawn only when it is whole, so a link lost halfway leaves no half of a history behind. */
  onSnapshotData(bytes: Uint8Array): void {
    const { snapshot } = this;
    if (!snapshot) return;
    if (bytes.length > 0) snapshot.parts.push(bytes);
    snapshot.missing -= bytes.length;
    if (snapshot.missing > 0) return;
    // The daemon leaves what it has already sent out of the snapshot's history.
    this.draw(this.waiting);
    this.snapshot = this.screen = undefined;
    this.undrawn = new ByteQueue();
    this.offset = snapshot.offset;
    this.intact = true;
    this.switched = false;
    this.normalScreen = undefined;
    const whole = concat(snapshot.parts);
    this.events.snapshot?.(snapshot.deflated ? this.inflate(whole) : whole, snapshot.history);
  }

  onScreen(update: ScreenUpdate): void {
    if (update.serial !== this.serial) return;
    this.draw(this.waiting);
    this.intact = false;
    if (this.undrawn.length > 0) this.undrawn = new ByteQueue();
    const screen = applyScreenUpdate(this.screen, update);
    const { rows } = this.wanted;
    this.screen = screen;
    this.events.screen?.(
      screen.lines.length > rows ? { ...screen, lines: screen.lines.slice(0, rows) } : screen,
      update,
    );
  }

  onCursor(cursor: Message<'cursor'>): Promise<number | undefined> | undefined {
    if (this.normalScreen !== 'resized' || !sameSize(cursor, this.wanted)) return undefined;
    this.draw(this.waiting);
    if (!cursor.alternate) this.normalScreen = undefined;
    return cursor.offset === undefined || cursor.offset === this.offset ? this.events.align?.(cursor) : undefined;
  }

  private drawUntilPaused(): void {
    while (!this.paused && this.waiting > 0) this.draw(Math.min(this.waiting, this.pieceBytes));
  }

  private draw(length: number): void {
    if (length === 0 || this.offset === undefined) return;
    const bytes = this.undrawn.view(0, length).slice();
    const textOnly = this.offset >= this.textFrom;
    this.undrawn.drop(length);
    this.offset += length;
    this.events.output?.(bytes, { textOnly });
  }
}
