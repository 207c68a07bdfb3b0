// Which links in a session's output open.

const SCHEMES = ['http:', 'https:', 'mailto:'];

/** The address as the browser would read it, if it is of a kind that may open. */
export function openable(text: string): string | undefined {
  try {
    const { protocol, href } = new URL(text);
    return SCHEMES.includes(protocol) ? href : undefined;
  } catch {
    return undefined;
  }
}
