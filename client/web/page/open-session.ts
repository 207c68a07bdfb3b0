// The session that the page has open to work in: its attachment, and what that draws on the page's terminal.
//
// The session is always streamed at its own size, so the scrollback is whole. Where that is another client's size, the
// page's terminal adopts it and starts afresh, until the user acts here and so claims the size for this window.
import { type Size, sameSize } from '../../../protocol/fields';
import { INPUT_QUEUE_MAX } from '../../../protocol/limits';
import type { TerminalReport } from '../../../protocol/screen';
import { plural } from '../../../protocol/text';
import { wholeRow } from '../../../terminal/paint/frame';
import { TerminalWriter } from '../../../terminal/paint/writer';
import {
  type Attachment,
  type AttachmentEvents,
  type AttachOptions,
  describeEnd,
  describeExit,
  type Ending,
  isGone,
} from '../../core/attachment';
import { BEHIND_BYTES } from '../limits';
import type { SessionRef } from '../messages';
import { notify } from './notices';
import { copyForSession } from './terminal/clipboard';
import { RESET, type TerminalView } from './terminal/view';
import { WriteQueue } from './terminal/write-queue';

/** How long after the last keystroke a page that was behind is still painted. A flood stops well within it. */
const PAINT_AFTER_KEY_MS = 1000;

/** Another size is adopted once it has lasted this long, since each adoption fetches the whole history. */
const ADOPT_MS = 150;

/** After a claim, another size is for this long taken to be the old one, which the daemon is about to change. */
const CLAIM_MS = 1500;

const CTRL_C = 0x03;

export interface SessionProblem {
  /** It has ended and is `kept` or `gone`, its attachment has `failed`, or it has another `size` and may only be `watched`. */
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
  /** Something of it has been drawn. */
  hasContent = false;
  private readonly attachment: Attachment;
  private readonly queue: WriteQueue;
  private readonly writer = new TerminalWriter((output) => this.write(output));
  private adopted: Size | undefined;
  private adopting: { size: Size; timer: number } | undefined;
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

  /** A daemon that refuses an attach knows the session only by its id, so `name` is the one that the page knew. */
  problem(name: string): SessionProblem | undefined {
    const { ending, adopted } = this;
    if (ending?.kept) return { kind: 'kept', text: `the session ${describeEnd(ending.kept)}` };
    if (ending && 'status' in ending) return { kind: 'gone', text: `the session ${describeExit(ending.status)}` };
    if (ending && isGone(ending)) return { kind: 'gone', text: `the session ${name} has ended` };
    if (ending) return { kind: 'failed', text: ending.failure.message };
    if (!adopted || sameSize(adopted, this.terminal.windowSize)) return undefined;
    const text = `this session is ${adopted.cols}×${adopted.rows}, sized for another window`;
    return { kind: this.takesInput ? 'size' : 'watched', text };
  }

  /** `typed` is false for a focus or motion report. */
  type(bytes: Uint8Array, typed: boolean): void {
    if (this.ending) return;
    if (this.attachment.input.size + bytes.length > INPUT_QUEUE_MAX) {
      notify('that is more input than can wait for the session; paste less at a time');
      return;
    }
    if (typed && (!this.claimed || this.adopted || this.adopting)) this.claim();
    if (typed) this.terminal.revealCursor();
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

  /** `active`: the user did it. */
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

  /** A hidden tab is not looking, so the session can ask for attention. */
  updateView({ active = false } = {}): void {
    const { attachment, left } = this;
    if (!this.claimed && !this.adopted) return;
    const kind = left ? 'none' : this.skipTimer ? 'screen' : 'stream';
    const size = left ? attachment.view : this.terminal.size;
    attachment.setView({ kind, cols: size.cols, rows: size.rows, focused: !left && !document.hidden }, { active });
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

  /** What a key does should not wait behind a flood. So the present screen is painted, and the history follows later. */
  private skipAhead(): void {
    if (!this.skipTimer) this.painted = false;
    clearTimeout(this.skipTimer);
    this.skipTimer = window.setTimeout(() => {
      // The history must not get ahead of a screen that has yet to arrive.
      if (!this.painted) return this.skipAhead();
      this.skipTimer = undefined;
      this.updateView();
    }, PAINT_AFTER_KEY_MS);
    this.updateView();
  }

  /** A flood comes in bursts, and Ctrl-C may have fallen between two. */
  private skipAfterInterrupt(): void {
    if (this.behind && !this.skipTimer && performance.now() - this.interruptedAt < PAINT_AFTER_KEY_MS / 2)
      this.skipAhead();
  }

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
      },
      output: (bytes) => writer.output(bytes),
      screen: ({ lines, cursor, modes, size: sessionSize }) => {
        const { size } = terminal;
        const frame = { size, rows: lines.map((line) => wholeRow(line, size.cols)), cursor, modes, title: '' };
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
      notice: notify,
      clipboard: ({ base64 }) => copyForSession(base64),
      ended: (ending) => {
        const { unsent } = this.attachment.input;
        if (unsent > 0) notify(`dropped ${plural(unsent, 'byte')} of typing that could not be sent`);
        this.stopAdopting();
        this.ending = ending;
        this.deps.changed();
      },
    };
  }
}
