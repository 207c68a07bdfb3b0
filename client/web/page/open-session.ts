// The session that is open in the page: its attachment, and what that draws on the page's terminal.
//
// The session is always streamed at its own size, so that the scrollback is complete. If another client has set that
// size, the page's terminal *adopts* it and redraws from scratch. When the user types in the page, it *claims* the
// session, which then takes this window's size.
import { type Size, sameSize } from '../../../protocol/fields';
import { INPUT_QUEUE_MAX } from '../../../protocol/limits';
import type { TerminalReport } from '../../../protocol/screen';
import { plural } from '../../../protocol/text';
import { wholeRow } from '../../../terminal/paint/frame';
import { recolour } from '../../../terminal/paint/recolour';
import { TerminalWriter } from '../../../terminal/paint/writer';
import {
  type Attachment,
  type AttachmentEvents,
  type AttachOptions,
  describeEnd,
  describeExit,
  type Ending,
  isGone,
} from '../../core/attachment/attachment';
import { BEHIND_BYTES } from '../limits';
import type { SessionRef } from '../messages';
import { inFocus } from './dom';
import { showLastingNotice, showNotice } from './status/notices';
import { copyForSession } from './terminal/clipboard';
import { RESET, type TerminalView } from './terminal/view';
import { WriteQueue } from './terminal/write-queue';

/** After skipping ahead, a page stays painted this long past a keystroke. An interrupted flood stops sooner. */
const PAINT_AFTER_KEY_MS = 1000;

/** Another size is adopted once it has lasted this long, since each adoption fetches the whole history. */
const ADOPT_MS = 150;

/** For this long after a claim, the session's old size is not adopted, since the daemon is about to change it. */
const CLAIM_MS = 1500;

const CTRL_C = 0x03;

export interface SessionProblem {
  /**
   * `kept` and `gone`: the session has ended, and is or is not on disk. `failed`: the attachment failed. `size`: the
   * session has another window's size. `watched`: the same, and the page is read-only.
   */
  kind: 'kept' | 'gone' | 'failed' | 'size' | 'watched';
  text: string;
}

export interface OpenSessionDeps {
  attach(options: AttachOptions, events: AttachmentEvents): Attachment;
  /** `problem` or `takesInput` may have changed. */
  changed(): void;
}

export class OpenSession {
  ending: Ending | undefined;
  /** Some of the session's output has been drawn. */
  hasContent = false;
  private readonly attachment: Attachment;
  private readonly queue: WriteQueue;
  private readonly writer = new TerminalWriter((output) => this.write(output));
  private adopted: Size | undefined;
  private adopting: { size: Size; timer: number } | undefined;
  /** Brings back the user's place, once a session whose size has changed is drawn again. */
  private returnToPlace: (() => void) | undefined;
  private claimedAt = -Infinity;
  private hubBehind = false;
  private skipTimer: number | undefined;
  private painted = false;
  private interruptedAt = -Infinity;
  private left = false;

  constructor(
    readonly session: SessionRef,
    private readonly terminal: TerminalView,
    /** The user has chosen this session or acted in it. Until then it is only shown, as after a reload. */
    private claimed: boolean,
    private readonly deps: OpenSessionDeps,
  ) {
    if (claimed) this.claimedAt = performance.now();
    this.queue = new WriteQueue(terminal.xterm, () => this.attachment.setPaused(this.queue.length > BEHIND_BYTES));
    this.attachment = deps.attach({ view: { kind: claimed ? 'stream' : 'none', ...terminal.size } }, this.events());
  }

  get takesInput(): boolean {
    return !this.ending && !this.attachment.readOnly;
  }

  /** `name` is the session's name as the page last knew it. A daemon that refuses an attach reports only the id. */
  problem(name: string): SessionProblem | undefined {
    const { ending, adopted } = this;
    if (ending?.kept) return { kind: 'kept', text: `The session ${describeEnd(ending.kept)}` };
    if (ending && 'status' in ending) return { kind: 'gone', text: `The session ${describeExit(ending.status)}` };
    if (ending && isGone(ending)) return { kind: 'gone', text: `The session ${name} has ended` };
    if (ending) return { kind: 'failed', text: ending.failure.message };
    if (!adopted || sameSize(adopted, this.terminal.windowSize)) return undefined;
    const text = `This session is ${adopted.cols}×${adopted.rows}, sized for another window`;
    return { kind: this.takesInput ? 'size' : 'watched', text };
  }

  /**
   * `typed` is false for a focus or motion report. A `mouse` report names a cell of the screen as it is shown, so it
   * neither resizes nor scrolls that screen.
   */
  type(bytes: Uint8Array, typed: boolean, { mouse = false } = {}): void {
    if (this.ending) return;
    if (this.attachment.input.size + bytes.length > INPUT_QUEUE_MAX) {
      showNotice('That is more input than can wait for the session; paste less at a time');
      return;
    }
    if (typed && !mouse && (!this.claimed || this.adopted || this.adopting)) this.claim();
    if (typed && !mouse) this.terminal.revealCursor();
    if (typed) this.returnToPlace = undefined;
    this.attachment.type(bytes, typed);
    if (typed && bytes.includes(CTRL_C)) this.interruptedAt = performance.now();
    if (typed && (this.behind || this.skipTimer)) this.skipAhead();
  }

