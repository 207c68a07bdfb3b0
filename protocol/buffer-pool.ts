// Buffers for the chunks of a flood. A new buffer for each chunk would keep the garbage collector running.
import { LARGE_OUTPUT_MAX } from './limits';

/** One flood needs a buffer to gather its output, and up to three for the frames that are being written. */
const SPARE_MAX = 4;

const spare: Uint8Array[] = [];

export const largeBuffers = {
  /** It holds LARGE_OUTPUT_MAX bytes, and may have old content. */
  take(): Uint8Array {
    return spare.pop() ?? new Uint8Array(LARGE_OUTPUT_MAX);
  },

  giveBack(buffer: Uint8Array): void {
    if (spare.length < SPARE_MAX) spare.push(buffer);
  },
};
