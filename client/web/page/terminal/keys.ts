// What keys send, where the page has to know for itself.

const ARROWS = { up: 'A', down: 'B', right: 'C', left: 'D' };
export type Arrow = keyof typeof ARROWS;

export function arrowKey(arrow: Arrow, applicationMode: boolean): string {
  return `\x1b${applicationMode ? 'O' : '['}${ARROWS[arrow]}`;
}

/** What a key sends with Ctrl held. A key that Ctrl does not change is returned as it is. */
export function withControl(key: string): string {
  if (/^[ @-_a-z]$/.test(key)) return String.fromCharCode(key.charCodeAt(0) & 0x1f);
  return key.replace(/^\x1b[[O]([A-D])$/, '\x1b[1;5$1');
}

/** A report of the focus or of the pointer's motion, which is input but not something that a person typed. */
export function isReport(data: string): boolean {
  if (data === '\x1b[I' || data === '\x1b[O') return true;
  const motion = 32;
  const button = data.startsWith('\x1b[M') ? data.charCodeAt(3) - 32 : Number(/^\x1b\[<(\d+);/.exec(data)?.[1]);
  return (button & motion) !== 0;
}
