// The page's end of the session that is open to work in: input and output, each exactly once across lost links.
import type { Size } from '../../../protocol/fields';
import { type Input, InputQueue, unseen } from '../../../protocol/input';
import { INPUT_GAP_MS, INPUT_QUEUE_MAX } from '../../../protocol/limits';
import { plural } from '../../../protocol/text';
import type { HubMessage, PageMessage, SessionRef, WorkView } from '../messages';

export interface WorkOutlets {
  send(message: PageMessage): void;
  sendInput(work: number, piece: Input): void;
  /** `done` is called once the terminal has taken the bytes in. */
  write(bytes: Uint8Array, done: () => void): void;
  /** Empties the terminal, scrollback and all. */
  reset(): void;
  notify(text: string): void;
}

export class Work {
  view: WorkView = { offers: false, cropped: false };
  private input = new InputQueue();
  private received = 0;
  /** The hub has answered `open` on this link. */
  private opened = false;
  /** Counts the links on which it has. */
  private openings = 0;

  constructor(
    readonly number: number,
    readonly session: SessionRef,
    /** The user has chosen or resized this session, and the hub has yet to hear of it. */
    private active: boolean,
    /** When the hub was last known to be there. */
    private heardAt: number,
    private readonly outlets: WorkOutlets,
  ) {
    outlets.reset();
  }

  /** On each new link. */
  open(size: Size): void {
    const { number: work, session, active, received } = this;
    this.outlets.send({ type: 'open', work, session, size, active, received });
  }

  onOpened({ resumed, input }: Extract<HubMessage, { type: 'opened' }>, now: number): void {
    // A hub that has forgotten this work cannot say what reached it, so nothing is sent again.
    const forgotten = this.openings++ > 0 && !resumed;
    this.input.resume(forgotten ? 0 : input);
    if (forgotten || now - this.heardAt > INPUT_GAP_MS) this.dropInput();
    if (forgotten) {
      this.input = new InputQueue();
      this.received = 0;
      this.outlets.reset();
    }
    this.opened = true;
    this.active = false;
    this.sendInput();
  }

  onLost(heardAt: number): void {
    if (this.opened) this.heardAt = heardAt;
    this.opened = false;
  }

  onOutput(piece: Input): void {
    const bytes = unseen(piece, this.received);
    this.received += bytes.length;
    const { number: work, received: offset, openings } = this;
    this.outlets.write(bytes, () => {
      // What came on an earlier link was confirmed by `open`.
      if (this.opened && openings === this.openings) this.outlets.send({ type: 'drawn', work, offset });
    });
  }

  onView(view: WorkView): void {
    this.view = view;
  }

  onTaken(offset: number): void {
    this.input.confirm(offset);
    this.sendInput();
  }

  /** `typed` is false for a focus or motion report. */
  type(bytes: Uint8Array, typed: boolean): void {
    if (this.view.ended) return;
    if (this.input.size + bytes.length > INPUT_QUEUE_MAX) {
      this.outlets.notify('that is more input than can wait for the session; paste less at a time');
      return;
    }
    this.input.push(bytes, typed);
    this.sendInput();
  }

  resize(size: Size, active: boolean): void {
    if (!this.opened) this.active ||= active;
    this.outlets.send({ type: 'resize', size, active });
  }

  /** The user has gone elsewhere. */
  abandon(): void {
    this.dropInput();
  }

  private dropInput(): void {
    const dropped = this.input.drop();
    if (dropped > 0) this.outlets.notify(`dropped ${plural(dropped, 'byte')} of typing that could not be sent in time`);
  }

  private sendInput(): void {
    if (!this.opened) return;
    for (let piece = this.input.take(); piece; piece = this.input.take()) this.outlets.sendInput(this.number, piece);
  }
}
