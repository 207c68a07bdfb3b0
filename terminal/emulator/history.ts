// Rows that have scrolled out, kept as the bytes that draw them. As cells they would cost 12 bytes for each column.
// A terminal of any width wraps these bytes by itself, so a resize leaves most of them alone.
//
//     [ block ][ block ][ block ][ tail ]        Rows are numbered from the session's start. New ones go into the
//        ^ first                         ^ end   tail, which becomes a block when it is large enough.
//
// Blocks never change. So each is compressed once, readers share them, and no operation has to touch all of history
// at one time.
import * as v from 'valibot';
import { concat, NO_BYTES, toText } from '../../protocol/bytes';
import * as field from '../../protocol/fields';
import { ByteQueue } from '../byte-queue';
import { CR } from '../codes';
import { HISTORY_ROW_BYTES } from '../limits';
import { plainText } from '../tokens';
import { textWidth } from '../width';
import { CHUNK_BYTES, Chunk, type Packer } from './chunk';
import { decodeIndex, encodeIndex, HistoryBlock, type HistoryRow, type RowIndex, sum } from './history-block';
import { drawRow, type Edge, joins, pushText, type Row } from './row';

export const NEWLINE = '\r\n';

/** The most rows in a block. It matters for short rows, whose index is larger than their text. */
const BLOCK_ROWS = 4096;
/** A smaller tail saves too little memory to be worth compressing. */
const WORTH_PACKING = 16 * 1024;

/** `text` and `index` have been through the packer, unless they are empty. */
export const PackedHistory = v.object({
  /** The rows, each after a newline unless it continues the one before. */
  text: field.bytes,
  /** See `encodeIndex`. */
  index: field.bytes,
  edge: v.picklist(['closed', 'full', 'gap']),
  /** Present if `text` is made of blocks that unpack separately: each block's row count and packed length. */
  blocks: v.optional(v.array(v.tuple([field.count, field.count]))),
  first: v.optional(field.count),
  uneven: v.optional(v.boolean()),
  erasedAt: v.optional(v.number()),
});
export type PackedHistory = v.InferOutput<typeof PackedHistory>;

export class History {
  /** How the newest row ends. */
  edge: Edge = 'closed';
  /** The newest line has rows that were wrapped at different widths, so a terminal would wrap it elsewhere. */
  uneven = false;
  /** How many of the newest rows are still on the screen too, and so have no stamp yet; see fast-scroll.ts. */
  early = 0;
  /** The number of the oldest row. */
  first = 0;
  /** The stamp of the output that last erased the history. */
  erasedAt: number | undefined;
  private blocks: HistoryBlock[] = [];
  private blockBytes = 0;
  private tail = { start: 0, text: new ByteQueue(), lengths: [] as number[], stamps: [] as number[] };
  /** The size of the tail just after a block was last cut from it. */
  private leftOver = { bytes: 0, rows: 0 };
  /** A cached copy of the tail for readers, which is dropped when the tail changes. */
  private tailBlock: HistoryBlock | undefined;

  constructor(
    private readonly limit: number,
    private readonly packer: Packer,
    saved?: PackedHistory,
  ) {
    if (saved) this.restore(saved);
  }

  /** The number that the next row will have. */
  get end(): number {
    return this.tail.start + this.tail.lengths.length;
  }

  get rows(): number {
    return this.end - this.first;
  }

  /** Whether `compact` would free memory. */
  get expanded(): boolean {
    return this.tail.text.length > WORTH_PACKING || this.blocks.some(({ expanded }) => expanded);
  }

  /** Takes the top row of the screen as it scrolls out. */
  push(row: Row, next: Row, cols: number, stamp: number): void {
    if (this.early === 0) this.pushEarly(row, next, cols);
    this.enter(stamp);
  }

  pushEarly(row: Row, next: Row, cols: number): void {
    this.early++;
    this.append(this.draw(row, next, cols), 0);
    this.evict();
  }

  /** Adds an already drawn line of one row, whose newline would have scrolled the screen. */
  pushLine(drawn: ByteQueue, stamp: number): void {
    pushText(this.tail.text, NEWLINE);
    this.tail.text.pushAll(drawn);
    this.edge = 'closed';
    this.uneven = false;
    this.early++;
    this.append(NEWLINE.length + drawn.length, 0);
    this.evict();
    this.enter(stamp);
  }

  /** Adds a row that a resize has pushed out. History may grow to twice its limit, so that narrowing loses no text. */
  pushReflowed(row: Row, next: Row, cols: number, stamp: number): void {
    this.append(this.draw(row, next, cols), stamp);
    this.first = Math.max(this.first, this.end - 2 * this.limit);
  }

  clear(): void {
    this.first = this.end;
    this.setTail(this.end, NO_BYTES, { lengths: [], stamps: [] });
    this.blocks = [];
    this.blockBytes = 0;
    this.edge = 'closed';
  }

