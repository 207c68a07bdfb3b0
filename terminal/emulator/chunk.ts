// Immutable bytes, held plain, compressed or both. History shares its chunks with snapshots.

/** Packed pieces can be concatenated. Followed by `end`, they form one stream that `unpack` can read. */
export interface Packer {
  pack(bytes: Uint8Array): Uint8Array;
  unpack(bytes: Uint8Array): Uint8Array;
  end: Uint8Array;
}

/** Packing or unpacking this much takes about a millisecond, so work on many chunks can be spread over time. */
export const CHUNK_BYTES = 64 * 1024;

export class Chunk {
  private constructor(
    private readonly packer: Packer,
    /** The length of the plain bytes. */
    readonly length: number,
    private plain: Uint8Array | undefined,
    private compressed: Uint8Array | undefined,
  ) {}

  static of(packer: Packer, bytes: Uint8Array): Chunk {
    return new Chunk(packer, bytes.length, bytes, undefined);
  }

  static ofPacked(packer: Packer, packed: Uint8Array, length: number): Chunk {
    return new Chunk(packer, length, undefined, packed);
  }

  /** Whether `compact` would free memory. */
  get expanded(): boolean {
    return this.plain !== undefined;
  }

  bytes(): Uint8Array {
    return this.plain ?? this.packer.unpack(this.packed());
  }

  packed(): Uint8Array {
    // Copied, since a small result may be a view of a much larger buffer.
    this.compressed ??= new Uint8Array(this.packer.pack(this.bytes()));
    return this.compressed;
  }

  compact(): void {
    this.packed();
    this.plain = undefined;
  }
}
