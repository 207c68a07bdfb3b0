// Decides what one attachment is sent of its session, and sends it when the link has room.
//
// A feed queues nothing. It holds an offset into the session's log, and the link calls `pull` whenever its window
// allows, so a slow client costs the daemon no memory and never slows the program. It is in one of four states:
//
//     snapshot    the terminal needs a fresh start; `transfer` holds what is left to send
//     streaming   the terminal shows the log up to `offset` (it is `intact`), and is sent the bytes that follow
//     painted     the view asks for screens, or its size is not the session's; `screens` sends the rows that change
//     silent      the view is `none`
//
//     start -> snapshot <-> streaming <- start, if the terminal is intact and the log still has its offset
//                 ^             |
//                 +- painted <--+
//
// A snapshot is drawn only when it is whole. While a slow one is on its way, screens are sent too, so that the user
// can see and type; the history then arrives behind them.
//
// Streaming goes back to a snapshot when the client has fallen off the end of the log, or when someone types while it
// is far behind. That is a skip: the output in between reaches the client only as history, and on a slow link only as
// much of it as the link can carry in a moment.
import { PendingAlerts } from '../../protocol/alerts';
import { type EchoReport, weakerReader } from '../../protocol/echo';
import { type Size, sameSize } from '../../protocol/fields';
import { encodeOffset } from '../../protocol/frame';
import { FAR_BEHIND_BYTES, OUTPUT_WINDOW } from '../../protocol/limits';
import type { Link } from '../../protocol/link';
import type { View } from '../../protocol/messages';
import type { Source } from '../../protocol/send-scheduler';
import type { TerminalModel } from '../../terminal/model';
import type { ScreenVersion, Scrollback } from '../../terminal/scrollback';
import type { EmulatorAccess } from './emulator-access';
import type { OutputLog } from './output-log';
import { ScreenSender } from './screen-sender';
import { type SnapshotSlots, SnapshotTransfer } from './snapshot-transfer';

/** A client is far behind when catching up would take this long, and it lacks at least FAR_BEHIND_BYTES. */
const FAR_BEHIND_MS = 250;

/** After a keystroke has made it skip, a client skips again for this long: the flood takes a moment to stop. */
const SKIP_AGAIN_MS = 500;

/** The link time that a skip spends on history, when someone is waiting, and when a flood is still going on. */
const TYPED_HISTORY_MS = 10;
const FLOOD_HISTORY_MS = 250;

/** A session that printed this recently is taken to be still flooding. */
const FLOODING_MS = 20;

/** A snapshot that is far from done after this long is slow. */
const SLOW_SNAPSHOT_MS = 200;

/** What a feed needs of its session. */
export interface FeedSource {
  readonly model: TerminalModel;
  readonly access: EmulatorAccess;
  readonly log: OutputLog;
  /** The output offset at which its size last changed. */
  readonly resizedAt: number;
  readonly outputAt: number;
  readonly ended: boolean;
  /** Has the emulator catch up if anything waits for it, and restarts the idle timer that frees it. */
  markUsed(): void;
}

interface Transfer {
  data: SnapshotTransfer;
  beganAt: number;
  offset: number;
  /** The screen that it draws. */
  version: ScreenVersion;
  /** It was begun to skip a flood, so a keystroke may replace it with a smaller one. */
  skip: boolean;
  /** It is such a smaller one. The next key lets it finish if it soon will, or steady typing would see nothing. */
  afterKey: boolean;
}

export class Feed implements Source {
  readonly lane = 'output';
  /** The output offset that the client's terminal has been sent. */
  offset: number | undefined;
  private intact = false;
  private transfer: Transfer | undefined;
  private screens: ScreenSender | undefined;
  /** The view gets the program's own bytes, once any snapshot is through. */
  private streams = false;
  private sent = 0;
  private acknowledged = 0;
  private skipUntil = 0;
  /** As of when a snapshot became due. The wait for the emulator pauses the program, which then seems to have stopped. */
  private flooding = false;
  private readonly alerts = new PendingAlerts();
  /** It is sent once the client has been shown the output up to `after`. */
  private echo: { report: EchoReport; after: number } | undefined;
  private closed = false;
  /** How the session stood at the last `refresh`. */
  private seen: { size: Size; ended: boolean } | undefined;
  private readonly link: Link;
  private readonly remote: boolean;
  private readonly slots: SnapshotSlots;

