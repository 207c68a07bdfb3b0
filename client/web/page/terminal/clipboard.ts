// Copy and paste.
import type { Terminal } from '@xterm/xterm';
import { toText } from '../../../../protocol/bytes';
import { ignoringErrors } from '../../../../protocol/failure';
import { showNotice } from '../status/notices';
import { copiedRow } from './tabs';

function write(text: string, done: string): void {
  navigator.clipboard.writeText(text).then(
    () => showNotice(done),
    () => showNotice('The browser did not let this page copy; allow it the clipboard'),
  );
}

function textInView(xterm: Terminal): string {
  const { active } = xterm.buffer;
  return Array.from({ length: xterm.rows }, (_, row) => active.viewportY + row)
    .map((y) => `${active.getLine(y)?.isWrapped ? '' : '\n'}${copiedRow(xterm, y)}`)
    .join('')
    .replace(/^\s*\n/, '')
    .trimEnd();
}

/** Without a selection this copies the visible text, since a touch screen cannot select. */
export function copy(xterm: Terminal): void {
  if (xterm.hasSelection()) write(xterm.getSelection(), 'Copied');
  else write(textInView(xterm), 'Copied the screen');
}

/** Copies what a program wrote with OSC 52. */
export function copyForSession(base64: string): void {
  // What is not base64 is ignored, as a terminal does.
  const bytes = ignoringErrors(() => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0)));
  if (bytes && document.hasFocus()) write(toText(bytes), 'The session copied text to your clipboard');
}

/** Removes escape characters, so that pasted text cannot end a bracketed paste early and run as if typed. */
function pasteText(text: string, paste: (text: string) => void): void {
  if (text) paste(text.replace(/[\x1b\x9b]/g, ''));
}

export interface PasteTarget {
  text(text: string): void;
  /** Without it, files are not pasted. */
  files?(files: File[]): void;
}

const NOT_ALLOWED = 'The browser did not let this page paste; allow it the clipboard';

async function clipboardImages(): Promise<File[]> {
  const images: File[] = [];
  for (const item of await navigator.clipboard.read()) {
    const type = item.types.find((each) => each.startsWith('image/'));
    if (type) images.push(new File([await item.getType(type)], `image.${/\/(\w*)/.exec(type)?.[1]}`));
  }
  return images;
}

export function pasteImage(take: (files: File[]) => void, whenNone = 'The clipboard has no image'): void {
  clipboardImages().then(
    (images) => (images.length > 0 ? take(images) : showNotice(whenNone)),
    () => showNotice(NOT_ALLOWED),
  );
}

function pasteTextOrImage(text: string, target: PasteTarget): void {
  if (text || !target.files) pasteText(text, target.text);
  else pasteImage(target.files, 'The clipboard has no text and no image');
}

export function readClipboard(target: PasteTarget): void {
  navigator.clipboard.readText().then(
    (text) => pasteTextOrImage(text, target),
    () => showNotice(NOT_ALLOWED),
  );
}

/** Intercepts the browser's paste event before xterm sees it. Ctrl-Shift-V pastes plain text, so its event has no image. */
export function guardPastes(parent: HTMLElement, target: Required<PasteTarget>): void {
  const onPaste = (event: ClipboardEvent) => {
    event.preventDefault();
    event.stopPropagation();
    const text = event.clipboardData?.getData('text/plain') ?? '';
    const files = [...(event.clipboardData?.files ?? [])];
    // A file manager copies files with their names, and a spreadsheet copies text with a picture of it.
    const namesFiles = files.every(({ name }) => text.includes(name) || text.includes(encodeURI(name)));
    if (files.length > 0 && (!text || namesFiles)) target.files(files);
    else pasteTextOrImage(text, target);
  };
  parent.addEventListener('paste', onPaste, { capture: true });
}
