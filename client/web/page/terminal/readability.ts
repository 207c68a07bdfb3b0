// Fixes the contrast of the text that xterm's `minimumContrastRatio` misses.
import type { Terminal } from '@xterm/xterm';
import { COLOUR } from '../../../../terminal/pen';
import { readable } from '../contrast';
import { find, make } from '../dom';
import { coreOf } from './internals';

/** The dim flag, in the `bg` field of xterm's pen. */
const DIM = 1 << 27;

/** Palette colour 8, plus a bit that xterm ignores. The bit distinguishes it from a colour 8 that the program chose. */
const DIMMED = (1 << 24) | (1 << 8) | 8;

/** xterm leaves the colour of box-drawing, block and Powerline characters alone, since they often match a background. */
const SHAPES_THEN_TEXT = /^([\u2500-\u259f\ue0a4-\ue0d6][\u2500-\u259f\ue0a4-\ue0d6\s]*)(.*)/s;

/** The class of inverse text whose background was the default. */
const INVERSE = 'xterm-fg-257';

const TRANSPARENT = 'rgba(0, 0, 0, 0)';

/** xterm draws dim text at half opacity. This draws it in the theme's grey instead, or undimmed if it has a colour. */
export function greyInsteadOfDim(xterm: Terminal): void {
  const input = coreOf(xterm)._inputHandler;
  const applySgr = input.charAttributes.bind(input);
  input.charAttributes = (params) => {
    const pen = input._curAttrData;
    if ((pen.fg & COLOUR) === DIMMED) Object.assign(pen, { fg: pen.fg & ~COLOUR, bg: pen.bg | DIM });
    const handled = applySgr(params);
    if (pen.bg & DIM) Object.assign(pen, { fg: pen.fg & COLOUR ? pen.fg : pen.fg | DIMMED, bg: pen.bg & ~DIM });
    return handled;
  };
}

/** The part of a span that xterm has not checked. Text after a shape is given a span of its own. */
function uncheckedPart(span: HTMLElement): HTMLElement | undefined {
  if (span.classList.contains(INVERSE)) return span;
  const [, shapes = '', text] = SHAPES_THEN_TEXT.exec(span.textContent ?? '') ?? [];
  if (!text) return undefined;
  const part = make('span', { textContent: text });
  span.replaceChildren(shapes, part);
  return part;
}

/**
 * Without WebGL, xterm checks only the first character of each run of one colour, and checks inverse text against the
 * wrong colour. The rows are watched, since `onRender` does not report those that a selection or a link draws again.
 */
export function correctDomText(parent: HTMLElement): void {
  const correct = (changes: MutationRecord[]) => {
    const rows = new Set(changes.map(({ target }) => target as HTMLElement));
    const spans = [...rows].flatMap((row) => (row.matches('.xterm-rows > div') ? [...row.children] : []));
    const parts = (spans as HTMLElement[]).flatMap((span) => {
      const part = uncheckedPart(span);
      return part ? { span, part } : [];
    });
    if (parts.length === 0) return;
    const screen = find('.xterm-scrollable-element', parent).style.backgroundColor;
    // All colours are read before any is set, so that the browser computes styles once.
    const colours = parts.map(({ span }) => {
      const { color, backgroundColor } = getComputedStyle(span);
      return readable(color, backgroundColor === TRANSPARENT ? screen : backgroundColor);
    });
    for (const [index, { part }] of parts.entries()) part.style.color = colours[index] ?? '';
  };
  new MutationObserver(correct).observe(find('.xterm-screen', parent), { childList: true, subtree: true });
}
