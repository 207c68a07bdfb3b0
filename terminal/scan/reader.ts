// Cuts a program's output into whole pieces, the same ones however the output was split.
//
// It follows the DEC parser (vt100.net/emu/dec_ansi_parser), and hands on only what all terminals read alike:
// - a sequence that is cancelled, malformed or too long is dropped;
// - controls inside a sequence, which terminals obey at once, come out ahead of it;
// - CSI, OSC, DCS and ST in their C1 forms come out in their ESC forms, and other C1 controls are dropped.
// So each piece stands alone, and leaving one out cannot join its neighbours into something new.
import { concat, NO_BYTES } from '../../protocol/bytes';
import { ByteQueue } from '../byte-queue';
import { BEL, C1_LEAD, CAN, DEL, ESC, isDigit, LF, partialCharacter, SPACE, SUB } from '../codes';
import { SEQUENCE_MAX, STRING_MAX } from '../limits';
import { ControlString, Sequence } from '../sequence';
import { TextRun } from './text';

export interface OutputSink {
  text?(run: TextRun): void;
  /** The byte at `at` is ENQ, BEL, SO or SI. */
  control?(bytes: Uint8Array, at: number): void;
  sequence?(sequence: Sequence): void;
  string(string: ControlString): void;
}

export interface ReaderState {
  /** What is being read: text, a string, or the rest of something too long to keep. */
  inside: 'text' | 'string' | 'long string' | 'long sequence';
  /** The string so far, from its ESC on. */
  string: Uint8Array;
  /** The last few bytes, which cannot be parsed until more arrive. */
  held: Uint8Array;
}

// The character after ESC. The C1 form of each is 0x40 higher.
const [CSI, OSC, DCS, APC, PM, SOS, ST] = [0x5b, 0x5d, 0x50, 0x5f, 0x5e, 0x58, 0x5c];
const C1_SHIFT = 0x40;

/** `ESC k` opens a window's name in screen and tmux, and shells send it where TERM is one of those. */
const STRING_KINDS = [OSC, DCS, APC, PM, SOS, 0x6b];

/** Returned in place of a position when the bytes ran out. */
const INCOMPLETE = -1;

/** Chunks of a flood have these sizes. A new buffer for each would keep the collector running. */
const FLOOD_CHUNK = { least: 4096, most: 512 * 1024 };

/** Shared by every reader. */
const joined = new ByteQueue();

/** For a chunk of a flood, the result is valid only until the next such chunk. */
function join(held: Uint8Array, chunk: Uint8Array): Uint8Array {
  if (chunk.length < FLOOD_CHUNK.least || chunk.length > FLOOD_CHUNK.most) return concat([held, chunk]);
  joined.truncate(0);
  joined.push(held);
  joined.push(chunk);
  return joined.view();
}

export class OutputReader {
  private inside: ReaderState['inside'] = 'text';
  private string = new ByteQueue();
  private stringKind = 0;
  private held = NO_BYTES;
  private readonly run = new TextRun();
  private readonly sequence = new Sequence();

  constructor(private readonly sink: OutputSink) {}

  /** Whether the output so far stops inside a sequence, a string or a character. */
  get unfinished(): boolean {
    return this.inside !== 'text' || this.held.length > 0;
  }

  read(chunk: Uint8Array): void {
    const bytes = this.held.length > 0 ? join(this.held, chunk) : chunk;
    this.held = NO_BYTES;
    for (let at = 0; at < bytes.length; ) {
      const next = this.readPiece(bytes, at);
      if (next === INCOMPLETE) {
        this.held = new Uint8Array(bytes.subarray(at));
        return;
      }
      at = next;
    }
  }

  save(): ReaderState {
    return { inside: this.inside, string: this.string.view().slice(), held: this.held };
  }

  restore({ inside, string, held }: ReaderState): void {
    this.inside = inside;
    this.string.push(string);
    this.stringKind = string[1] ?? 0;
    this.held = held;
  }

  private readPiece(bytes: Uint8Array, at: number): number {
    if (this.inside === 'long sequence') return this.skipSequence(bytes, at);
    if (this.inside !== 'text') return this.continueString(bytes, at);
    this.run.read(bytes, at);
    if (this.run.end > at) {
      this.sink.text?.(this.run);
      return this.run.end;
    }
    const byte = bytes[at] as number;
    if (byte === ESC) return this.readSequence(bytes, at, false);
    if (byte < SPACE) this.sink.control?.(bytes, at);
    else if (partialCharacter(bytes, bytes.length) === bytes.length - at) return INCOMPLETE;
    else if (byte === C1_LEAD) return this.readC1(bytes, at);
    return at + 1;
  }

  /** Text that was encoded twice is full of C1 controls, so one opens a string only if a command follows it. */
  private readC1(bytes: Uint8Array, at: number): number {
    const kind = (bytes[at + 1] as number) - C1_SHIFT;
    if (kind < 0x40 || kind > 0x5f) return at + 1;
    if (kind === CSI) return this.readSequence(bytes, at, true);
    if (kind !== OSC && kind !== DCS) return at + 2;
    const next = bytes[at + 2];
    if (next === undefined) return INCOMPLETE;
    if (isDigit(next) || (kind === DCS && (next === 0x24 || next === 0x2b))) this.openString(kind);
    return at + 2;
  }

