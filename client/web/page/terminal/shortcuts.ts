// The keys that the page handles itself, before xterm does.
import type { Terminal } from '@xterm/xterm';
import { latinKey } from '../../../../terminal/input/layouts';
import { copy } from './clipboard';
import type { Search } from './search';

export const SHORTCUTS: [keys: string, meaning: string][] = [
  ['Ctrl-Shift-C, V', 'Copy or paste (⌘C, ⌘V on a Mac)'],
  ['Ctrl-Shift-F', 'Search (⌘F on a Mac)'],
  ['Shift-PgUp, PgDn', 'Scroll'],
];

/** What terminals send for Ctrl with these, and xterm.js does not. */
const CONTROL_BYTES: Record<string, string> = { '/': '\x1f', '^': '\x1e', '?': '\x7f' };

function takeShortcut(event: KeyboardEvent, xterm: Terminal, search: Search): boolean {
  const key = latinKey(event.key).toLowerCase();
  const withControlShift = event.ctrlKey && event.shiftKey && !event.altKey;
  if (key === 'f' && (withControlShift || event.metaKey)) search.open();
  else if (key === 'c' && withControlShift) copy(xterm);
  else return false;
  return true;
}

function takeControlKey({ key, ctrlKey, altKey, metaKey }: KeyboardEvent, xterm: Terminal): boolean {
  // Windows reports AltGr as Ctrl with Alt.
  const byte = ctrlKey && !altKey && !metaKey && CONTROL_BYTES[key];
  if (byte) xterm.input(byte);
  return Boolean(byte);
}

export function enableShortcuts(xterm: Terminal, search: Search): void {
  xterm.attachCustomKeyEventHandler((event) => {
    const taken = event.type === 'keydown' && (takeShortcut(event, xterm, search) || takeControlKey(event, xterm));
    if (taken) event.preventDefault();
    return !taken;
  });
  search.bar.addEventListener('keydown', (event) => takeShortcut(event, xterm, search) && event.preventDefault());
}
