// Rows that have scrolled out, kept as the bytes that draw them. As cells they would cost 12 bytes for each column.
// A terminal of any width wraps these bytes by itself, so a resize leaves most of them alone.
import * as v from 'valibot';
import { NO_BYTES } from '../../protocol/bytes';
import * as field from '../../protocol/fields';
import { ByteQueue } from '../byte-queue';
import { CR } from '../codes';
import { HISTORY_ROW_BYTES } from '../limits';
import { drawRow, type Edge, joins, pushText, type Row } from './row';

export const NEWLINE = '\r\n';

export interface Packer {
  pack(bytes: Uint8Array): Uint8Array;
  unpack(bytes: Uint8Array): Uint8Array;
}

/** `text` and `index` have been through the packer, unless they are empty. */
export const PackedHistory = v.object({
  /** The rows, each after a newline unless it continues the one before. */
  text: field.bytes,
  /** Two little-endian doubles for each row: its length, and how far its stamp is past that of the row before. */
  index: field.bytes,
  edge: v.picklist(['closed', 'full', 'gap']),
});
export type PackedHistory = v.InferOutput<typeof PackedHistory>;

export const NO_HISTORY: PackedHistory = { text: NO_BYTES, index: NO_BYTES, edge: 'closed' };

const INDEX_ENTRY = 16;

export interface HistoryRow {
  bytes: Uint8Array;
  /** When the row left the screen; see scrollback.ts. */
  stamp: number;
}

export class History {
  /** How the newest row ends. */
  edge: Edge;
  /** How many of the newest rows are still on the screen too, and so have no stamp yet; see fast-scroll.ts. */
  early = 0;
  private text = new ByteQueue();
  private lengths: number[] = [];
  private stamps: number[] = [];
  /** Entries at the front of both lists whose rows are gone. They are removed in batches. */
  private gone = 0;

  constructor(
    private readonly limit: number,
    { text, index, edge }: PackedHistory,
    packer: Packer,
  ) {
    this.edge = edge;
    if (index.length === 0) return;
    this.text.push(packer.unpack(text));
    const entries = packer.unpack(index);
    const view = new DataView(entries.buffer, entries.byteOffset, entries.length);
    for (let at = 0, stamp = 0; at < entries.length; at += INDEX_ENTRY) {
      stamp += view.getFloat64(at + 8, true);
      this.lengths.push(view.getFloat64(at, true));
      this.stamps.push(stamp);
    }
    this.trim();
  }

  get rows(): number {
    return this.lengths.length - this.gone;
  }

  get bytes(): number {
    return this.text.length;
  }

  /** Takes the top row of the screen as it scrolls out. */
  push(row: Row, next: Row, cols: number, stamp: number): void {
    if (this.early === 0) this.pushEarly(row, next, cols);
    this.enter(stamp);
  }

  pushEarly(row: Row, next: Row, cols: number): void {
    const before = this.text.length;
    if (!joins(this.edge, row)) pushText(this.text, NEWLINE);
    this.edge = drawRow(this.text, row, cols, next);
    this.added(this.text.length - before);
  }

  /** Takes a line of one row that is already drawn, and whose newline would have scrolled the screen. */
  pushLine(drawn: Uint8Array, stamp: number): void {
    pushText(this.text, NEWLINE);
    this.text.push(drawn);
    this.edge = 'closed';
    this.added(NEWLINE.length + drawn.length);
    this.enter(stamp);
  }

  clear(): void {
    this.text = new ByteQueue();
    this.lengths = [];
    this.stamps = [];
    this.gone = 0;
    this.edge = 'closed';
  }

  /** Takes out the newest rows, as many as make up `lines` whole lines. */
  takeNewest(lines: number): HistoryRow[] {
    const taken: HistoryRow[] = [];
    for (let left = lines; left > 0 && this.rows > 0; ) {
      const start = this.text.length - (this.lengths.pop() as number);
      const bytes = this.text.view(start).slice();
      this.text.truncate(start);
      taken.push({ bytes, stamp: this.stamps.pop() as number });
      if (bytes[0] === CR) left--;
    }
    this.edge = 'closed';
    return taken.reverse();
  }

  /**
   * Draws the rows whose stamps are past `after`, or the newest of them that fit in `maxBytes`. Undefined if there are
   * none, which is not the same as one empty row. Valid until the history changes.
   */
  draw(after = -1, maxBytes = Infinity): Uint8Array | undefined {
    let length = 0;
    for (let at = this.lengths.length - 1; at >= this.gone && (this.stamps[at] as number) > after; at--) {
      if (length + (this.lengths[at] as number) > maxBytes) break;
      length += this.lengths[at] as number;
    }
    return length > 0 ? withoutNewline(this.text.view(this.text.length - length)) : undefined;
  }

  /** The stamp of the row that is `rows` before the first one past `after`. Without that many, of the oldest. */
  stampBefore(after: number, rows: number): number | undefined {
    const known = this.stamps.findLastIndex((stamp) => stamp <= after) + 1;
    return known > this.gone ? this.stamps[Math.max(known - rows, this.gone)] : undefined;
  }

  pack(packer: Packer): PackedHistory {
    if (this.rows === 0) return NO_HISTORY;
    const index = new DataView(new ArrayBuffer(this.rows * INDEX_ENTRY));
    for (let row = 0, before = 0; row < this.rows; row++) {
      const stamp = this.stamps[this.gone + row] as number;
      index.setFloat64(row * INDEX_ENTRY, this.lengths[this.gone + row] as number, true);
      index.setFloat64(row * INDEX_ENTRY + 8, stamp - before, true);
      before = stamp;
    }
    // Copied, since a small result may be a view of a much larger buffer.
    const packed = (bytes: Uint8Array) => new Uint8Array(packer.pack(bytes));
    return { text: packed(this.text.view()), index: packed(new Uint8Array(index.buffer)), edge: this.edge };
  }

  private added(length: number): void {
    this.lengths.push(length);
    this.stamps.push(0);
    this.early++;
    this.trim();
  }

  /** The oldest early row has now left the screen. */
  private enter(stamp: number): void {
    const at = this.stamps.length - this.early--;
    if (at >= 0) this.stamps[at] = stamp;
  }

  private trim(): void {
    while (this.rows > this.limit || this.text.length > this.limit * HISTORY_ROW_BYTES) {
      this.text.drop(this.lengths[this.gone++] as number);
    }
    if (this.gone <= this.rows) return;
    this.lengths.splice(0, this.gone);
    this.stamps.splice(0, this.gone);
    this.gone = 0;
  }
}

/** Rows as they are drawn at the top of a screen, where the first needs no newline. */
export function withoutNewline(rows: Uint8Array): Uint8Array {
  return rows[0] === CR ? rows.subarray(NEWLINE.length) : rows;
}
