// Values as msgpack (https://msgpack.org), and back: nil, booleans, numbers, strings, bytes, arrays and maps with string keys.
// It leaves out extension types, 32-bit floats and 64-bit integers, which mux never writes. Loading and warming up a
// library took a tenth of each `muxa` command. The test checks this file against one.
import { toText } from '../bytes';
import { messageOf } from '../failure';
import { malformed } from './frame';

const NIL = 0xc0;
const FALSE = 0xc2;
const TRUE = 0xc3;
const FLOAT_64 = 0xcb;

/** These have their length or value in the low bits. */
const SHORT_MAP = 0x80;
const SHORT_ARRAY = 0x90;
const SHORT_STRING = 0xa0;
const SHORT_NEGATIVE = 0xe0;

/** Each of these is followed by one byte, the next type by two bytes, and the type after that by four. */
const BYTES_8 = 0xc4;
const UNSIGNED_8 = 0xcc;
const SIGNED_8 = 0xd0;
const STRING_8 = 0xd9;

/** Each of these is followed by two bytes, and the next type by four. */
const ARRAY_16 = 0xdc;
const MAP_16 = 0xde;

/** A code unit of a string takes at most this many bytes of UTF-8. */
const UNIT_BYTES_MAX = 3;

const encoder = new TextEncoder();

/** 0, 1 or 2, for a number that needs one, two or four bytes. */
function widthOf(number: number): number {
  return number < 0x100 ? 0 : number < 0x10000 ? 1 : 2;
}

class MsgpackWriter {
  bytes = new Uint8Array(256);
  at = 0;

  value(value: unknown): void {
    if (typeof value === 'string') this.string(value);
    else if (typeof value === 'number') this.number(value);
    else if (typeof value === 'boolean') this.byte(value ? TRUE : FALSE);
    else if (value === undefined || value === null) this.byte(NIL);
    else if (Array.isArray(value)) {
      this.count(SHORT_ARRAY, ARRAY_16, value.length);
      for (const item of value) this.value(item);
    } else if (value instanceof Uint8Array) {
      this.header(BYTES_8, value.length);
      this.reserve(value.length);
      this.bytes.set(value, this.at);
      this.at += value.length;
    } else {
      const entries = Object.entries(value).filter((entry) => entry[1] !== undefined);
      this.count(SHORT_MAP, MAP_16, entries.length);
      for (const entry of entries) {
        this.string(entry[0]);
        this.value(entry[1]);
      }
    }
  }

  private reserve(length: number): void {
    if (this.at + length <= this.bytes.length) return;
    const grown = new Uint8Array(Math.max(this.at + length, 2 * this.bytes.length));
    grown.set(this.bytes.subarray(0, this.at));
    this.bytes = grown;
  }

  private byte(byte: number): void {
    this.reserve(1);
    this.bytes[this.at++] = byte;
  }

  private header(narrowest: number, number: number, width = widthOf(number)): void {
    this.byte(narrowest + width);
    for (let shift = (8 << width) - 8; shift >= 0; shift -= 8) this.byte(number >>> shift);
  }

  private count(short: number, type16: number, count: number): void {
    if (count < 16) this.byte(short + count);
    else this.header(type16 - 1, count, Math.max(widthOf(count), 1));
  }

  private number(number: number): void {
    if (number !== number >>> 0) {
      this.byte(FLOAT_64);
      this.reserve(8);
      new DataView(this.bytes.buffer).setFloat64(this.at, number);
      this.at += 8;
    } else if (number < SHORT_MAP) this.byte(number);
    else this.header(UNSIGNED_8, number);
  }

  /** The header is as wide as the longest encoding would need, and is written once the length is known. */
  private string(text: string): void {
    if (text.length < 32 && this.shortAscii(text)) return;
    const most = text.length * UNIT_BYTES_MAX;
    const width = widthOf(most);
    const headerSize = 1 + (1 << width);
    this.reserve(headerSize + most);
    const { written } = encoder.encodeInto(text, this.bytes.subarray(this.at + headerSize));
    this.header(STRING_8, written, width);
    this.at += written;
  }

