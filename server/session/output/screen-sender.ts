// Paces and diffs the screens that a painted view is sent.
import type { View } from '../../../protocol/messages';
import { ScreenDiffer, type ScreenUpdate } from '../../../protocol/screen';
import type { TerminalModel } from '../../../terminal/model';

/** A flood is painted 30 times a second. */
const FRAME_MS = 33;

/** A flood that is slow to emulate is painted less often, so that it takes about this share of the daemon's time. */
const FLOOD_SHARE = 0.25;

/** This many frames may be sent without a pause, so that an echo and the prompt after it are both painted at once. */
const BURST_FRAMES = 3;

/** How long a first screen waits for the emulator to catch up, rather than show the past. Later ones wait a frame. */
const FIRST_SCREEN_MS = 250;

/** The most output that counts as an echo, allowing for a line editor that redraws its line. */
export const TYPING_BYTES = 512;

export class ScreenSender {
  /** The output offset as of the last screen that was sent. */
  offset: number | undefined;
  /** Has the last screen that was sent, while the client has it too. */
  private shown: ScreenDiffer | undefined;
  /** The offset of the last screen, if that is the screen from before a frame that the program had not finished. */
  private heldOffset: number | undefined;
  private stale = true;
  private wantedAt: number | undefined;
  /** A token bucket: each frame moves this time forward, and frames wait while it is too far ahead of now. */
  private nextFrameAt = 0;
  private timer: NodeJS.Timeout | undefined;
  /** Runs while a program's unfinished frame holds back the screen. */
  private holdTimer: NodeJS.Timeout | undefined;

  /** `onDue` asks for the emulator to catch up, and for `next` to be called when the link has room. */
  constructor(private readonly onDue: () => void) {}

  /** Between frames the emulator is left alone, so that most of a flood is pruned and never emulated. */
  get due(): boolean {
    return this.timer === undefined;
  }

  invalidate(): void {
    this.stale = true;
  }

  /** The client no longer has the last screen, so the next is sent whole. */
  forget(): void {
    this.shown = undefined;
    this.stale = true;
  }

  /** What to send now, if anything. `last` is for the final screen, which waits for nothing. */
  next(model: TerminalModel, view: View, { now, last }: { now: number; last: boolean }): ScreenUpdate | undefined {
    if (!last && (!this.stale || !this.due)) return undefined;
    this.wantedAt ??= now;
    const patience = this.shown ? FRAME_MS : FIRST_SCREEN_MS;
    if (!last && model.backlog.length > 0 && now - this.wantedAt < patience) return undefined;
    const held = last ? undefined : model.held;
    this.wakeAfter(held?.ms);
    if (held && (held.offset === undefined || (this.shown && held.offset === this.heldOffset))) {
      if (model.backlog.length === 0) this.wantedAt = undefined;
      return undefined;
    }
    this.heldOffset = held?.offset;
    const offset = held?.offset ?? model.offset;
    const catchUpMs = this.shown ? Math.min(now - this.wantedAt, FRAME_MS) : 0;
    this.wantedAt = undefined;
    this.stale = false;
    const screen = model.screen(view, { finished: !last });
    if (view.kind === 'screen') screen.wrapped = model.wrappedRows();
    this.shown ??= new ScreenDiffer();
    const update = this.shown.update(view.serial, screen);
    // A little output that changes a line or two is typing, which is cheap to send and wanted at once.
    const isTyping = (update?.changed.length ?? 0) <= 2 && offset - (this.offset ?? 0) <= TYPING_BYTES;
    this.offset = offset;
    this.nextFrameAt =
      Math.max(this.nextFrameAt, now) + (isTyping ? FRAME_MS / 8 : Math.max(FRAME_MS, catchUpMs / FLOOD_SHARE));
    this.pause(this.nextFrameAt - now - BURST_FRAMES * FRAME_MS);
    return update;
  }

  stop(): void {
    clearTimeout(this.timer);
    clearTimeout(this.holdTimer);
  }

  private wakeAfter(ms: number | undefined): void {
    clearTimeout(this.holdTimer);
    if (ms === undefined) return;
    this.holdTimer = setTimeout(() => {
      this.stale = true;
      this.onDue();
    }, Math.ceil(ms));
  }

  private pause(ms: number): void {
    if (ms <= 0) return;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.onDue();
    }, ms);
  }
}
