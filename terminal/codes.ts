// The bytes and introducers that terminal output is made of.
import { toBytes } from '../protocol/bytes';

export const ENQ = 0x05;
export const BEL = 0x07;
export const TAB = 0x09;
export const LF = 0x0a;
export const CR = 0x0d;
export const SO = 0x0e;
export const SI = 0x0f;
export const CAN = 0x18;
export const SUB = 0x1a;
export const ESC = 0x1b;
export const SPACE = 0x20;
export const DEL = 0x7f;

/** In UTF-8, each C1 control is this byte and then its own code. */
export const C1_LEAD = 0xc2;

export const CSI = '\x1b[';
export const OSC = '\x1b]';
export const DCS = '\x1bP';
export const APC = '\x1b_';
export const ST = '\x1b\\';

/** The OSC that opens and closes a link. */
export const LINK = 8;

export const RESET_PEN = `${CSI}m`;
export const ERASE_SCROLLBACK = toBytes(`${CSI}3J`);
export const FOCUS_IN = `${CSI}I`;
export const FOCUS_OUT = `${CSI}O`;
export const CLOSE_LINK = `${OSC}${LINK};;${ST}`;
export const SAVE_CURSOR = '\x1b7';
export const RESTORE_CURSOR = '\x1b8';

/** The distance between tab stops that no program has moved. */
export const TAB_WIDTH = 8;

/** Counted from 0. */
export function moveTo(x: number, y: number): string {
  return `${CSI}${y + 1};${x + 1}H`;
}

export function privateMode(mode: number, on: boolean): string {
  return `${CSI}?${mode}${on ? 'h' : 'l'}`;
}

/** Whether the text of an OSC 8, which is parameters and then a URI, opens a link rather than closing one. */
export function opensLink(text: string): boolean {
  return /;./.test(text);
}

export function isDigit(byte: number): boolean {
  return byte >= 0x30 && byte <= 0x39;
}

export function isContinuation(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}

/** How many bytes just before `end` belong to a UTF-8 character that is not complete there. */
export function partialCharacter(bytes: Uint8Array, end: number): number {
  for (let count = 1; count <= 3 && count <= end; count++) {
    const byte = bytes[end - count] as number;
    if (isContinuation(byte)) continue;
    const length = byte < 0xc2 || byte > 0xf4 ? 1 : byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4;
    return length > count ? count : 0;
  }
  return 0;
}

/** Scrolls the screen into the scrollback until the cursor is no lower than `row`. The cursor stays on its text. */
export function raiseCursor(row: number, rows: number): string {
  const below = rows - 1 - row;
  return below > 0 ? `${'\x1bD'.repeat(below)}${CSI}${below}A` : '';
}