  /** Gives the session this window's size. Without `active`, only if no other client wants another. */
  claim({ active = true } = {}): void {
    if (!this.takesInput) return;
    this.claimed = true;
    this.claimedAt = performance.now();
    this.adopted = undefined;
    this.stopAdopting();
    this.terminal.pin(undefined);
    this.updateView({ active });
    this.deps.changed();
  }

  /** `active` means that the user resized the window. */
  windowResized(active: boolean): void {
    if (active) this.claim();
    this.updateView();
    this.deps.changed();
  }

  /** A session that was claimed gets this window's size again when the other clients have gone. */
  setSizers(count: number): void {
    if (count === 1 && this.claimed && this.adopted) this.claim({ active: false });
  }

  report(terminal: TerminalReport): void {
    this.attachment.report(terminal);
  }

  /** Sends the wanted view to the daemon. While the page lacks the focus, the session can raise attention. */
  updateView({ active = false } = {}): void {
    const { attachment, left } = this;
    if (!this.claimed && !this.adopted) return;
    const kind = left ? 'none' : this.skipTimer ? 'screen' : 'stream';
    const size = left ? attachment.view : this.terminal.size;
    attachment.setView({ kind, cols: size.cols, rows: size.rows, focused: !left && inFocus() }, { active });
  }

  /** The attachment stays, with no view, until all that was typed has arrived or has been reported as dropped. */
  leave(): void {
    this.left = true;
    this.queue.clear();
    clearTimeout(this.skipTimer);
    this.stopAdopting();
    this.updateView();
    this.detachIfDone();
  }

  private get behind(): boolean {
    return this.hubBehind || this.queue.length > BEHIND_BYTES;
  }

  private detachIfDone(): void {
    if (this.left && this.attachment.input.size === 0) this.attachment.detach();
  }

  private adopt({ cols, rows }: Size): void {
    this.stopAdopting();
    this.adopted = { cols, rows };
    this.terminal.pin(this.adopted);
    this.queue.clear();
    this.write(RESET);
    this.attachment.viewer.forgetOutput();
    this.updateView();
    this.attachment.redraw();
    this.deps.changed();
  }

  private adoptSoon(size: Size): void {
    if (this.adopting && sameSize(this.adopting.size, size)) return;
    this.stopAdopting();
    const wait = Math.max(ADOPT_MS, this.takesInput ? this.claimedAt + CLAIM_MS - performance.now() : 0);
    this.adopting = { size, timer: window.setTimeout(() => this.adopt(size), wait) };
  }

  private stopAdopting(): void {
    clearTimeout(this.adopting?.timer);
    this.adopting = undefined;
  }

  /** Switches to painted screens, so that a keystroke's effect does not wait behind a flood. History follows. */
  private skipAhead(): void {
    if (!this.skipTimer) this.painted = false;
    clearTimeout(this.skipTimer);
    this.skipTimer = window.setTimeout(() => {
      // Wait for the first screen, or it would queue behind the history.
      if (!this.painted) return this.skipAhead();
      this.skipTimer = undefined;
      this.updateView();
    }, PAINT_AFTER_KEY_MS);
    this.updateView();
  }

  /** A flood comes in bursts. If Ctrl-C fell between two, skip ahead when the next burst arrives. */
  private skipAfterInterrupt(): void {
    if (this.behind && !this.skipTimer && performance.now() - this.interruptedAt < PAINT_AFTER_KEY_MS / 2)
      this.skipAhead();
  }

  private readonly onSnapshotDrawn = (): void => {
    this.returnToPlace?.();
    this.returnToPlace = undefined;
  };

  private write(output: Uint8Array | string): void {
    if (this.left) return;
    this.queue.write(output);
    this.skipAfterInterrupt();
  }

  private events(): AttachmentEvents {
    const { writer, terminal } = this;
    return {
      attached: (session, resumed) => {
        this.hubBehind = false;
        if (!resumed && !this.left && (!this.claimed || !this.takesInput)) this.adopt(session);
        this.deps.changed();
      },
      snapshot: (bytes) => {
        this.hasContent = true;
        this.stopAdopting();
        writer.snapshot(bytes, terminal.size);
        this.queue.whenWritten(this.onSnapshotDrawn);
      },
      output: (bytes) => writer.output(bytes),
      screen: ({ lines, cursor, modes, size: sessionSize, ...look }) => {
        const { size } = terminal;
        if (this.hasContent && !this.left && !sameSize(sessionSize, size)) this.returnToPlace ??= terminal.keepPlace();
        const rows = lines.map((line) => wholeRow(recolour(line, size.cols, look), size.cols));
        const frame = { size, rows, cursor, modes, title: '' };
        writer.paint(frame, frame);
        this.painted = this.hasContent = true;
        if (sameSize(sessionSize, size) || this.left) this.stopAdopting();
        else this.adoptSoon(sessionSize);
      },
      backlog: ({ behind, typed }) => {
        this.hubBehind = behind;
        if (typed && !this.left) this.skipAhead();
        else this.skipAfterInterrupt();
      },
      drained: () => this.detachIfDone(),
      notice: showNotice,
      dropped: showLastingNotice,
      clipboard: ({ base64 }) => copyForSession(base64),
      ended: (ending) => {
        const { unsent } = this.attachment.input;
        if (unsent > 0) showLastingNotice(`dropped ${plural(unsent, 'byte')} of typing that could not be sent`);
        this.stopAdopting();
        this.ending = ending;
        this.deps.changed();
      },
    };
  }
}
