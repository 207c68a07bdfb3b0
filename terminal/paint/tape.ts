// The latest bytes that were written to a terminal's normal screen. They are emulated only if that screen is needed again.
import { toBytes } from '../../protocol/bytes';
import type { Size } from '../../protocol/fields';
import { ByteQueue } from '../byte-queue';
import { LF } from '../codes';

/** Enough to draw a large screen in which most words have a style of their own. */
export const TAPE_BYTES = 128 * 1024;

/** Dragging a window's edge makes hundreds of sizes, and each costs milliseconds to emulate. */
export const TAPE_SIZES = 8;

export interface Stretch {
  size: Size;
  bytes: Uint8Array;
}

export class Tape {
  private readonly bytes = new ByteQueue();
  private dropped = 0;
  /** Each size, and the count of bytes that came before it. */
  private sizes: { size: Size; from: number }[] = [];
  /** The last write that began on the alternate screen. It may be the one that leaves that screen. */
  private held: Uint8Array | string | undefined;

  /** The screen is blank, and the cursor is at home. */
  restart(size: Size): void {
    this.bytes.truncate(0);
    this.dropped = 0;
    this.sizes = [{ size, from: 0 }];
    this.held = undefined;
  }

  add(output: Uint8Array | string, onAlternate: boolean): void {
    if (!onAlternate && this.held) this.push(this.held);
    if (!onAlternate) this.push(output);
    this.held = onAlternate ? output : undefined;
  }

  resize(size: Size): void {
    this.sizes = [...this.sizes, { size, from: this.dropped + this.bytes.length }].slice(-TAPE_SIZES);
  }

  stretches(): Stretch[] {
    const all = this.bytes.view();
    // What is left of the oldest line may begin inside a sequence.
    const first = this.dropped > 0 ? all.indexOf(LF) + 1 : 0;
    const starts = this.sizes.map(({ from }, at) => Math.max(at > 0 ? from - this.dropped : 0, first));
    return this.sizes.map(({ size }, at) => ({ size, bytes: all.subarray(starts[at], starts[at + 1]) }));
  }

  private push(output: Uint8Array | string): void {
    const bytes = typeof output === 'string' ? toBytes(output) : output;
    const kept = bytes.length > TAPE_BYTES ? bytes.subarray(-TAPE_BYTES) : bytes;
    const excess = Math.max(this.bytes.length + kept.length - TAPE_BYTES, 0);
    this.bytes.drop(excess);
    this.bytes.push(kept);
    this.dropped += excess + bytes.length - kept.length;
  }
}
