// Which links in a session's output open.
import { ignoringErrors } from '../../../../protocol/failure';

const SCHEMES = ['http:', 'https:', 'mailto:'];

/** The address as the browser would read it, if it is of a kind that may open. */
export function openable(text: string): string | undefined {
  const url = ignoringErrors(() => new URL(text));
  return url && SCHEMES.includes(url.protocol) ? url.href : undefined;
}
