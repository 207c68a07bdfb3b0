// Keeps dim text readable. xterm draws it at half opacity, and exempts it from most of its minimum contrast.
// So it is drawn in the theme's grey instead, or as it is where it has a colour of its own.
import type { Terminal } from '@xterm/xterm';
import { COLOUR } from '../../../../terminal/pen';

/** In the `bg` of xterm's pen. */
const DIM = 1 << 27;

/** Colour 8 of the basic palette, with a bit that xterm ignores, by which it is told from a program's own choice. */
const DIMMED = (1 << 24) | (1 << 8) | 8;

interface InputHandler {
  _curAttrData: { fg: number; bg: number };
  charAttributes(params: unknown): boolean;
}

export function greyInsteadOfDim(xterm: Terminal): void {
  const input = (xterm as unknown as { _core: { _inputHandler: InputHandler } })._core._inputHandler;
  const applySgr = input.charAttributes.bind(input);
  input.charAttributes = (params) => {
    const pen = input._curAttrData;
    if ((pen.fg & COLOUR) === DIMMED) Object.assign(pen, { fg: pen.fg & ~COLOUR, bg: pen.bg | DIM });
    const handled = applySgr(params);
    if (pen.bg & DIM) Object.assign(pen, { fg: pen.fg & COLOUR ? pen.fg : pen.fg | DIMMED, bg: pen.bg & ~DIM });
    return handled;
  };
}