  /**
   * Removes the newest rows, as many as could return to a screen of this size, stopping at the start of a line if
   * possible. `cut` means that it stopped inside a line, which the next pushed row can then continue. Only rows that
   * are stamped later than `after` are taken.
   */
  takeNewest({ cols, rows }: field.Size, after = -1): { rows: HistoryRow[]; cut: boolean } {
    const taken: HistoryRow[] = [];
    for (let lines = 0, cells = 0; lines < rows && cells < 2 * cols * rows && this.rows > 0; ) {
      if (this.tail.lengths.length === 0) this.reopenLastBlock();
      const { text, lengths, stamps } = this.tail;
      if ((stamps.at(-1) as number) <= after) break;
      const start = text.length - (lengths.pop() as number);
      const bytes = text.view(start).slice();
      text.truncate(start);
      taken.push({ bytes, stamp: stamps.pop() as number });
      if (bytes[0] === CR) lines++;
      cells += textWidth(plainText(toText(bytes)));
    }
    if (taken.length === 0 && this.rows > 0) return { rows: [], cut: false };
    const cut = this.rows > 0 && taken.at(-1)?.bytes[0] !== CR;
    this.tailBlock = undefined;
    this.edge = cut ? 'full' : 'closed';
    this.uneven &&= cut;
    return { rows: taken.reverse(), cut };
  }

  /** Undoes `takeNewest`. */
  putBack(rows: HistoryRow[], edge: Edge): void {
    for (const { bytes, stamp } of rows) {
      this.tail.text.push(bytes);
      this.append(bytes.length, stamp);
    }
    this.edge = edge;
  }

  /** The number of the oldest row whose stamp is past this one. */
  rowAfter(stamp: number): number {
    const block = this.slice().find(({ lastStamp }) => lastStamp > stamp);
    return block ? block.start + block.index().stamps.findIndex((each) => each > stamp) : this.end;
  }

  /** The number of the oldest row from which those before `to` fit in this many bytes. */
  rowWithin(to: number, maxBytes: number): number {
    let room = maxBytes;
    for (const block of this.slice(this.first, to).reverse()) {
      room -= block.text.length;
      if (room >= 0) continue;
      let row = block.start;
      for (const { lengths } = block.index(); room < 0; row++) room += lengths[row - block.start] as number;
      return row;
    }
    return this.first;
  }

  /** The first row of the line that contains this row, or this row itself if the line began too far back. */
  lineStart(row: number): number {
    const newestFirst = this.slice(row - BLOCK_ROWS, row + 1).reverse();
    for (const block of newestFirst.slice(0, 2)) {
      const [text, { lengths }] = [block.text.bytes(), block.index()];
      for (let at = text.length, index = lengths.length - 1; index >= 0; index--) {
        at -= lengths[index] as number;
        if (text[at] === CR) return block.start + index;
      }
    }
    return row;
  }

  /** The stamp of the row that lies `rows` before the first row stamped after `after`, or else of the oldest row. */
  stampBefore(after: number, rows: number): number | undefined {
    const known = this.rowAfter(after);
    return this.slice(known - rows, known)[0]?.index().stamps[0];
  }

  /** The rows between these numbers, each after a newline unless it continues the one before. */
  text(from: number, to = this.end): Chunk[] {
    return this.slice(from, to).map(({ text }) => text);
  }

  rowsBetween(from: number, to: number): HistoryRow[] {
    return this.slice(from, to).flatMap((block) => block.rows());
  }

  /** Compresses one block. Call it until `expanded` is false. */
  compact(): void {
    if (this.tail.text.length > WORTH_PACKING) this.cutBlock();
    this.tailBlock = undefined;
    this.blocks.find(({ expanded }) => expanded)?.compact();
  }

  /** Captures the rows at once. Each step then compresses one block, and history may change meanwhile. */
  saveSteps(): Generator<void, PackedHistory> {
    const { edge, first, uneven, erasedAt } = this;
    return packBlocks(this.packer, this.slice(), { edge, first, uneven, erasedAt });
  }

  private restore({ text, index, edge, blocks, first = 0, uneven = false, erasedAt }: PackedHistory): void {
    const { packer } = this;
    const { lengths, stamps } = decodeIndex(index.length > 0 ? packer.unpack(index) : index);
    this.first = this.tail.start = first;
    const plain = blocks || text.length === 0 ? undefined : packer.unpack(text);
    let at = 0;
    for (const [row, length] of plain ? lengths.entries() : []) {
      this.putBack([{ bytes: plain?.subarray(at, at + length) ?? NO_BYTES, stamp: stamps[row] as number }], edge);
      at += length;
    }
    for (const [rows, packedLength] of blocks ?? []) {
      const own = { lengths: lengths.splice(0, rows), stamps: stamps.splice(0, rows) };
      const packed = new Uint8Array(text.subarray(at, at + packedLength));
      this.addBlock(new HistoryBlock(packer, this.end, Chunk.ofPacked(packer, packed, sum(own.lengths)), own));
      this.tail.start += rows;
      at += packedLength;
    }
    Object.assign(this, { edge, uneven, erasedAt });
  }

