// The client's end of an attachment's input: keeps each byte until the daemon confirms its offset.
// Input can be dropped from any piece on, so no piece ends inside a sequence, and each knows whether it is in a paste.

import { concat, NO_BYTES } from '../../../protocol/bytes';
import type { Input } from '../../../protocol/input';
import { INPUT_WINDOW } from '../../../protocol/limits';
import { isContinuation } from '../../../terminal/codes';
import { cutLength, indexOfMark, PASTE_END, pastingAfter } from '../../../terminal/input/paste';

/** The largest input frame. Small, so that an agent's reply is never far behind a paste. */
const PIECE_MAX = 8 * 1024;

interface Piece extends Input {
  /** A paste is open after it. */
  pasting: boolean;
}

export class InputQueue {
  /** Everything before this offset has reached the daemon. */
  confirmed = 0;
  /** The offset after all that has been pushed. */
  end = 0;
  private sent = 0;
  private inFlight: Piece[] = [];
  private waiting: Piece[] = [];
  /** Whether a paste is open at `confirmed`, and at `end`. */
  private pasting = { confirmed: false, end: false };
  /** The start of the paste that is arriving was dropped. Its rest would run as if typed, so that is dropped too. */
  private droppingPaste = false;

  /** Bytes that the daemon has not confirmed. */
  get size(): number {
    return this.end - this.confirmed;
  }

  /** Bytes that have not been put on a link. */
  get unsent(): number {
    return this.end - this.sent;
  }

  /** Some of the bytes that the daemon has not confirmed were typed by a person. */
  get hasTyping(): boolean {
    return [...this.inFlight, ...this.waiting].some(({ typed }) => typed);
  }

  /** The pieces that have not been put on a link. */
  get unsentPieces(): readonly Input[] {
    return this.waiting;
  }

  push(bytes: Uint8Array, typed: boolean): void {
    for (let rest = this.droppingPaste ? this.afterPaste(bytes) : bytes; rest.length > 0; ) {
      const piece = rest.subarray(0, cutLength(rest, PIECE_MAX));
      this.pasting.end = pastingAfter(piece, this.pasting.end);
      this.waiting.push({ offset: this.end, bytes: piece, typed, pasting: this.pasting.end });
      this.end += piece.length;
      rest = rest.subarray(piece.length);
    }
  }

  /** The next piece to send, if there is one and the window has room. */
  take(): Input | undefined {
    const piece = this.sent - this.confirmed < INPUT_WINDOW ? this.waiting.shift() : undefined;
    if (piece) {
      this.inFlight.push(piece);
      this.sent = piece.offset + piece.bytes.length;
    }
    return piece;
  }

  confirm(offset: number): void {
    this.confirmed = Math.min(Math.max(this.confirmed, offset), this.sent);
    const arrived = this.inFlight.filter((piece) => piece.offset + piece.bytes.length <= this.confirmed);
    this.pasting.confirmed = arrived.at(-1)?.pasting ?? this.pasting.confirmed;
    this.inFlight.splice(0, arrived.length);
  }

  /** On a new link: the daemon has everything before `offset`, and the rest goes again. */
  resume(offset: number): void {
    this.confirm(offset);
    this.waiting = [...this.inFlight, ...this.waiting];
    this.inFlight = [];
    this.sent = this.confirmed;
  }

  /**
   * After a resume: discards the input that the daemon does not have, but finishes a character or a paste that it has
   * the start of. Returns how many typed bytes were discarded. `evenIfNone` ends a paste that is still arriving, though
   * none of it waits here.
   */
  drop({ evenIfNone = false } = {}): number {
    if (this.waiting.length === 0 && !evenIfNone) return 0;
    const dropped = this.waiting.splice(0);
    const first = dropped[0]?.bytes ?? NO_BYTES;
    let kept = 0;
    while (isContinuation(first[kept] ?? 0)) kept++;
    const stillArriving = this.droppingPaste || this.pasting.end;
    this.droppingPaste = false;
    this.end = this.confirmed;
    this.pasting.end = this.pasting.confirmed;
    this.push(concat([first.subarray(0, kept), this.pasting.end ? PASTE_END : NO_BYTES]), false);
    this.droppingPaste = stillArriving;
    return dropped.reduce((sum, piece) => sum + (piece.typed ? piece.bytes.length : 0), -kept);
  }

  private afterPaste(bytes: Uint8Array): Uint8Array {
    const end = indexOfMark(bytes, PASTE_END);
    this.droppingPaste = end < 0;
    return end < 0 ? NO_BYTES : bytes.subarray(end + PASTE_END.length);
  }
}
