// The kinds of field that messages are made of.
import * as v from 'valibot';
import { NESTING_MAX, SIZE_MAX } from './limits';

export const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
export const extent = v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(SIZE_MAX));
export const shortText = v.pipe(v.string(), v.maxLength(1024));
export const bytes = v.custom<Uint8Array>((input) => input instanceof Uint8Array);
/** An AES-256 key for saved output, in base64url. */
export const OutputKey = v.pipe(v.string(), v.regex(/^[\w-]{43}$/));
export const flag = v.optional(v.boolean(), false);

/** Valibot's own `record` drops keys such as "constructor", which are fair names for a tag or a variable. */
export const dictionary = v.custom<Record<string, string>>(
  (input) =>
    typeof input === 'object' &&
    input !== null &&
    !Array.isArray(input) &&
    Object.values(input).every((value) => typeof value === 'string'),
);

/** One of a few strings. A value that a later version added reads as `otherwise`. */
export function choice<const Words extends readonly string[]>(words: Words, otherwise: Words[number]) {
  return v.fallback(v.picklist(words), otherwise);
}

export const Size = v.object({ cols: extent, rows: extent });
export type Size = v.InferOutput<typeof Size>;

/** For a session that nobody has attached to, and a terminal that reports 0 by 0, as a serial line does. */
export const DEFAULT_SIZE: Size = { cols: 80, rows: 24 };
/** In pixels, for a terminal that does not say how large its cells are. */
export const DEFAULT_CELL = { width: 8, height: 16 };

/** A cell of the screen, counted from 0. */
export const Point = v.object({ x: count, y: count });
export type Point = v.InferOutput<typeof Point>;

/** A rectangle of terminal cells. */
export type Rect = Point & Size;

export function sameSize(a: Size, b: Size): boolean {
  return a.cols === b.cols && a.rows === b.rows;
}

/** The fields with which a client says where it runs, so that no session is shown inside itself. */
export const placeFields = () => ({
  /** The ids of the sessions that this client runs inside. */
  inside: v.optional(v.pipe(v.array(shortText), v.maxLength(NESTING_MAX)), []),
  /** The client's terminal device, and the set of ptys that it is one of: every machine has a /dev/pts/0. */
  tty: v.optional(shortText),
  ptys: v.optional(shortText),
});
