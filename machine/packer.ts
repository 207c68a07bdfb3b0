// Raw deflate in pieces. Each piece can be unpacked alone, and pieces can also be joined into one valid stream.
import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';

const finishFlush = constants.Z_SYNC_FLUSH;

export const DEFLATE = {
  pack: (bytes: Uint8Array): Uint8Array => deflateRawSync(bytes, { level: 1, finishFlush }),
  unpack: (bytes: Uint8Array): Uint8Array => inflateRawSync(bytes, { finishFlush }),
  /** An empty final block, which ends a stream of joined pieces. */
  end: Uint8Array.of(0x03, 0x00),
};
