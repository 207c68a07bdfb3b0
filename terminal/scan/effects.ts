// What a sequence means for the lazy emulator: whether it can be skipped with the text around it, and its cost.
import type { Size } from '../../protocol/fields';
import type { Sequence } from '../sequence';
import { ALTERNATE_MODES, DRAWING_MODES, MODE } from '../state/state';

/** These change only the pen, or the cursor's row, or nothing in the grid at all. */
const PLAIN = new Set(['[m', '[K', '[X', '[C', '[D', '[G', '[ q', '[t', '=', '>', '\\', '[>m', '[>u', '[<u', '[=u']);

/** Mode 2 resets the character sets. */
const GRID_MODES = [2, MODE.saveCursor, ...DRAWING_MODES, ...ALTERNATE_MODES];

const WHOLE_SCREEN = new Set(['[J', '[?J', '[ @', '[ A', "['}", "['~", '#8', 'c']);
const ROWS = new Set(['[L', '[M', '[S', '[T', 'D', 'E', 'M']);
const ONE_ROW = new Set(['[K', '[?K', '[X', '[@', '[P']);
const REPEATS = new Set(['[b', '[I', '[Z']);

/** Cells that are filled in the time of one unit of cost. */
const CELLS_PER_UNIT = 4;

function setsModes({ name }: Sequence): boolean {
  return name === '[?h' || name === '[?l';
}

export function isPlain(sequence: Sequence): boolean {
  return setsModes(sequence) ? !sequence.params().some((mode) => GRID_MODES.includes(mode)) : PLAIN.has(sequence.name);
}

/** Whether its parameters are counts or positions, which no terminal should be handed without a bound. */
export function takesCounts({ name }: Sequence): boolean {
  return /^\[([@A-MPSTXZ`a-bd-fj-kr^]| [@A]|'[}~])$/.test(name);
}

export function rowCost({ cols }: Size): number {
  return cols / CELLS_PER_UNIT;
}

/** The sequence's cost in addition to its length. */
export function costOf(sequence: Sequence, size: Size): number {
  const { name } = sequence;
  if (name === '[H') return 0;
  if (ONE_ROW.has(name)) return rowCost(size);
  if (ROWS.has(name)) return Math.min(sequence.param(0) || 1, size.rows) * rowCost(size);
  if (REPEATS.has(name)) return sequence.param(0);
  const screens = WHOLE_SCREEN.has(name) ? 1 : setsModes(sequence) && !isPlain(sequence) ? sequence.count : 0;
  return screens * size.rows * rowCost(size);
}
