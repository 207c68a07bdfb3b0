// Places and directions on the terminal.
import type { Size } from '../../protocol/fields';

/** Cells of the terminal, from 0. */
export interface Rect extends Size {
  x: number;
  y: number;
}

export type Direction = 'Up' | 'Down' | 'Left' | 'Right';
