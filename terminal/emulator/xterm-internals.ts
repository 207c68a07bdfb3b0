// The insides of xterm.js 6 that mux relies on. Only grid.ts and xterm-mends.ts may import these.
import type { SgrParams } from '../pen';
import type { Extras, Row } from './row';

export interface Line {
  _data: Uint32Array;
  _combined: Row['combined'];
  _extendedAttrs: Row['extras'];
  isWrapped: boolean;
  getWidth(x: number): number;
  getString(x: number): string;
  addCodepointToCell(x: number, codePoint: number, width: number): void;
}

interface Attributes {
  fg: number;
  bg: number;
  /** xterm.js only stores this in cells, and does its own bookkeeping of links if `urlId` is set. */
  extended: Extras & { urlId: 0 };
}

export interface ScreenBuffer {
  lines: { length: number; get(index: number): Line };
  x: number;
  y: number;
  ybase: number;
  scrollTop: number;
  scrollBottom: number;
  tabs: Record<number, boolean | undefined>;
  getBlankLine(attributes: Attributes, wrapped: boolean): Line;
}

export type Params = SgrParams & { params: Int32Array };
type Handlers<Name extends string> = Record<Name, (params: Params) => boolean>;

export interface InputHandler
  extends Handlers<'charAttributes' | 'selectProtected' | 'cursorCharAbsolute' | 'charPosAbsolute' | 'softReset'>,
    Handlers<'insertLines' | 'deleteLines' | 'scrollUp' | 'scrollDown' | 'repeatPrecedingCharacter'> {
  _curAttrData: Attributes;
  _parser: { precedingJoinState: number; currentState: number };
  _eraseAttrData(): Attributes;
  _restrictCursor(): void;
  _moveCursor(x: number, y: number): void;
  parse(bytes: Uint8Array): void;
  print(codePoints: Uint32Array, start: number, end: number): void;
  eraseInDisplay(params: Params, respectProtection: boolean): boolean;
  selectCharset(slotAndName: string): boolean;
  saveCursor(params?: Params): boolean;
  restoreCursor(): boolean;
  screenAlignmentPattern(): boolean;
  fullReset(): boolean;
}

export interface Core {
  _inputHandler: InputHandler;
  _charsetService: { glevel: number; _charsets: unknown[]; setgLevel(level: number): void };
  coreService: { decPrivateModes: { origin: boolean } };
  _bufferService: {
    buffers: Record<'normal' | 'alt' | 'active', ScreenBuffer> &
      Record<'activateNormalBuffer' | 'activateAltBuffer', (fill?: Attributes) => void>;
    scroll(fill: Attributes, wrapped?: boolean): void;
  };
}

export type HandlerName = Exclude<keyof InputHandler, `_${string}` | 'parse' | 'print'>;
export type Arguments<Name extends HandlerName> = Parameters<InputHandler[Name]>;
export type Handler<Name extends HandlerName> = (...args: Arguments<Name>) => boolean;
