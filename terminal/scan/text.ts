// The loop that every byte of output goes through: it finds the end of a run of plain or coloured text.
import { NO_BYTES } from '../../protocol/bytes';
import { BEL, C1_LEAD, CR, ENQ, ESC, LF, partialCharacter, SI, SO } from '../codes';
import { styleEnd } from '../sequence';

/** DCS, CSI and OSC as single bytes. Outside a character they are not UTF-8, yet a lax terminal may obey them. */
const RAW_INTRODUCERS = [0x90, 0x9b, 0x9d];

const NOTABLE = new Uint8Array(256);
for (const byte of [ENQ, BEL, LF, SO, SI, ESC, C1_LEAD, ...RAW_INTRODUCERS]) NOTABLE[byte] = 1;

/** Characters, SGR sequences, and controls that only move the cursor. One object is filled again for each run. */
export class TextRun {
  bytes = NO_BYTES;
  start = 0;
  end = 0;
  lineFeeds = 0;
  /** Line feeds that follow a carriage return. */
  newlines = 0;
  /** Where its last SGR sequence starts, or -1. */
  lastStyle = -1;
  private words: DataView = new DataView(NO_BYTES.buffer);

  /** Reads the longest run that begins at `start`. */
  read(bytes: Uint8Array, start: number): void {
    if (bytes !== this.bytes) this.words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const { words } = this;
    const { length } = bytes;
    let lineFeeds = 0;
    let newlines = 0;
    let lastStyle = -1;
    let at = start;
    while (at < length) {
      const byte = bytes[at] as number;
      if (byte === CR && at + 1 < length && bytes[at + 1] === LF) {
        lineFeeds++;
        newlines++;
        at += 2;
      } else if (NOTABLE[byte] === 0) {
        at++;
      } else if (byte === ESC) {
        const end = styleEnd(bytes, at);
        if (end < 0) break;
        lastStyle = at;
        at = end;
      } else if (byte === LF) {
        lineFeeds++;
        at++;
      } else if (isInCharacter(bytes, at)) {
        at++;
      } else {
        break;
      }
      at = skipPrintable(words, at, length);
    }
    this.bytes = bytes;
    this.start = start;
    this.end = at === length ? Math.max(start, at - partialCharacter(bytes, at)) : at;
    this.lineFeeds = lineFeeds;
    this.newlines = newlines;
    this.lastStyle = lastStyle;
  }
}

/** Skips four bytes at a time, up to the first control or non-ASCII byte, or to the last few bytes. */
function skipPrintable(words: DataView, start: number, length: number): number {
  let at = start;
  for (; at + 4 <= length; at += 4) {
    const word = words.getInt32(at, true);
    const flags = ((word - 0x20202020) | word) & 0x80808080;
    // A borrow can flag a later byte wrongly, but never the first.
    if (flags !== 0) return at + ((31 - Math.clz32(flags & -flags)) >> 3);
  }
  return at;
}

function isInCharacter(bytes: Uint8Array, at: number): boolean {
  const byte = bytes[at] as number;
  if (byte !== C1_LEAD) return byte >= 0x80 && partialCharacter(bytes, at) > 0;
  return at + 1 < bytes.length && ((bytes[at + 1] as number) & 0xe0) === 0xa0;
}
