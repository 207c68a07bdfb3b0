// Parses a complete ESC or CSI sequence, or a complete control string.
import { NO_BYTES, toText } from '../protocol/bytes';
import { BEL, ST } from './codes';
import { SEQUENCE_MAX, SHORT_STRING_MAX } from './limits';

/** Terminals ignore parameters past this many. */
export const PARAMS_MAX = 32;
export const PARAM_MAX = 2 ** 31 - 1;

/** The parser reuses one object for every sequence, so callers must not keep it. */
export class Sequence {
  bytes = NO_BYTES;
  start = 0;
  end = 0;
  /** All but the ESC and the parameters: "[?h" for DECSET, "[ q" for DECSCUSR, "(0" for line drawing. */
  name = '';
  count = 0;
  private readonly values = new Int32Array(PARAMS_MAX);

  /** A parameter that was left out reads as 0. */
  param(index: number): number {
    return index < this.count ? (this.values[index] as number) : 0;
  }

  params(): number[] {
    return Array.from(this.values.subarray(0, this.count));
  }

  /** Returns whether the parts are in the order that ECMA-48 gives. */
  parse(bytes: Uint8Array, start: number, end: number): boolean {
    this.bytes = bytes;
    this.start = start;
    this.end = end;
    this.count = 0;
    let at = start + 1;
    let name = '';
    if (bytes[at] === 0x5b) {
      const first = bytes[++at] as number;
      const prefixed = first >= 0x3c && first <= 0x3f;
      at = this.parseParams(prefixed ? at + 1 : at);
      if (!prefixed && at === end - 1) {
        this.name = PLAIN_NAMES[bytes[at] as number] as string;
        return true;
      }
      name = prefixed ? `[${String.fromCharCode(first)}` : '[';
    }
    for (; at < end; at++) {
      const byte = bytes[at] as number;
      if (byte >= 0x30 && at < end - 1) return false;
      name += String.fromCharCode(byte);
    }
    this.name = name;
    return true;
  }

  private parseParams(start: number): number {
    let value = 0;
    let inSubParams = false;
    for (let at = start; ; at++) {
      const byte = this.bytes[at] as number;
      if (byte === 0x3a) {
        inSubParams = true;
      } else if (byte >= 0x30 && byte <= 0x39) {
        if (!inSubParams) value = Math.min(value * 10 + byte - 0x30, PARAM_MAX);
      } else {
        if (this.count < PARAMS_MAX) this.values[this.count++] = value;
        if (byte !== 0x3b) return at;
        value = 0;
        inSubParams = false;
      }
    }
  }
}

/** Made ahead, so that the sequences that redraw a screen allocate nothing. */
const PLAIN_NAMES = Array.from({ length: 0x80 }, (_, final) => `[${String.fromCharCode(final)}`);

/** The end of the SGR sequence whose ESC is at `start`, or -1 if no whole one is there. */
export function styleEnd(bytes: Uint8Array, start: number): number {
  const limit = Math.min(bytes.length, start + SEQUENCE_MAX);
  if (start + 1 >= limit || bytes[start + 1] !== 0x5b) return -1;
  for (let at = start + 2; at < limit; at++) {
    const byte = bytes[at] as number;
    if (byte < 0x30 || byte > 0x3b) return byte === 0x6d ? at + 1 : -1;
  }
  return -1;
}

/** An OSC, DCS, APC, PM, SOS or window name, with a 7-bit introducer and terminator. */
export class ControlString {
  /** The character after the ESC: "]" for OSC, "P" for DCS, "_" for APC. */
  readonly kind: string;
  readonly terminator: string;
  /** The string is too long for `head` to hold all of it. */
  readonly long: boolean;
  /** The start of the text, without the controls that terminals skip in it. */
  readonly head: string;

  constructor(
    readonly bytes: Uint8Array,
    readonly start: number,
    readonly end: number,
  ) {
    this.kind = String.fromCharCode(bytes[start + 1] as number);
    this.terminator = bytes[end - 1] === BEL ? '\x07' : ST;
    this.long = end - start > SHORT_STRING_MAX;
    this.head = this.text(SHORT_STRING_MAX);
  }

  text(limit = Infinity): string {
    const from = this.start + 2;
    const to = Math.min(this.end - this.terminator.length, from + limit);
    return toText(this.bytes.subarray(from, to)).replace(/[\x00-\x1f\x7f]/g, '');
  }

  /** An OSC's number and data. Undefined if terminals might disagree on the number. */
  command(): { code: number; data: string } | undefined {
    const match = this.kind === ']' ? /^(\d+)(;|$)/.exec(this.head) : null;
    if (!match || (this.long && !match[2])) return undefined;
    const code = Number(match[1]);
    return code <= 0xffff ? { code, data: this.head.slice(match[0].length) } : undefined;
  }
}