  /** Blocks that hold exactly the rows between these numbers, as far as those are kept. */
  private slice(wantedFrom = this.first, to = this.end): HistoryBlock[] {
    const from = Math.max(wantedFrom, this.first);
    const { packer, tail } = this;
    this.tailBlock ??= new HistoryBlock(packer, tail.start, Chunk.of(packer, tail.text.view().slice()), tail);
    const overlaps = ({ start, end }: HistoryBlock) => Math.max(start, from) < Math.min(end, to);
    return [...this.blocks, this.tailBlock].filter(overlaps).map((block) => block.slice(from, to));
  }

  /** Draws the row into the tail, and returns its length. */
  private draw(row: Row, next: Row, cols: number): number {
    const { text } = this.tail;
    const before = text.length;
    if (!joins(this.edge, row)) {
      pushText(text, NEWLINE);
      this.uneven = false;
    }
    this.edge = drawRow(text, row, cols, next);
    return text.length - before;
  }

  /** Records a row whose bytes are in the tail. */
  private append(length: number, stamp: number): void {
    const { tail, leftOver } = this;
    this.tailBlock = undefined;
    tail.stamps.push(stamp);
    const rows = tail.lengths.push(length);
    if (tail.text.length >= leftOver.bytes + CHUNK_BYTES || rows >= leftOver.rows + BLOCK_ROWS) this.cutBlock();
  }

  /** Stamps the oldest early row, which has now left the screen. */
  private enter(stamp: number): void {
    const at = this.tail.stamps.length - this.early--;
    if (at >= 0) this.tail.stamps[at] = stamp;
    this.tailBlock = undefined;
  }

  /** Drops up to two rows for each new one, so that history shrinks back to its limit after a resize. */
  private evict(): void {
    this.first += Math.min(Math.max(this.rows - this.limit, 0), 2);
  }

  /** Early rows stay in the tail, where they can still be stamped. */
  private cutBlock(): void {
    const { packer, tail } = this;
    const rows = Math.max(tail.lengths.length - this.early, 0);
    const index = { lengths: tail.lengths.splice(0, rows), stamps: tail.stamps.splice(0, rows) };
    const length = sum(index.lengths);
    if (rows > 0)
      this.addBlock(new HistoryBlock(packer, tail.start, Chunk.of(packer, tail.text.view(0, length).slice()), index));
    this.setTail(tail.start + rows, tail.text.view(length), tail);
    this.leftOver = { bytes: this.tail.text.length, rows: tail.lengths.length };
  }

  /** Adds a block, then drops the oldest blocks while they are wholly evicted or the rest exceed the limit in bytes. */
  private addBlock(block: HistoryBlock): void {
    this.blocks.push(block);
    this.blockBytes += block.text.length;
    for (let [oldest] = this.blocks; oldest; [oldest] = this.blocks) {
      const others = this.blockBytes - oldest.text.length;
      if (oldest.end > this.first && others <= this.limit * HISTORY_ROW_BYTES) break;
      this.blocks.shift();
      this.blockBytes = others;
      this.first = Math.max(this.first, oldest.end);
    }
  }

  private reopenLastBlock(): void {
    const block = this.blocks.pop() as HistoryBlock;
    this.blockBytes -= block.text.length;
    this.setTail(block.start, block.text.bytes(), block.index());
  }

  private setTail(start: number, bytes: Uint8Array, { lengths, stamps }: RowIndex): void {
    this.tail = { start, text: new ByteQueue(), lengths, stamps };
    this.tail.text.push(bytes);
    this.tailBlock = undefined;
    this.leftOver = { bytes: 0, rows: 0 };
  }
}

function* packBlocks(
  packer: Packer,
  blocks: HistoryBlock[],
  facts: Pick<PackedHistory, 'edge' | 'first' | 'uneven' | 'erasedAt'>,
): Generator<void, PackedHistory> {
  if (blocks.length === 0) return { ...facts, text: NO_BYTES, index: NO_BYTES, edge: 'closed', uneven: false };
  const indexes: Uint8Array[] = [];
  for (const [at, block] of blocks.entries()) {
    block.text.packed();
    indexes.push(packer.pack(encodeIndex(block.index(), blocks[at - 1]?.lastStamp)));
    yield;
  }
  return {
    ...facts,
    text: concat([...blocks.map(({ text }) => text.packed()), packer.end]),
    index: concat([...indexes, packer.end]),
    blocks: blocks.map(({ start, end, text }) => [end - start, text.packed().length]),
  };
}

/** Rows as they are drawn at the top of a screen, where the first needs no newline. */
export function withoutNewline(rows: Uint8Array): Uint8Array {
  return rows[0] === CR ? rows.subarray(NEWLINE.length) : rows;
}
