// The net effect on the pen of text that was pruned without being emulated.
import { ESC } from '../codes';
import { applySgr, type Pen, parseSgr } from '../pen';
import { styleEnd } from '../sequence';

/**
 * The same sequences are applied to a pen of all zeros and to one of all ones. The bits on which the two then agree
 * were assigned by the sequences.
 */
export class PenChange {
  private readonly zeros: Pen = { fg: 0, bg: 0, underline: 0 };
  private readonly ones: Pen = { fg: -1, bg: -1, underline: -1 };

  /** Applies the SGR sequences in `bytes`, starting at the last reset, since earlier ones cannot matter. */
  add(bytes: Uint8Array): void {
    for (let at = lastReset(bytes); at >= 0; at = bytes.indexOf(ESC, at + 1)) {
      const end = styleEnd(bytes, at);
      if (end < 0) continue;
      const sgr = parseSgr(bytes, at, end);
      applySgr(this.zeros, sgr);
      applySgr(this.ones, sgr);
    }
  }

  applyTo(pen: Pen): Pen {
    const changed = (field: keyof Pen) => (pen[field] & this.ones[field]) | this.zeros[field];
    return { fg: changed('fg'), bg: changed('bg'), underline: changed('underline') };
  }
}

/** The position of the last SGR that begins with a reset, or else of the first sequence, or -1. */
function lastReset(bytes: Uint8Array): number {
  let first = -1;
  for (let at = bytes.lastIndexOf(ESC); at >= 0; at = at > 0 ? bytes.lastIndexOf(ESC, at - 1) : -1) {
    first = at;
    const next = bytes[at + 2] === 0x30 ? bytes[at + 3] : bytes[at + 2];
    if ((next === 0x6d || next === 0x3b) && styleEnd(bytes, at) > 0) break;
  }
  return first;
}
