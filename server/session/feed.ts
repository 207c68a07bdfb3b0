// What one attachment is sent of its session: the program's own bytes, a snapshot, or painted screens.
import { deflateRawSync } from 'node:zlib';
import { sameSize } from '../../protocol/fields';
import { encodeOffset } from '../../protocol/frame';
import { OUTPUT_WINDOW } from '../../protocol/limits';
import type { Link, Source } from '../../protocol/link';
import type { View } from '../../protocol/messages';
import type { TerminalModel } from '../../terminal/model';
import type { OutputLog } from './output-log';
import type { ResumeState } from './resume';
import { ScreenSender } from './screen-sender';

/** A client is far behind when catching up would take this long, and it lacks at least this much. */
const FAR_BEHIND_MS = 250;
const FAR_BEHIND_BYTES = 256 * 1024;

/** After a keystroke has made it skip, a client skips again for this long: the flood takes a moment to stop. */
const HURRY_MS = 500;

/** The link time that a skip spends on history, when someone is waiting, and when a flood is still going on. */
const HURRY_HISTORY_MS = 20;
const FLOOD_HISTORY_MS = 250;

/** A session that printed this lately is taken to be still at it. */
const FLOODING_MS = 20;

/** A smaller snapshot is not worth compressing. */
const DEFLATE_MIN = 4096;

/** What a feed needs of its session. */
export interface Subject {
  readonly model: TerminalModel;
  readonly log: OutputLog;
  /** The output offset at which its size last changed. */
  readonly resizedAt: number;
  readonly outputAt: number;
  readonly ended: boolean;
  /** Says that the model is wanted, or has been used. */
  stir(): void;
}

interface Transfer {
  bytes: Uint8Array;
  offset: number;
  resizeMark: number;
  rows: number;
  /** It was begun to skip a flood, so a keystroke may replace it with a smaller one. */
  skip: boolean;
}

export class Feed implements Source {
  readonly lane = 'output';
  /** The output offset that the client's terminal has been sent. */
  offset: number | undefined;
  private intact = false;
  private transfer: Transfer | undefined;
  private painter: ScreenSender | undefined;
  private sent = 0;
  private acknowledged = 0;
  private hurryUntil = 0;
  private clipboard: Uint8Array | undefined;
  private bell = false;
  private closed = false;

  constructor(
    private readonly link: Link,
    private readonly id: number,
    private readonly remote: boolean,
    private readonly session: Subject,
    private readonly seat: Pick<ResumeState, 'resizeMark' | 'rows' | 'pulledTo'>,
    private view: View,
    /** The session has ended, and the client has been sent all of it. */
    private readonly onFinished: () => void,
  ) {
    this.restart();
  }

  get painted(): boolean {
    return this.painter !== undefined;
  }

  /** A view with the same serial only changes the size. It takes effect at the next `refresh`. */
  setView(view: View): void {
    const restarted = view.serial !== this.view.serial;
    this.view = view;
    this.stopPainting();
    if (restarted) this.restart();
  }

  /** The view or the session's size has changed, or the session has ended. */
  refresh(): void {
    const { kind } = this.view;
    const fits = sameSize(this.view, this.session.model.size);
    // At the end, a client that was showing a notice gets the real thing, with the history that it has missed.
    const streams = fits && (kind === 'stream' || (kind === 'screen' && this.session.ended));
    if (!streams) this.intact = false;
    // A terminal that is resized while it streams pushes its own rows into its scrollback.
    if (this.intact) this.markInStep(this.session.model.resizeMark, this.view.rows);
    if (streams || kind === 'none') this.stopPainting();
    else this.painter ??= new ScreenSender(() => this.wake());
    this.session.stir();
    this.update();
  }

  /** There is new output, or the model has changed. */
  update(): void {
    if (this.painter) this.painter.invalidate();
    else this.wake();
  }

  acknowledge(bytes: number): void {
    this.acknowledged = bytes;
    this.wake();
  }

  /** Someone typed here. If they are looking at old output, they now want the present. */
  typed(): void {
    const farBehind = Math.max(FAR_BEHIND_BYTES, this.link.window.bytesPerMs * FAR_BEHIND_MS);
    if (!this.intact || this.behind() <= farBehind) return;
    this.hurryUntil = this.link.now() + HURRY_MS;
    if (this.transfer?.skip && this.transfer.bytes.length > this.link.window.size) this.transfer = undefined;
    this.wake();
  }

