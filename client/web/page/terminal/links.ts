// Which links in a session's output open.
import { ignoringErrors } from '../../../../protocol/failure';

const SCHEMES = ['http:', 'https:', 'mailto:'];

const CHARACTER = String.raw`[^\s"'()[\]{}|\\^<>${'`'}]`;
const BRACKETED = String.raw`\(${CHARACTER}*\)|\[${CHARACTER}*\]`;

/** A URL in plain text. Brackets are part of it where they are paired in it, and punctuation at its end is not. */
export const URL_IN_TEXT = new RegExp(`https?://(?:${CHARACTER}|${BRACKETED})+(?<![:,.;!?*])`, 'i');

/** The address as the browser would read it, if it is of a kind that may open. */
export function openable(text: string): string | undefined {
  const url = ignoringErrors(() => new URL(text));
  return url && SCHEMES.includes(url.protocol) ? url.href : undefined;
}