  constructor(
    private readonly id: number,
    peer: { link: Link; remote: boolean; snapshotSlots: SnapshotSlots },
    private readonly session: FeedSource,
    private readonly scrollback: Scrollback,
    private view: View,
    /** The session has ended, and the client has been sent all of it. */
    private readonly onFinished: () => void,
  ) {
    this.link = peer.link;
    this.remote = peer.remote;
    this.slots = peer.snapshotSlots;
    this.restart();
  }

  get painted(): boolean {
    return this.screens !== undefined;
  }

  get wantsScreen(): boolean {
    return this.screens?.due ?? false;
  }

  private get getsOwnBytes(): boolean {
    return this.intact || (this.view.kind === 'stream' && !this.screens);
  }

  /** Applies any change in the view, in the session's size, or in whether the session has ended. */
  refresh(view: View): void {
    const { model, ended } = this.session;
    if (view === this.view && this.seen?.ended === ended && sameSize(this.seen.size, model.size)) return;
    this.seen = { size: model.size, ended };
    if (view !== this.view) this.setView(view);
    const { kind } = view;
    // At the end, a client that was painted because of a notice gets the real output, with the history that it missed.
    const streams = sameSize(view, model.size) && (kind === 'stream' || (kind === 'screen' && ended));
    this.streams = streams;
    if (!streams) this.intact = false;
    // A terminal that is resized while it streams moves rows to and from its scrollback as the emulator does.
    if (this.intact) this.scrollback.synced(model);
    if (streams || kind === 'none') this.stopPainting();
    else this.screens ??= new ScreenSender(this.onScreenDue);
    this.session.markUsed();
    this.update();
  }

  /** There is new output, or the model has changed. */
  update(): void {
    this.screens?.invalidate();
    if (!this.screens || this.screens.due || this.transfer) this.wake();
  }

  acknowledge(bytes: number): void {
    this.acknowledged = bytes;
    this.wake();
  }

  /** Someone typed here. If the client is far behind, it skips to the present. */
  typed(): void {
    const farBehind = Math.max(FAR_BEHIND_BYTES, this.link.window.bytesPerMs * FAR_BEHIND_MS);
    if (!this.intact || this.behind() <= farBehind) return;
    this.skipUntil = this.link.now() + SKIP_AGAIN_MS;
    const { transfer } = this;
    if (transfer?.skip && (!transfer.afterKey || transfer.data.remaining > this.link.window.size)) this.endTransfer();
    this.wake();
  }

  /** It replaces a report that still waits, and so speaks for that one's keys too. */
  reportEcho({ input, reader }: EchoReport): void {
    const earlier = (reader !== 'prompt' && this.echo?.report.reader) || reader;
    this.echo = { report: { input, reader: weakerReader(reader, earlier) }, after: this.session.log.end };
    this.wake();
  }

  copy(sequence: Uint8Array): void {
    this.alerts.clipboard = sequence;
    this.wake();
  }

  ring(): void {
    if (this.getsOwnBytes) return;
    this.alerts.bell = true;
    this.wake();
  }

  /** `inOutput`: the program's own bytes have it. */
  notify(text: string, { inOutput }: { inOutput: boolean }): void {
    if (inOutput && this.getsOwnBytes) return;
    this.alerts.notification = text;
    this.wake();
  }

  close(): void {
    this.closed = true;
    this.endTransfer();
    this.stopPainting();
  }

  pull(budget: number): boolean {
    if (this.closed) return false;
    if (this.transfer) return this.sendTransfer(this.transfer, budget);
    if (this.alerts.flush(this.link, this.id) || this.sendEcho()) return true;
    if (this.screens && this.session.ended && !this.session.access.ready(this.wake)) return false;
    if (this.screens) return this.sendScreen(this.screens) || this.sendEcho() || this.finish();
    if (this.view.kind === 'none') return this.finish();
    const { log } = this.session;
    if (this.intact && this.offset === log.end) return this.finish();
    if (this.sent - this.acknowledged >= OUTPUT_WINDOW) return false;

    const afterKey = this.behind() > this.link.window.size && this.link.now() < this.skipUntil;
    if (!this.intact || this.offset === undefined || this.offset < log.start || afterKey) {
      this.flooding ||= this.link.now() - this.session.outputAt < FLOODING_MS;
      if (!this.session.access.ready(this.wake) || !this.slots.take(this.wake)) return false;
      this.beginSnapshot(afterKey);
    } else {
      const bytes = log.read(this.offset, budget);
      this.link.sendRaw('output', this.id, encodeOffset(this.offset), bytes);
      this.offset += bytes.length;
      this.sent += bytes.length;
    }
    return true;
  }

