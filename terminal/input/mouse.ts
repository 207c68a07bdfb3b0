// Mouse reports: reading them, and writing them as a program asked for them.
import { toBytes } from '../../protocol/bytes';
import { DEFAULT_CELL } from '../../protocol/fields';
import type { InputModes, TerminalReport } from '../../protocol/screen';

export interface Mouse {
  /** xterm's code: the button in the low two bits, then shift, meta, control, motion and wheel. */
  button: number;
  /** Counted from 0. */
  x: number;
  y: number;
  release: boolean;
}

const NO_BUTTON = 3;
const MODIFIERS = 4 | 8 | 16;
const MOTION = 32;
const WHEEL = 64;

/** The old encodings add this to each number, to make it printable. */
const BIAS = 32;

export const isMotion = ({ button }: Mouse) => (button & MOTION) !== 0;

export const BUTTON = { left: 0, middle: 1, none: NO_BUTTON } as const;

/** The button that is pressed, held or released. Each direction of the wheel is one too. */
export const buttonOf = ({ button }: Mouse) => button & ~(MODIFIERS | MOTION);

export function isClick(mouse: Mouse): boolean {
  return !mouse.release && !(mouse.button & (MOTION | WHEEL)) && buttonOf(mouse) !== NO_BUTTON;
}

/** -1 for the wheel turned up, 1 for down, and 0 for anything else. */
export function wheelStep({ button }: Mouse): number {
  return [-1, 1][(button & ~MODIFIERS) - WHEEL] ?? 0;
}

/** Decodes the legacy encodings, in which a release does not name its button. Coordinates start at 1. */
function oldMouse(code: number, column: number, row: number): Mouse {
  const button = code - BIAS;
  return { button, x: column - 1, y: row - 1, release: (button & ~MODIFIERS) === NO_BUTTON };
}

/** From the three bytes after `CSI M`. */
export function byteMouse([code = 0, column = 0, row = 0]: Uint8Array): Mouse {
  return oldMouse(code, column - BIAS, row - BIAS);
}

/** From `CSI parameters final` in the SGR or the urxvt encoding, if it is a mouse report. */
export function sequenceMouse(parameters: string, final: string): Mouse | undefined {
  const match = final === 'M' || final === 'm' ? /^(<?)(\d+);(-?\d+);(-?\d+)$/.exec(parameters) : null;
  if (!match) return undefined;
  const [button = 0, column = 0, row = 0] = match.slice(2).map(Number);
  return match[1] ? { button, x: column - 1, y: row - 1, release: final === 'm' } : oldMouse(button, column, row);
}

function isWanted(mouse: Mouse, mode: number): boolean {
  if (mode === 9) return isClick(mouse);
  if (!isMotion(mouse)) return mode !== 0;
  return mode === 1003 || (mode === 1002 && (mouse.button & NO_BUTTON) !== NO_BUTTON);
}

/** Returns undefined if the program did not ask for this kind of report, or its encoding cannot hold the position. */
export function encodeMouse(mouse: Mouse, modes: InputModes, cell: TerminalReport['cell']): Uint8Array | undefined {
  if (!isWanted(mouse, modes.mouse)) return undefined;
  const button = modes.mouse === 9 ? mouse.button & ~MODIFIERS : mouse.button;
  const [column, row] = [mouse.x + 1, mouse.y + 1];
  const sgr = (x: number, y: number) => toBytes(`\x1b[<${button};${x};${y}${mouse.release ? 'm' : 'M'}`);
  const code = BIAS + (mouse.release ? (button & MODIFIERS) | NO_BUTTON : button);
  const { width, height } = cell ?? DEFAULT_CELL;
  switch (modes.mouseEncoding) {
    case 1006:
      return sgr(column, row);
    case 1016:
      return sgr(Math.ceil((mouse.x + 0.5) * width), Math.ceil((mouse.y + 0.5) * height));
    case 1015:
      return toBytes(`\x1b[${code};${column};${row}M`);
    case 1005:
      return toBytes(`\x1b[M${String.fromCharCode(code, BIAS + column, BIAS + row)}`);
    default:
      if (BIAS + Math.max(column, row) > 0xff) return undefined;
      return Uint8Array.of(...toBytes('\x1b[M'), code, BIAS + column, BIAS + row);
  }
}
