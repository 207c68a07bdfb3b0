// What text that was never emulated would have done to the pen.
import { ESC, isDigit } from '../codes';
import { PARAMS_MAX } from '../scan/sequence';
import { styleEnd } from '../scan/text';
import { applySgr, type Pen, type SgrParams } from './pen';

/** Two opposite pens take the same sequences. The bits on which they come to agree are the ones that were set. */
export class PenChange {
  private readonly zeros: Pen = { fg: 0, bg: 0, underline: 0 };
  private readonly ones: Pen = { fg: -1, bg: -1, underline: -1 };

  /** Takes in the SGR sequences in `bytes`. Only those from the last reset on can matter. */
  add(bytes: Uint8Array): void {
    for (let at = lastReset(bytes); at >= 0; at = bytes.indexOf(ESC, at + 1)) {
      const end = styleEnd(bytes, at);
      if (end < 0) continue;
      const sgr = parseSgr(bytes, at + 2, end);
      applySgr(this.zeros, sgr);
      applySgr(this.ones, sgr);
    }
  }

  applyTo(pen: Pen): Pen {
    const changed = (field: keyof Pen) => (pen[field] & this.ones[field]) | this.zeros[field];
    return { fg: changed('fg'), bg: changed('bg'), underline: changed('underline') };
  }
}

/** Where the last SGR that begins with a reset starts. Failing that the first sequence, or -1. */
function lastReset(bytes: Uint8Array): number {
  let first = -1;
  for (let at = bytes.lastIndexOf(ESC); at >= 0; at = at > 0 ? bytes.lastIndexOf(ESC, at - 1) : -1) {
    first = at;
    const next = bytes[at + 2] === 0x30 ? bytes[at + 3] : bytes[at + 2];
    if ((next === 0x6d || next === 0x3b) && styleEnd(bytes, at) > 0) break;
  }
  return first;
}

/** Reads parameters as xterm.js does, which keeps `PARAMS_MAX` of them and as many after colons. */
function parseSgr(bytes: Uint8Array, start: number, end: number): SgrParams {
  const params: number[] = [];
  const subParams: number[][] = [];
  let subCount = 0;
  let value = -1;
  let afterColon = false;
  for (let at = start; at < end && (afterColon || params.length < PARAMS_MAX); at++) {
    const byte = bytes[at] as number;
    if (isDigit(byte)) {
      value = Math.min(Math.max(value, 0) * 10 + byte - 0x30, 2 ** 31 - 1);
      continue;
    }
    if (!afterColon) params.push(Math.max(value, 0));
    else if (subCount++ < PARAMS_MAX) subParams[params.length - 1] = [...(subParams[params.length - 1] ?? []), value];
    afterColon = byte === 0x3a;
    value = -1;
  }
  return { length: params.length, params, getSubParams: (index) => subParams[index] ?? null };
}