  private readonly wake = (): void => {
    if (!this.closed) this.link.wake(this);
  };

  private readonly onScreenDue = (): void => {
    this.session.markUsed();
    this.wake();
  };

  /** A view with the same serial changes only the size, and the stream goes on. */
  private setView(view: View): void {
    const restarted = view.serial !== this.view.serial;
    // A snapshot that is under way was made for the old size.
    if (this.transfer && !sameSize(view, this.view)) this.intact = false;
    if (!sameSize(view, this.view)) this.endTransfer();
    this.view = view;
    this.stopPainting();
    if (restarted) this.restart();
  }

  private restart(): void {
    const { since, intact } = this.view;
    const { log, resizedAt } = this.session;
    this.offset = since !== undefined && since <= log.end ? since : undefined;
    // Output from before a resize was meant for a terminal of another size.
    this.intact = intact && this.offset !== undefined && this.offset >= resizedAt;
    this.endTransfer();
  }

  private endTransfer(): void {
    if (this.transfer && this.streams) this.stopPainting();
    this.transfer = undefined;
    this.slots.release(this.wake);
  }

  private behind(): number {
    return this.session.log.end - (this.offset ?? 0);
  }

  private stopPainting(): void {
    this.screens?.stop();
    this.screens = undefined;
  }

  private beginSnapshot(afterKey: boolean): void {
    const { model, log } = this.session;
    const skip = this.intact;
    const flooding = skip && this.flooding;
    this.flooding = false;
    const historyMs = afterKey ? TYPED_HISTORY_MS : flooding ? FLOOD_HISTORY_MS : undefined;
    const historyBytes = this.remote && historyMs ? Math.round(historyMs * this.link.window.bytesPerMs) : undefined;
    const chunks = model.snapshot({ after: this.scrollback.position(this.offset), historyBytes });
    this.session.markUsed();
    const data = new SnapshotTransfer(chunks, { serial: this.view.serial, offset: log.end }, this.remote);
    const version = { resizeStamp: model.resizeStamp, size: model.size };
    this.transfer = { data, beganAt: this.link.now(), offset: log.end, version, skip, afterKey };
  }

  private sendTransfer({ data, beganAt, offset, version, skip }: Transfer, budget: number): boolean {
    const { link } = this;
    const slow = link.now() - beganAt > SLOW_SNAPSHOT_MS && data.remaining > link.window.size;
    if (slow && this.remote && !skip && !this.screens) {
      this.screens = new ScreenSender(this.onScreenDue);
      this.session.markUsed();
    }
    if (this.screens && this.sendScreen(this.screens)) return true;
    this.sent += data.advance(link, this.id, budget);
    if (data.done) {
      this.offset = offset;
      this.scrollback.synced(version);
      // The session may have been resized since this began, and may even be back at its old size.
      this.intact = this.streams && offset >= this.session.resizedAt;
      this.endTransfer();
      // The snapshot has been drawn over any screens that went with it.
      this.screens?.forget();
    }
    return true;
  }

  private sendEcho(): boolean {
    const shown = this.screens ? this.screens.offset : this.intact ? this.offset : undefined;
    if (!this.echo || shown === undefined || shown < this.echo.after) return false;
    this.link.send('echo', this.id, this.echo.report);
    this.echo = undefined;
    return true;
  }

  private sendScreen(screens: ScreenSender): boolean {
    const { model, ended } = this.session;
    const last = ended && !this.transfer;
    if (last) model.catchUp();
    const update = screens.next(model, this.view, { now: this.link.now(), last });
    if (update) this.link.send('screen', this.id, update);
    return update !== undefined;
  }

  private finish(): false {
    if (this.session.ended) this.onFinished();
    return false;
  }
}
