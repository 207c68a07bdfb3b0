// The session that the page has open to work in: its attachment, and what that draws on the page's terminal.

import { concat, toBytes } from '../../../protocol/bytes';
import { type Size, sameSize } from '../../../protocol/fields';
import { INPUT_QUEUE_MAX } from '../../../protocol/limits';
import type { TerminalReport } from '../../../protocol/screen';
import { plural } from '../../../protocol/text';
import { wholeRow } from '../../../terminal/paint/frame';
import { TerminalWriter } from '../../../terminal/paint/writer';
import { type Attachment, type AttachmentEvents, type AttachOptions, describeExit } from '../../core/attachment';
import { BEHIND_BYTES } from '../limits';
import type { SessionRef } from '../messages';
import { notify } from './notices';
import { copyForSession } from './terminal/clipboard';

/** How long after the last keystroke a page that was behind is still painted. A flood stops well within it. */
const PAINT_AFTER_KEY_MS = 1000;

const CTRL_C = 0x03;

export interface OpenSessionDeps {
  attach(options: AttachOptions, events: AttachmentEvents): Attachment;
  /** `done` is called once the terminal has taken the bytes in. */
  write(bytes: Uint8Array, done: () => void): void;
  /** The session's size, as the hub last listed it. */
  listedSize(): Size | undefined;
  /** `ended`, `cropped` or `readOnly` has changed. */
  changed(): void;
}

export class OpenSession {
  /** Why it is over. */
  ended: string | undefined;
  /** The session has another size, so the page shows a crop of it. */
  cropped = false;
  private readonly attachment: Attachment;
  private readonly writer = new TerminalWriter((output) => this.write(output));
  /** Output that waits while the terminal takes in what came before, and the size of both. */
  private unwritten: Uint8Array[] = [];
  private pendingBytes = 0;
  private hubBehind = false;
  private skipTimer: number | undefined;
  private painted = false;
  private interruptedAt = -Infinity;
  private left = false;

  constructor(
    readonly session: SessionRef,
    private size: Size,
    /** The user has chosen this session or acted in it. Until then it is only shown, as after a reload. */
    private claimed: boolean,
    private readonly deps: OpenSessionDeps,
  ) {
    this.attachment = deps.attach({ view: { kind: claimed ? 'stream' : 'none', ...size } }, this.events());
  }

  get readOnly(): boolean {
    return this.attachment.readOnly;
  }

  /** `typed` is false for a focus or motion report. */
  type(bytes: Uint8Array, typed: boolean): void {
    if (this.ended) return;
    if (this.attachment.input.size + bytes.length > INPUT_QUEUE_MAX) {
      notify('that is more input than can wait for the session; paste less at a time');
      return;
    }
    if (typed && !this.claimed) this.resize(this.size, true);
    this.attachment.type(bytes, typed);
    if (typed && bytes.includes(CTRL_C)) this.interruptedAt = performance.now();
    if (typed && (this.behind || this.skipTimer)) this.skipAhead();
  }

  resize(size: Size, active: boolean): void {
    this.size = size;
    this.claimed ||= active;
    this.chooseView(active);
  }

  report(terminal: TerminalReport): void {
    this.attachment.report(terminal);
  }

  /** The attachment stays, with no view, until all that was typed has arrived or has been reported as dropped. */
  leave(): void {
    this.left = true;
    this.unwritten = [];
    clearTimeout(this.skipTimer);
    this.chooseView(false);
    this.detachIfDone();
  }

  private get behind(): boolean {
    return this.hubBehind || this.pendingBytes > BEHIND_BYTES;
  }

  private detachIfDone(): void {
    if (this.left && this.attachment.input.size === 0) this.attachment.detach();
  }

  /** An unclaimed session of another size is shown as a tile, which cannot resize it. */
  private chooseView(active: boolean): void {
    const { attachment, size, claimed, left } = this;
    if (!claimed && !attachment.session) return;
    const fits = attachment.session && sameSize(this.deps.listedSize() ?? attachment.session, size);
    const full = this.skipTimer ? 'screen' : 'stream';
    attachment.setView({ kind: left ? 'none' : claimed || fits ? full : 'tile', ...size }, { active });
  }

  /** What a key does should not wait behind a flood. So the present screen is painted, and the history follows later. */
  private skipAhead(): void {
    if (!this.skipTimer) this.painted = false;
    clearTimeout(this.skipTimer);
    this.skipTimer = window.setTimeout(() => {
      // The history must not get ahead of a screen that has yet to arrive.
      if (!this.painted) return this.skipAhead();
      this.skipTimer = undefined;
      this.chooseView(false);
    }, PAINT_AFTER_KEY_MS);
    this.chooseView(false);
  }

  /** A flood comes in bursts, and Ctrl-C may have fallen between two. */
  private skipAfterInterrupt(): void {
    if (this.behind && !this.skipTimer && performance.now() - this.interruptedAt < PAINT_AFTER_KEY_MS / 2)
      this.skipAhead();
  }

  private write(output: Uint8Array | string): void {
    if (this.left || output.length === 0) return;
    const bytes = typeof output === 'string' ? toBytes(output) : output;
    const idle = this.pendingBytes === 0;
    this.unwritten.push(bytes);
    this.pendingBytes += bytes.length;
    if (idle) this.flush();
    this.attachment.setPaused(this.pendingBytes > BEHIND_BYTES);
    this.skipAfterInterrupt();
  }

  /** One write at a time, because xterm.js throws when too much waits in it. */
  private flush(): void {
    const bytes = concat(this.unwritten.splice(0));
    this.deps.write(bytes, () => {
      this.pendingBytes -= bytes.length;
      this.attachment.setPaused(this.pendingBytes > BEHIND_BYTES);
      if (this.unwritten.length > 0) this.flush();
    });
  }

  private setCropped(cropped: boolean): void {
    if (cropped === this.cropped) return;
    this.cropped = cropped;
    this.deps.changed();
  }

  private events(): AttachmentEvents {
    const { writer } = this;
    return {
      attached: (_, resumed) => {
        this.hubBehind = false;
        if (!resumed) this.chooseView(false);
        this.deps.changed();
      },
      snapshot: (bytes) => {
        writer.snapshot(bytes, this.size);
        this.setCropped(false);
      },
      output: (bytes) => writer.output(bytes),
      screen: ({ lines, cursor, modes, size: sessionSize }) => {
        const { size } = this;
        const frame = { size, rows: lines.map((line) => wholeRow(line, size.cols)), cursor, modes, title: '' };
        writer.paint(frame, frame);
        this.painted = true;
        this.setCropped(!sameSize(sessionSize, size));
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
        if (this.left && unsent > 0) notify(`dropped ${plural(unsent, 'byte')} of typing that could not be sent`);
        this.ended = 'failure' in ending ? ending.failure.message : `the session ${describeExit(ending.status)}`;
        this.deps.changed();
      },
    };
  }
}