  /** Most strings are keys, for which a call of the encoder costs more than the copy. */
  private shortAscii(text: string): boolean {
    this.reserve(1 + text.length);
    for (let index = 0; index < text.length; index++) {
      const unit = text.charCodeAt(index);
      if (unit > 0x7f) return false;
      this.bytes[this.at + 1 + index] = unit;
    }
    this.bytes[this.at] = SHORT_STRING + text.length;
    this.at += 1 + text.length;
    return true;
  }
}

/** It allocates only for what it has read, so a length that the input does not hold costs no memory. */
class MsgpackReader {
  at = 0;
  private readonly view: DataView;

  constructor(private readonly bytes: Uint8Array) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  value(): unknown {
    const type = this.unsigned(0);
    if (type < SHORT_MAP) return type;
    if (type < SHORT_ARRAY) return this.map(type - SHORT_MAP);
    if (type < SHORT_STRING) return this.array(type - SHORT_ARRAY);
    if (type < NIL) return toText(this.take(type - SHORT_STRING));
    if (type >= SHORT_NEGATIVE) return type - 0x100;
    if (type >= MAP_16) return this.map(this.unsigned(type - MAP_16 + 1));
    if (type >= ARRAY_16) return this.array(this.unsigned(type - ARRAY_16 + 1));
    if (type >= STRING_8) return toText(this.take(this.unsigned(type - STRING_8)));
    if (type >= SIGNED_8 && type <= SIGNED_8 + 2) return this.signed(type - SIGNED_8);
    if (type >= UNSIGNED_8 && type <= UNSIGNED_8 + 2) return this.unsigned(type - UNSIGNED_8);
    if (type === FLOAT_64) return this.view.getFloat64(this.skip(8));
    // A Buffer's own `slice` would not copy.
    if (type >= BYTES_8 && type <= BYTES_8 + 2)
      return Uint8Array.prototype.slice.call(this.take(this.unsigned(type - BYTES_8)));
    if (type === TRUE || type === FALSE) return type === TRUE;
    if (type === NIL) return null;
    throw new Error(`it has the type ${type}`);
  }

  /** Returns where the skipped bytes begin. */
  private skip(length: number): number {
    this.at += length;
    if (this.at > this.bytes.length) throw new Error('it is cut short');
    return this.at - length;
  }

  private take(length: number): Uint8Array {
    return this.bytes.subarray(this.skip(length), this.at);
  }

  private unsigned(width: number): number {
    const at = this.skip(1 << width);
    return width === 0 ? this.view.getUint8(at) : width === 1 ? this.view.getUint16(at) : this.view.getUint32(at);
  }

  private signed(width: number): number {
    const spareBits = 32 - (8 << width);
    return (this.unsigned(width) << spareBits) >> spareBits;
  }

  private array(length: number): unknown[] {
    const items = [];
    while (items.length < length) items.push(this.value());
    return items;
  }

  private map(size: number): Record<string, unknown> {
    const map: Record<string, unknown> = {};
    for (let index = 0; index < size; index++) {
      const key = this.value();
      const value = this.value();
      if (typeof key !== 'string') throw new Error('a key is not a string');
      if (key !== '__proto__') map[key] = value;
    }
    return map;
  }
}

/** A property that is undefined is left out. */
export function pack(value: unknown): Uint8Array {
  const writer = new MsgpackWriter();
  writer.value(value);
  return writer.bytes.subarray(0, writer.at);
}

/** Bytes in the result are copies. Nesting is limited by the stack. */
export function unpack(bytes: Uint8Array, what: string): unknown {
  try {
    const reader = new MsgpackReader(bytes);
    const value = reader.value();
    if (reader.at < bytes.length) throw new Error('bytes follow its end');
    return value;
  } catch (error) {
    throw malformed(`${what} that is not msgpack (${messageOf(error).slice(0, 60)})`);
  }
}
