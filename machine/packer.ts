// Raw deflate, in pieces that each unpack alone and that also join into one stream.
import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';

const finishFlush = constants.Z_SYNC_FLUSH;

export const DEFLATE = {
  pack: (bytes: Uint8Array): Uint8Array => deflateRawSync(bytes, { level: 1, finishFlush }),
  unpack: (bytes: Uint8Array): Uint8Array => inflateRawSync(bytes, { finishFlush }),
  /** An empty final block. */
  end: Uint8Array.of(0x03, 0x00),
};
