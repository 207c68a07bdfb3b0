// A cursor, with the state that DECSC saves along with it.
import { DEFAULT_PEN, type Pen } from '../pen';

export interface Cursor {
  /** Equal to the number of columns while a wrap is pending. */
  x: number;
  y: number;
  pen: Pen;
  origin: boolean;
  /** The names of G0 to G3, and which of them is in use. */
  charsets: string[];
  shift: number;
}

/** What follows ESC in the sequences that name G0 to G3. */
export const CHARSET_SLOTS = ['(', ')', '*', '+'];
export const ASCII = 'B';

export const HOME: Readonly<Cursor> = {
  x: 0,
  y: 0,
  pen: DEFAULT_PEN,
  origin: false,
  charsets: CHARSET_SLOTS.map(() => ASCII),
  shift: 0,
};
