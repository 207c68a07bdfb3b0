// Paces and diffs the screens that a painted view is sent.
import type { View } from '../../protocol/messages';
import { type Screen, type ScreenUpdate, screenUpdate } from '../../protocol/screen';
import type { TerminalModel } from '../../terminal/model';

/** A flood is painted 30 times a second. */
const FRAME_MS = 33;

/** So many frames may come sooner, so that an echo and the prompt after it are both painted at once. */
const BURST_FRAMES = 3;

/** How long a first screen waits for the emulator to catch up, rather than show the past. */
const FIRST_SCREEN_MS = 250;

function factsOf({ lines: _, ...facts }: Screen): string {
  return JSON.stringify(facts);
}

export class ScreenSender {
  private shown: Screen | undefined;
  private stale = true;
  private firstWantedAt: number | undefined;
  /** A token bucket: each frame moves this time forward, and frames wait while it is too far ahead of now. */
  private nextFrameAt = 0;
  private timer: NodeJS.Timeout | undefined;

  /** `wake` asks for `next` to be called when the link has room. */
  constructor(private readonly wake: () => void) {}

  invalidate(): void {
    this.stale = true;
    if (!this.timer) this.wake();
  }

  /** The client no longer has the last screen, so the next is sent whole. */
  forget(): void {
    this.shown = undefined;
    this.stale = true;
  }

  /** What to send now, if anything. `last` is for the final screen, which waits for nothing. */
  next(model: TerminalModel, view: View, { now, last }: { now: number; last: boolean }): ScreenUpdate | undefined {
    if (!this.stale && !last) return undefined;
    this.firstWantedAt ??= now;
    if (!this.shown && model.backlog.length > 0 && now - this.firstWantedAt < FIRST_SCREEN_MS) return undefined;
    const wait = this.nextFrameAt - now - BURST_FRAMES * FRAME_MS;
    if (wait > 0 && !last) {
      this.timer ??= setTimeout(() => {
        this.timer = undefined;
        this.wake();
      }, wait);
      return undefined;
    }
    this.stale = false;
    const { shown } = this;
    const screen = model.screen(view);
    const update = screenUpdate(view.serial, shown, screen);
    if (shown && update.changed.length === 0 && factsOf(shown) === factsOf(screen)) return undefined;
    this.shown = screen;
    // A change of a line or two is typing, which is cheap to send and wanted at once.
    this.nextFrameAt = Math.max(this.nextFrameAt, now) + (update.changed.length > 2 ? FRAME_MS : FRAME_MS / 8);
    return update;
  }

  stop(): void {
    clearTimeout(this.timer);
  }
}
