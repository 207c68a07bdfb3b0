// Copy and paste.
import type { Terminal } from '@xterm/xterm';
import { toText } from '../../../../protocol/bytes';
import { ignoringErrors } from '../../../../protocol/failure';
import { notify } from '../notices';

function write(text: string, done: string): void {
  navigator.clipboard.writeText(text).then(
    () => notify(done),
    () => notify('the browser did not let this page copy; allow it the clipboard'),
  );
}

function textInView({ buffer: { active }, rows }: Terminal): string {
  const lines = Array.from({ length: rows }, (_, row) => active.getLine(active.viewportY + row));
  return lines
    .map((line) => `${line?.isWrapped ? '' : '\n'}${line?.translateToString(true)}`)
    .join('')
    .trim();
}

/** A finger cannot select, so without a selection this copies what is in view. */
export function copy(xterm: Terminal): void {
  if (xterm.hasSelection()) write(xterm.getSelection(), 'Copied');
  else write(textInView(xterm), 'Copied the screen');
}

/** What a program wrote with OSC 52. */
export function copyForSession(base64: string): void {
  // What is not base64 is ignored, as a terminal does.
  const bytes = ignoringErrors(() => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0)));
  if (bytes && document.hasFocus()) write(toText(bytes), 'the session copied text to your clipboard');
}

/** Without its escapes, pasted text cannot end a bracketed paste early and run as typed. */
function pasteText(text: string, paste: (text: string) => void): void {
  if (text) paste(text.replace(/[\x1b\x9b]/g, ''));
}

export function readClipboard(paste: (text: string) => void): void {
  navigator.clipboard.readText().then(
    (text) => pasteText(text, paste),
    () => notify('the browser did not let this page paste; allow it the clipboard'),
  );
}

/** Takes the browser's own paste before xterm does. */
export function guardPastes(parent: HTMLElement, paste: (text: string) => void): void {
  const onPaste = (event: ClipboardEvent) => {
    event.preventDefault();
    event.stopPropagation();
    pasteText(event.clipboardData?.getData('text/plain') ?? '', paste);
  };
  parent.addEventListener('paste', onPaste, { capture: true });
}