  /** Only the latest write waits for a slow client. */
  copy(sequence: Uint8Array): void {
    this.clipboard = sequence;
    this.wake();
  }

  ring(): void {
    if (this.intact || (this.view.kind === 'stream' && !this.painter)) return;
    this.bell = true;
    this.wake();
  }

  close(): void {
    this.closed = true;
    this.transfer = undefined;
    this.stopPainting();
  }

  pull(budget: number): boolean {
    if (this.closed) return false;
    if (this.transfer) return this.sendTransfer(this.transfer, budget);
    if (this.sendAside()) return true;
    if (this.painter) return this.sendScreen(this.painter);
    if (this.view.kind === 'none') return this.finish();
    const { log } = this.session;
    if (this.intact && this.offset === log.end) return this.finish();
    if (this.sent - this.acknowledged >= OUTPUT_WINDOW) return false;

    const hurried = this.behind() > this.link.window.size && this.link.now() < this.hurryUntil;
    if (!this.intact || this.offset === undefined || this.offset < log.start || hurried) {
      this.beginSnapshot(hurried);
    } else {
      const bytes = log.read(this.offset, budget);
      this.link.sendRaw('output', this.id, encodeOffset(this.offset), bytes);
      this.offset += bytes.length;
      this.sent += bytes.length;
    }
    return true;
  }

  private wake(): void {
    if (!this.closed) this.link.wake(this);
  }

  private restart(): void {
    const { since, intact } = this.view;
    const { log, resizedAt } = this.session;
    this.offset = since !== undefined && since <= log.end ? since : undefined;
    if (this.offset === undefined) this.seat.pulledTo = undefined;
    // Output from before a resize was meant for a terminal of another size.
    this.intact = intact && this.offset !== undefined && this.offset >= resizedAt;
    this.transfer = undefined;
  }

  private markInStep(resizeMark: number, rows: number): void {
    Object.assign(this.seat, { resizeMark, rows, pulledTo: undefined });
  }

  private behind(): number {
    return this.session.log.end - (this.offset ?? 0);
  }

  private stopPainting(): void {
    this.painter?.stop();
    this.painter = undefined;
  }

  private beginSnapshot(hurried: boolean): void {
    const { model, log, outputAt } = this.session;
    const skip = this.intact;
    const flooding = skip && this.link.now() - outputAt < FLOODING_MS;
    const historyMs = hurried ? HURRY_HISTORY_MS : flooding ? FLOOD_HISTORY_MS : undefined;
    const historyBytes = this.remote && historyMs ? Math.round(historyMs * this.link.window.bytesPerMs) : undefined;
    const plain = model.snapshot({ ...this.seat, since: this.offset, historyBytes });
    this.session.stir();
    const deflated = this.remote && plain.length >= DEFLATE_MIN;
    const bytes = deflated ? deflateRawSync(plain, { level: 1 }) : plain;
    this.link.send('snapshot', this.id, { serial: this.view.serial, offset: log.end, length: bytes.length, deflated });
    this.transfer = { bytes, offset: log.end, resizeMark: model.resizeMark, rows: model.size.rows, skip };
  }

  private sendTransfer(transfer: Transfer, budget: number): boolean {
    const piece = transfer.bytes.subarray(0, budget);
    if (piece.length > 0) this.link.sendRaw('snapshot_data', this.id, piece);
    this.sent += piece.length;
    transfer.bytes = transfer.bytes.subarray(piece.length);
    if (transfer.bytes.length === 0) {
      this.transfer = undefined;
      this.offset = transfer.offset;
      this.markInStep(transfer.resizeMark, transfer.rows);
      // The session may have been resized, and be painted, since this began.
      this.intact = !this.painter;
    }
    return true;
  }

  private sendAside(): boolean {
    const { clipboard: sequence, bell } = this;
    this.clipboard = undefined;
    this.bell = false;
    if (sequence) this.link.send('clipboard', this.id, { sequence });
    if (bell) this.link.sendRaw('bell', this.id);
    return bell || sequence !== undefined;
  }

  private sendScreen(painter: ScreenSender): boolean {
    const { model, ended } = this.session;
    if (ended) model.catchUp();
    const update = painter.next(model, this.view, { now: this.link.now(), last: ended });
    if (update) this.link.send('screen', this.id, update);
    return update !== undefined || this.finish();
  }

  private finish(): false {
    if (this.session.ended) this.onFinished();
    return false;
  }
}
