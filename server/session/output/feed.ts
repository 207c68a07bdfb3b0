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

import { type EchoReport, weakerReader } from '../../../protocol/echo';
import { type Size, sameSize } from '../../../protocol/fields';
import { FAR_BEHIND_BYTES, LARGE_OUTPUT_MAX, OUTPUT_WINDOW } from '../../../protocol/limits';
import { PendingAlerts } from '../../../protocol/link/alerts';
import type { Link } from '../../../protocol/link/link';
import type { Source } from '../../../protocol/link/send-scheduler';
import { fillsScreen, type Message, type View } from '../../../protocol/messages';
import { encodeOutputHead, OUTPUT_HEAD_SIZE } from '../../../protocol/output';
import type { TerminalModel } from '../../../terminal/model';
import type { ScreenVersion, Scrollback } from '../../../terminal/scrollback';
import { Alignment } from './alignment';
import type { EmulatorAccess } from './emulator-access';
import type { OutputLog } from './output-log';
import { ScreenSender } from './screen-sender';
import { type SnapshotSlots, SnapshotTransfer } from './snapshot-transfer';

/** A client is far behind when catching up would take this long, and it lacks at least FAR_BEHIND_BYTES. */
const FAR_BEHIND_MS = 250;

/** After a keystroke has caused a skip, skipping goes on for this long, since a flood takes a moment to stop. */
const SKIP_AGAIN_MS = 500;

/** How much link time a skip may spend on history: after a keystroke, and while a flood is still going on. */
const TYPED_HISTORY_MS = 10;
const FLOOD_HISTORY_MS = 250;

/** A session that printed this recently is taken to be still flooding. */
const FLOODING_MS = 20;

/** A snapshot that is far from done after this long is slow. */
const SLOW_SNAPSHOT_MS = 200;

/** After a switch or a notice, the screen goes ahead of any snapshot with more than this, which is a few screens of text. */
const SCREEN_FIRST_BYTES = 8 * 1024;

/** The history that a switch draws again. It holds a thousand lines that each wrap twice, and is drawn in a moment. */
export const SWITCH_HISTORY_ROWS = 3000;

/** What a feed needs of its session. */
export interface FeedSource {
  readonly model: TerminalModel;
  readonly access: EmulatorAccess;
  readonly log: OutputLog;
  /** The output offset at which the session's size last changed. */
  readonly resizedAt: number;
  readonly outputAt: number;
  readonly ended: boolean;
  /** Has the emulator catch up if anything waits for it, and restarts the idle timer that frees it. */
  markUsed(): void;
  scrollUp(rows: number, follower: Feed): void;
}

interface Transfer {
  data: SnapshotTransfer;
  beganAt: number;
  offset: number;
  /** The version of the screen that the snapshot draws. */
  version: ScreenVersion;
  /** The snapshot was begun to skip a flood, so a keystroke may replace it with a smaller one. */
  skip: boolean;
  /** A keystroke caused it. The next one lets it finish if it nearly has, or steady typing would show nothing. */
  afterKey: boolean;
}

export class Feed implements Source {
  readonly lane = 'output';
  /** The output offset that the client's terminal has been sent. */
  offset: number | undefined;
  intact = false;
  /** The view's `switched`, until a snapshot has been sent for it. */
  switched = false;
  /** The client was sent screens until its view changed, and has had no snapshot since. */
  private wasPainted = false;
  private transfer: Transfer | undefined;
  private screens: ScreenSender | undefined;
  /** From a resize of the client's terminal until the client has reported its cursor. */
  private alignment: Alignment | undefined;
  /** The view gets the program's own bytes, once any snapshot is through. */
  private streams = false;
  private sent = 0;
  private acknowledged = 0;
  private skipUntil = 0;
  /** Noted when a snapshot becomes due, since waiting for the emulator pauses the program, which hides the flood. */
  private flooding = false;
  private readonly alerts = new PendingAlerts();
  /** An echo report that waits until the client has been shown the output up to `after`. */
  private echo: { report: EchoReport; after: number } | undefined;
  private closed = false;
  /** The session's size and end, as of the last `refresh`. */
  private seen: { size: Size; ended: boolean } | undefined;
  private readonly link: Link;
  private readonly remote: boolean;
  private readonly largeFrames: boolean;
  private readonly slots: SnapshotSlots;

