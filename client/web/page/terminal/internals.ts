// The parts of xterm's private core that the page relies on. docs/dependencies.md gives the reason for each.
import type { Terminal } from '@xterm/xterm';

export interface CoreLine {
  readonly length: number;
  readonly _data: Uint32Array;
  getCodePoint(x: number): number;
  translateToString(trims: boolean, from: number, to: number): string;
}

export interface CoreBuffer {
  readonly x: number;
  readonly y: number;
  readonly ybase: number;
  readonly lines: { get(y: number): CoreLine | undefined };
  scrollTop: number;
  scrollBottom: number;
  translateBufferLineToString(y: number, trims: boolean, from?: number, to?: number): string;
}

interface Core {
  _inputHandler: {
    _curAttrData: { fg: number; bg: number };
    charAttributes(params: { params: Int32Array; length: number }): boolean;
    tab(): boolean;
    _eraseAttrData(): unknown;
  };
  _bufferService: { buffer: CoreBuffer; scroll(fill: unknown): void };
  _viewport: { _sync(): void };
}

export function coreOf(xterm: Terminal): Core {
  return (xterm as unknown as { _core: Core })._core;
}
