// One snapshot on its way to a client. It is compressed and sent a chunk at a time, from chunks that history shares.

import { DEFLATE } from '../../../machine/packer';
import { concat, NO_BYTES } from '../../../protocol/bytes';
import type { Link } from '../../../protocol/link/link';
import type { HistoryRange } from '../../../protocol/screen';
import type { Chunk } from '../../../terminal/emulator/chunk';

/** A smaller snapshot is not worth compressing. */
const DEFLATE_MIN = 4096;

/** Snapshots under way on one link. Each holds a screen and two chunks, and a client usually needs only one. */
export const LINK_SNAPSHOTS_MAX = 8;

/** Makes the attachments of one link take turns, past LINK_SNAPSHOTS_MAX. */
export class SnapshotSlots {
  private readonly holders = new Set<() => void>();
  private readonly waiting = new Set<() => void>();

  /** `wake` identifies the caller. If this returns false, `wake` is called when a slot is free. */
  take(wake: () => void): boolean {
    (this.holders.size < LINK_SNAPSHOTS_MAX ? this.holders : this.waiting).add(wake);
    return this.holders.has(wake);
  }

  release(wake: () => void): void {
    this.waiting.delete(wake);
    if (!this.holders.delete(wake)) return;
    const waiting = [...this.waiting];
    this.waiting.clear();
    for (const each of waiting) each();
  }
}

export class SnapshotTransfer {
  /** Bytes still to send. Before compression is done it is an overestimate. */
  remaining: number;
  private readonly deflated: boolean;
  private readonly chunks: Chunk[];
  /** How many chunks have been compressed. */
  private prepared = 0;
  private announced = false;
  private piece = NO_BYTES;
  private ending = NO_BYTES;

  constructor(
    chunks: Chunk[],
    private readonly header: { serial: number; offset: number; history: HistoryRange },
    compress: boolean,
  ) {
    this.chunks = [...chunks];
    this.remaining = chunks.reduce((total, { length }) => total + length, 0);
    this.deflated = compress && this.remaining >= DEFLATE_MIN;
    if (this.deflated) this.ending = DEFLATE.end;
    this.remaining += this.ending.length;
  }

  get done(): boolean {
    return this.announced && this.remaining === 0;
  }

  /** Does one step, and returns how many bytes of the snapshot it sent. */
  advance(link: Link, id: number, budget: number): number {
    const unprepared = this.deflated ? this.chunks[this.prepared] : undefined;
    if (!this.announced && unprepared) {
      this.prepared++;
      this.remaining -= unprepared.length - unprepared.packed().length;
    } else if (!this.announced) {
      this.announced = true;
      link.send('snapshot', id, { ...this.header, length: this.remaining, deflated: this.deflated });
    } else {
      return this.sendPiece(link, id, budget);
    }
    return 0;
  }

  private sendPiece(link: Link, id: number, budget: number): number {
    const next = this.piece.length === 0 && this.chunks.shift();
    if (next) this.piece = this.deflated ? next.packed() : next.bytes();
    if (next && this.chunks.length === 0) this.piece = concat([this.piece, this.ending]);
    const bytes = this.piece.subarray(0, budget);
    this.piece = this.piece.subarray(bytes.length);
    this.remaining -= bytes.length;
    link.sendRaw('snapshot_data', id, bytes);
    return bytes.length;
  }
}
