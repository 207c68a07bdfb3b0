// Consecutive rows of history that no longer change: their bytes, and an index of their lengths and stamps.
import { Chunk, type Packer } from './chunk';

export interface RowIndex {
  lengths: number[];
  /** When each row left the screen; see scrollback.ts. */
  stamps: number[];
}

export interface HistoryRow {
  bytes: Uint8Array;
  stamp: number;
}

const INDEX_ENTRY = 16;

/** Two little-endian doubles for each row: its length, and its stamp minus that of the row before. */
export function encodeIndex({ lengths, stamps }: RowIndex, stampBefore = 0): Uint8Array {
  const view = new DataView(new ArrayBuffer(lengths.length * INDEX_ENTRY));
  for (let row = 0; row < lengths.length; row++) {
    view.setFloat64(row * INDEX_ENTRY, lengths[row] as number, true);
    view.setFloat64(row * INDEX_ENTRY + 8, (stamps[row] as number) - (stamps[row - 1] ?? stampBefore), true);
  }
  return new Uint8Array(view.buffer);
}

export function decodeIndex(bytes: Uint8Array): RowIndex {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const index: RowIndex = { lengths: [], stamps: [] };
  for (let at = 0, stamp = 0; at < bytes.length; at += INDEX_ENTRY) {
    stamp += view.getFloat64(at + 8, true);
    index.lengths.push(view.getFloat64(at, true));
    index.stamps.push(stamp);
  }
  return index;
}

export function sum(lengths: number[]): number {
  return lengths.reduce((total, length) => total + length, 0);
}

export class HistoryBlock {
  /** The number of the row after the block's last. */
  readonly end: number;
  readonly lastStamp: number;
  private readonly encodedIndex: Chunk;

  constructor(
    private readonly packer: Packer,
    /** The number of its first row. */
    readonly start: number,
    readonly text: Chunk,
    index: RowIndex,
  ) {
    this.end = start + index.lengths.length;
    this.lastStamp = index.stamps.at(-1) ?? -Infinity;
    this.encodedIndex = Chunk.of(packer, encodeIndex(index));
  }

  get expanded(): boolean {
    return this.encodedIndex.expanded;
  }

  index(): RowIndex {
    return decodeIndex(this.encodedIndex.bytes());
  }

  rows(): HistoryRow[] {
    const [text, { lengths, stamps }] = [this.text.bytes(), this.index()];
    let end = 0;
    return lengths.map((length, row) => {
      end += length;
      return { bytes: text.subarray(end - length, end), stamp: stamps[row] as number };
    });
  }

  /** The part of the block between these row numbers. */
  slice(from: number, to: number): HistoryBlock {
    if (from <= this.start && to >= this.end) return this;
    const [first, last] = [Math.max(from - this.start, 0), to - this.start];
    const { lengths, stamps } = this.index();
    const text = this.text.bytes().subarray(sum(lengths.slice(0, first)), sum(lengths.slice(0, last)));
    const index = { lengths: lengths.slice(first, last), stamps: stamps.slice(first, last) };
    return new HistoryBlock(this.packer, this.start + first, Chunk.of(this.packer, text), index);
  }

  compact(): void {
    this.text.compact();
    this.encodedIndex.compact();
  }
}
