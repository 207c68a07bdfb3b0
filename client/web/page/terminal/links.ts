// Finds links in a session's output, and decides which may be opened.
import { ignoringErrors } from '../../../../protocol/failure';

const SCHEMES = ['http:', 'https:', 'mailto:'];

/** A regular expression cannot count, so each level of brackets is written out. Real URLs have two or three. */
export const BRACKET_DEPTH_MAX = 8;

const CHARACTER = String.raw`[^\s"'()[\]{}|\\^<>${'`'}]`;

function bracketed(depth: number): string {
  const inside = `(?:${CHARACTER}|'${depth > 1 ? `|${bracketed(depth - 1)}` : ''})*`;
  return String.raw`[([]${inside}[)\]]`;
}

const PART = `${CHARACTER}|${bracketed(BRACKET_DEPTH_MAX)}`;

/** Inside single quotes, an apostrophe ends the URL unless a word goes on. */
const QUOTED = String.raw`(?<=')https?://(?:${PART}|'(?=\w))+`;

/** Elsewhere a URL ends in an apostrophe only if that closes a quoted value, as in `?name='x'`. */
const BARE = String.raw`https?://(?:${PART}|')+(?:(?<!')|(?<=(?:=|%20)'[^'\s]*'))`;

/** A URL in plain text. It includes balanced brackets, and excludes trailing punctuation. */
export const URL_IN_TEXT = new RegExp(`(?:${QUOTED}|${BARE})(?<![:,.;!?*])`, 'i');

/** The normalised URL, or undefined if its scheme may not be opened. */
export function openable(text: string): string | undefined {
  const url = ignoringErrors(() => new URL(text));
  return url && SCHEMES.includes(url.protocol) ? url.href : undefined;
}
