// Keeps readable the two kinds of text that xterm's minimum contrast leaves out.
import type { Terminal } from '@xterm/xterm';
import { COLOUR } from '../../../../terminal/pen';
import { readable } from '../contrast';

/** In the `bg` of xterm's pen. */
const DIM = 1 << 27;

/** Colour 8 of the basic palette, with a bit that xterm ignores, by which it is told from a program's own choice. */
const DIMMED = (1 << 24) | (1 << 8) | 8;

interface InputHandler {
  _curAttrData: { fg: number; bg: number };
  charAttributes(params: unknown): boolean;
}

/** xterm draws it at half opacity. So it is drawn in the theme's grey instead, or as it is where it has a colour. */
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

/** Without WebGL, xterm checks inverse text against the wrong colour where the background was the default. */
export function correctInverseText(xterm: Terminal): void {
  xterm.onRender(() => {
    const spans = [...(xterm.element?.querySelectorAll<HTMLElement>('.xterm-rows .xterm-fg-257') ?? [])];
    const backgrounds = spans.map((span) => getComputedStyle(span).backgroundColor);
    for (const [index, { style }] of spans.entries()) {
      style.color = readable(xterm.options.theme?.background ?? '', backgrounds[index] ?? '');
    }
  });
}