  constructor(
    private readonly id: number,
    peer: { link: Link; remote: boolean; largeFrames: boolean; snapshotSlots: SnapshotSlots },
    private readonly session: FeedSource,
    private readonly scrollback: Scrollback,
    private view: View,
    /** Called when the session has ended, and the client has been sent all of its output. */
    private readonly onFinished: () => void,
    /** False for a read-only client, whose terminal must not change the session's screen. */
    private readonly mayScroll = true,
  ) {
    this.link = peer.link;
    this.remote = peer.remote;
    this.largeFrames = peer.largeFrames;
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
    this.followResize(view);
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

  /** The model has changed in a way that no output tells of. */
  redraw(): void {
    this.intact = false;
    this.endTransfer();
    this.update();
  }

  align(report: Message<'cursor_report'>): void {
    const { alignment } = this;
    if (!alignment?.awaitsReport || !sameSize(alignment.size, report)) return;
    this.alignment = undefined;
    const rows = report.row === undefined || !this.mayScroll ? 0 : alignment.surplus(report.row);
    if (rows > 0) {
      this.session.scrollUp(rows, this);
      this.noteFollowed();
    }
    this.update();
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

  /** A report replaces one that still waits. It then covers the earlier keystrokes too, so takes the weaker reader. */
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

  /** `inOutput`: the notification is also in the program's output, so a streaming client gets it there. */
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
    if (this.alerts.flush(this.link, this.id) || this.sendEcho() || this.sendCursor()) return true;
    // A screen or a snapshot would move the terminal's cursor before it has been reported.
    if (!this.intact && !this.session.ended && (this.alignment?.due || this.alignment?.awaitsReport)) return false;
    if (!this.intact && !this.alignment?.awaitsReport) this.alignment = undefined;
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
      this.sendOutput(this.offset, budget);
    }
    return true;
  }

  private sendOutput(offset: number, budget: number): void {
    const { link, session } = this;
    // A unix socket can be slow too, where ssh forwards it. Its window is then small.
    const large = this.largeFrames && link.window.size >= LARGE_OUTPUT_MAX / 2;
    const bytes = session.log.read(offset, large ? LARGE_OUTPUT_MAX - OUTPUT_HEAD_SIZE : budget);
    const head = encodeOutputHead({ offset, textOnly: offset >= session.model.textFrom });
    if (bytes.length > budget) link.sendLarge(this.id, head, bytes);
    else link.sendRaw('output', this.id, head, bytes);
    this.offset = offset + bytes.length;
    this.sent += bytes.length;
  }

  private readonly wake = (): void => {
    if (!this.closed) this.link.wake(this);
  };

  private readonly onScreenDue = (): void => {
    this.session.markUsed();
    this.wake();
  };

  /** A terminal that is resized with the session's rows on its screen moves about the same rows as the emulator. */
  private followResize(view: View): void {
    const { scrollback, session, alignment } = this;
    const hasSize = fillsScreen(view) && sameSize(view, session.model.size);
    const follows = this.intact || (hasSize && scrollback.wasComplete);
    scrollback.wasComplete = false;
    if (follows) this.noteFollowed();
    if (hasSize && alignment?.awaitsReport && sameSize(alignment.size, view)) return;
    this.alignment =
      follows && view.normalScreen === 'resized' ? new Alignment(session.model.size, session) : undefined;
  }

  private noteFollowed(): void {
    if (this.intact) this.scrollback.synced(this.session.model);
    else this.scrollback.followed(this.session.model);
  }

  private sendCursor(): boolean {
    const { alignment, intact, session } = this;
    if (!alignment?.due || session.ended) return false;
    if ((intact && this.offset !== session.log.end) || !session.access.ready(this.wake)) return false;
    this.link.send('cursor', this.id, { ...alignment.ask(), offset: intact ? this.offset : undefined });
    return true;
  }

  /** A view with the same serial changes only the size, and the stream goes on. */
  private setView(view: View): void {
    const restarted = view.serial !== this.view.serial;
    // A snapshot that is under way was made for the old size.
    if (this.transfer && !sameSize(view, this.view)) this.intact = false;
    if (!sameSize(view, this.view)) this.endTransfer();
    this.view = view;
    this.wasPainted ||= this.painted;
    this.stopPainting();
    if (restarted) this.restart();
  }

  private restart(): void {
    const { since, intact, switched } = this.view;
    this.switched = switched;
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
    this.alignment = undefined;
    const flooding = skip && this.flooding;
    this.flooding = false;
    const historyMs = afterKey ? TYPED_HISTORY_MS : flooding ? FLOOD_HISTORY_MS : undefined;
    const historyBytes = this.remote && historyMs ? Math.round(historyMs * this.link.window.bytesPerMs) : undefined;
    const repeatedRows = this.switched ? SWITCH_HISTORY_ROWS : undefined;
    const after = this.scrollback.position(this.offset);
    const { chunks, history } = model.snapshot({ after, historyBytes, repeatedRows });
    this.scrollback.seam = Math.max(this.scrollback.seam, model.seamAfter(after));
    this.session.markUsed();
    const data = new SnapshotTransfer(chunks, { serial: this.view.serial, offset: log.end, history }, this.remote);
    const version = { resizeStamp: model.resizeStamp, size: model.size };
    this.transfer = { data, beganAt: this.link.now(), offset: log.end, version, skip, afterKey };
  }

  private sendTransfer({ data, beganAt, offset, version, skip }: Transfer, budget: number): boolean {
    const { link } = this;
    const overdue = link.now() - beganAt > SLOW_SNAPSHOT_MS && data.remaining > link.window.size;
    const slow = overdue || ((this.switched || this.wasPainted) && data.remaining > SCREEN_FIRST_BYTES);
    if (slow && this.remote && !skip && !this.screens) {
      this.screens = new ScreenSender(this.onScreenDue);
      this.session.markUsed();
    }
    if (this.screens && this.sendScreen(this.screens)) return true;
    this.sent += data.advance(link, this.id, budget);
    if (data.done) {
      this.offset = offset;
      this.switched = this.wasPainted = false;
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