  private readSequence(bytes: Uint8Array, start: number, c1: boolean): number {
    let tidy = !c1;
    let bare = !c1;
    let lowestFinal = c1 ? 0x40 : 0x30;
    for (let at = start + (c1 ? 2 : 1); at < bytes.length; at++) {
      const byte = bytes[at] as number;
      const tooLong = at - start >= SEQUENCE_MAX;
      if (tooLong || byte === ESC || byte === CAN || byte === SUB || byte > DEL) {
        this.readControls(bytes.subarray(start + 1, at));
        if (tooLong) this.inside = 'long sequence';
        return at;
      }
      if (byte < SPACE || byte === DEL) {
        tidy = false;
      } else if (bare && byte === CSI) {
        bare = false;
        lowestFinal = 0x40;
      } else if (bare && STRING_KINDS.includes(byte)) {
        if (tidy) return this.readString(bytes, start);
        this.readControls(bytes.subarray(start + 1, at));
        this.openString(byte);
        return at + 1;
      } else if (byte >= lowestFinal) {
        if (tidy) this.emitSequence(bytes, start, at + 1);
        else this.emitTidied(bytes.subarray(start + (c1 ? 2 : 1), at + 1), c1);
        return at + 1;
      } else {
        bare = false;
      }
    }
    return INCOMPLETE;
  }

  private emitSequence(bytes: Uint8Array, start: number, end: number): void {
    if (this.sequence.parse(bytes, start, end)) this.sink.sequence?.(this.sequence);
  }

  private emitTidied(body: Uint8Array, c1: boolean): void {
    this.readControls(body);
    const whole = Uint8Array.of(ESC, ...(c1 ? [CSI] : []), ...body.filter((byte) => byte >= SPACE && byte < DEL));
    this.emitSequence(whole, 0, whole.length);
  }

  private readControls(body: Uint8Array): void {
    const controls = body.filter((byte) => byte < SPACE);
    for (let at = 0; at < controls.length; ) at = this.readPiece(controls, at);
  }

  private skipSequence(bytes: Uint8Array, start: number): number {
    for (let at = start; at < bytes.length; at++) {
      const byte = bytes[at] as number;
      if (byte >= SPACE && byte < 0x40) continue;
      this.inside = 'text';
      return byte >= 0x40 && byte < DEL ? at + 1 : at;
    }
    return bytes.length;
  }

  /** A string that is whole and well formed in these bytes is handed on without a copy. */
  private readString(bytes: Uint8Array, start: number): number {
    const kind = bytes[start + 1] as number;
    const stop = stringStop(bytes, start + 2, kind);
    const end = bytes[stop] === BEL ? stop + 1 : bytes[stop] === ESC && bytes[stop + 1] === ST ? stop + 2 : INCOMPLETE;
    if (end === INCOMPLETE || stop - start > STRING_MAX) {
      this.openString(kind);
      return start + 2;
    }
    this.sink.string(new ControlString(bytes, start, end));
    return end;
  }

  private openString(kind: number): void {
    this.inside = 'string';
    this.stringKind = kind;
    this.string.push(Uint8Array.of(ESC, kind));
  }

  private continueString(bytes: Uint8Array, start: number): number {
    const stop = stringStop(bytes, start, this.stringKind);
    if (stop === start) return this.endString(bytes, start);
    if (this.inside === 'long string') {
      // A string this long will never be terminated, so take a line feed as its end.
      const lineFeed = bytes.subarray(0, stop).indexOf(LF, start);
      return lineFeed < 0 ? stop : this.closeString(lineFeed);
    }
    const room = STRING_MAX - this.string.length;
    if (stop - start <= room) {
      this.string.push(bytes.subarray(start, stop));
      return stop;
    }
    this.string = new ByteQueue();
    this.openString(this.stringKind);
    this.inside = 'long string';
    return start + room;
  }

  private endString(bytes: Uint8Array, at: number): number {
    const byte = bytes[at];
    if (byte === BEL) return this.closeString(at + 1, Uint8Array.of(BEL));
    if (byte === CAN || byte === SUB) return this.closeString(at);
    if (at + 1 === bytes.length) return INCOMPLETE;
    if (bytes[at + 1] === (byte === ESC ? ST : ST + C1_SHIFT)) return this.closeString(at + 2, Uint8Array.of(ESC, ST));
    // Most terminals act on an OSC that the next sequence cuts short.
    return this.closeString(at, this.stringKind === OSC ? Uint8Array.of(ESC, ST) : undefined);
  }

  /** Without a terminator, the string is dropped. Returns `next`. */
  private closeString(next: number, terminator?: Uint8Array): number {
    const { string } = this;
    const whole = terminator && this.inside === 'string';
    this.inside = 'text';
    this.string = new ByteQueue();
    if (whole) {
      string.push(terminator);
      this.sink.string(new ControlString(string.view(), 0, string.length));
    }
    return next;
  }
}

/** The first position at which a string of this kind may end, else the end of the bytes. */
function stringStop(bytes: Uint8Array, start: number, kind: number): number {
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte < SPACE) {
      if (byte === ESC || byte === CAN || byte === SUB || (byte === BEL && kind === OSC)) return at;
    } else if (byte === C1_LEAD && ((bytes[at + 1] ?? 0x80) & 0xe0) === 0x80) {
      return at;
    }
  }
  return bytes.length;
}
